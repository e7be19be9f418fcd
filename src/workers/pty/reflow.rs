//! Breaks wrapped text into rows of another width.

use std::mem;

use super::line::{Line, Style};
use super::page::{Page, Pen};

/// Takes rows of any width, and collects rows of one width.
pub struct Reflow {
    cols: usize,
    pub done: Vec<Line>,
    current: Line,
    col: usize,
}

impl Reflow {
    pub fn new(cols: usize) -> Self {
        Self { cols, done: Vec::new(), current: Line::default(), col: 0 }
    }

    pub fn push(&mut self, line: Line) {
        // No character has more cells than bytes, so this line fits as it is.
        if self.col == 0 && !line.wraps && line.text.len() <= self.cols {
            self.done.push(line);
        } else {
            self.push_with_cursor(&line, None);
        }
    }

    /// Moves the cursor, which is on this line, along with the character under it.
    fn push_with_cursor(&mut self, line: &Line, mut cursor: Option<&mut Pen>) {
        let mut left = line.text.as_str();
        let mut end = 0;
        for glyph in line.glyphs() {
            // A background colour that was drawn up to the old edge is not worth another row.
            let full = self.col + glyph.width > self.cols;
            if full && !line.wraps && cursor.is_none() && left.trim_start().is_empty() {
                break;
            }
            self.add(glyph.text, glyph.width, glyph.style);
            left = left.get(glyph.text.len()..).unwrap_or_default();
            end = glyph.col + glyph.width;
            if let Some(cursor) = cursor.take_if(|cursor| cursor.col < end) {
                (cursor.row, cursor.col) = (self.done.len(), self.col - glyph.width);
            }
        }
        if let Some(cursor) = cursor {
            (cursor.row, cursor.col) =
                (self.done.len(), (self.col + cursor.col - end).min(self.cols));
        }
        if !line.wraps {
            self.end_row(false);
        }
    }

    fn add(&mut self, text: &str, width: usize, style: Style) {
        if self.col + width > self.cols {
            self.end_row(true);
        }
        self.current.push(text, style);
        self.col += width;
    }

    fn end_row(&mut self, wraps: bool) {
        self.current.wraps = wraps;
        self.done.push(mem::take(&mut self.current));
        self.col = 0;
    }

    /// Ends a row whose text goes on beyond the rows that were pushed.
    pub fn finish(mut self) -> Vec<Line> {
        if self.col > 0 {
            self.end_row(true);
        }
        self.done
    }
}

impl Page {
    pub fn reflow(&mut self, cols: usize) {
        let cursor_row = self.cursor.row;
        self.lines.resize(self.lines.len().max(cursor_row + 1), Line::default());
        let mut reflow = Reflow::new(cols);
        for (row, line) in self.lines.iter().enumerate() {
            reflow.push_with_cursor(line, (row == cursor_row).then_some(&mut self.cursor));
        }
        self.lines = reflow.finish();
    }

    /// Takes as many lines off the top as it needs to for the rest and the cursor to fit.
    pub fn shed(&mut self, rows: usize) -> Vec<Line> {
        self.lines.resize(self.lines.len().max(self.cursor.row + 1), Line::default());
        let excess = self.lines.len().saturating_sub(rows);
        for pen in [&mut self.cursor, &mut self.saved_cursor] {
            pen.row = pen.row.saturating_sub(excess);
        }
        self.lines.drain(..excess).collect()
    }
}
