//! Reads the history and the screen as one text: to search it, to copy from it, to quote its end.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use alacritty_terminal::grid::Dimensions;

use super::device::Device;
use super::line::Line;
use super::page::read_row;
use crate::protocol::screen::LineNumber;

impl Device {
    /// The history is out of reach from the alternate screen.
    pub fn reachable_history(&self) -> Range<u64> {
        let numbers = self.history.numbers();
        if self.alternate() { numbers.end..numbers.end } else { numbers }
    }

    /// The rows from number `first`, which must be within reach, to the bottom of the screen.
    pub fn rows_from(&self, first: u64) -> impl Iterator<Item = Line> {
        let live_top = self.history.numbers().end;
        let history = (first < live_top).then(|| self.history.rows_from(first));
        let live = (first.saturating_sub(live_top) as usize..self.term.screen_lines()).map(|row| {
            let mut line = Line::default();
            read_row(self.term.grid(), row, &mut line);
            line
        });
        history.into_iter().flatten().chain(live)
    }

    pub fn search(
        &self,
        needle: &str,
        from: Option<LineNumber>,
        older: bool,
    ) -> Option<LineNumber> {
        let mut rows = self.rows_where_matches_start(needle).into_iter().map(LineNumber);
        if older {
            rows.rfind(|&row| from.is_none_or(|from| row < from))
        } else {
            rows.find(|&row| from.is_none_or(|from| row > from))
        }
    }

    fn rows_where_matches_start(&self, needle: &str) -> Vec<u64> {
        let mut found = Vec::new();
        if needle.is_empty() {
            return found;
        }
        let exact = needle.chars().any(char::is_uppercase);
        let first = self.reachable_history().start;
        // One line, and the number and offset of each of its rows.
        let (mut text, mut rows) = (String::new(), Vec::new());
        for (number, row) in (first..).zip(self.rows_from(first).chain([Line::default()])) {
            rows.push((number, text.len()));
            text.push_str(&if exact { row.text } else { row.text.to_lowercase() });
            if !row.wraps {
                for (at, _) in text.match_indices(needle) {
                    let number = rows[rows.partition_point(|&(_, start)| start <= at) - 1].0;
                    if found.last() != Some(&number) {
                        found.push(number);
                    }
                }
                text.clear();
                rows.clear();
            }
        }
        found
    }

    pub fn text(&self, from: (LineNumber, u16), to: (LineNumber, u16)) -> String {
        let ((LineNumber(top), left), (LineNumber(bottom), right)) = (from.min(to), from.max(to));
        let first = top.max(self.reachable_history().start);
        let mut text = String::new();
        for (number, row) in (first..=bottom).zip(self.rows_from(first)) {
            let selected = row.glyphs().filter(|glyph| {
                (number > top || glyph.col + glyph.width > usize::from(left))
                    && (number < bottom || glyph.col <= usize::from(right))
            });
            text.extend(selected.map(|glyph| glyph.text));
            if !row.wraps {
                text.truncate(text.trim_end_matches(' ').len());
                text.extend((number < bottom).then_some('\n'));
            }
        }
        text
    }

    pub fn tail(&self, count: usize) -> String {
        let history = self.reachable_history();
        // Most often the screen is enough. Its first line may have begun in the history.
        let mut lines = self.last_lines(history.end, count.saturating_add(1));
        if lines.len() > count {
            lines.pop_front();
        } else {
            lines = self.last_lines(history.start, count);
        }
        Vec::from(lines).join("\n")
    }

    fn last_lines(&self, first: u64, count: usize) -> VecDeque<String> {
        let (mut lines, mut line) = (VecDeque::new(), String::new());
        for row in self.rows_from(first).chain([Line::default()]) {
            line.push_str(&row.text);
            if !row.wraps {
                line.truncate(line.trim_end().len());
                lines.extend((!line.is_empty()).then(|| mem::take(&mut line)));
                lines.drain(..lines.len().saturating_sub(count));
            }
        }
        lines
    }
}
