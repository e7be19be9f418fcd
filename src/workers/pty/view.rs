//! Builds the screens that clients see.

use std::sync::Arc;

use alacritty_terminal::term::TermMode;

use super::device::Device;
use super::line::{Line, Style};
use super::page::read_row;
use crate::protocol::screen::{Cursor, LineNumber, Row, Run, Screen};

/// The last screen that was built, and the lines behind its rows.
#[derive(Default)]
pub struct View {
    screen: Screen,
    lines: Vec<Arc<Line>>,
}

impl View {
    /// The last screen, if it could stand in for the device's.
    pub fn last(&self, device: &Device) -> Option<Screen> {
        (!self.lines.is_empty() && self.screen.size == device.size()).then(|| self.screen.clone())
    }

    /// Reuses the rows that have stayed in place or have scrolled.
    pub fn build(&mut self, device: &Device, top: Option<LineNumber>) -> Screen {
        let (size, history) = (device.size(), device.reachable_history());
        let top = top.map_or(history.end, |top| top.0.clamp(history.start, history.end));
        let (mut lines, mut rows) = (Vec::new(), Vec::new());
        let mut add = |line: &Line| {
            let at = lines.len();
            let scrolled = (top + at as u64).checked_sub(self.screen.top.0).map(|at| at as usize);
            let mut places = std::iter::once(at).chain(scrolled);
            let place = places.find(|&place| self.lines.get(place).is_some_and(|it| **it == *line));
            let (line, row) = match place {
                Some(place) => {
                    (Arc::clone(&self.lines[place]), Arc::clone(&self.screen.rows[place]))
                }
                None => (Arc::new(line.clone()), Arc::new(row(line))),
            };
            lines.push(line);
            rows.push(row);
        };
        if top == history.end {
            // Every frame comes this way, so a row that has not changed allocates nothing.
            let mut line = Line::default();
            for row in 0..size.rows.into() {
                read_row(device.term.grid(), row, &mut line);
                add(&line);
            }
        } else {
            device.rows_from(top).take(size.rows.into()).for_each(|line| add(&line));
        }

        let (cursor_row, col) = device.cursor();
        let cursor_row = history.end - top + cursor_row as u64;
        let mode = device.term.mode();
        let shown = mode.contains(TermMode::SHOW_CURSOR) && cursor_row < size.rows.into();
        let shape = device.cursor_shape();
        self.screen = Screen {
            size,
            top: LineNumber(top),
            oldest: LineNumber(history.start),
            live_top: LineNumber(history.end),
            rows,
            cursor: shown.then_some(Cursor { col: col as u16, row: cursor_row as u16, shape }),
            wants_mouse: mode.intersects(TermMode::MOUSE_MODE),
            alternate: device.alternate(),
        };
        self.lines = lines;
        self.screen.clone()
    }
}

fn row(line: &Line) -> Row {
    let mut runs: Vec<Run> = Vec::new();
    // The style of the last run, while it can take more.
    let mut open = None;
    let mut add = |col: usize, text: &str, style: Style| {
        let Style { fg, bg, attributes } = style;
        match runs.last_mut() {
            Some(run) if open == Some(style) => run.text.push_str(text),
            _ => runs.push(Run { col: col as u16, text: text.into(), fg, bg, attributes }),
        }
        open = text.chars().all(has_agreed_width).then_some(style);
    };
    if line.text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        line.stretches().for_each(|(offset, text, style)| add(offset, text, style));
    } else {
        line.glyphs().for_each(|glyph| add(glyph.col, glyph.text, glyph.style));
    }
    // A wrapped line keeps its blanks, which are part of its text.
    if let Some(last) = runs.last_mut()
        && (Style { fg: last.fg, bg: last.bg, attributes: last.attributes }) == Style::default()
    {
        last.text.truncate(last.text.trim_end_matches(' ').len());
        runs.pop_if(|last| last.text.is_empty());
    }
    Row { runs, wraps: line.wraps }
}

/// Terminals and libraries differ on emoji, marks and the newer scripts, but not on these.
fn has_agreed_width(c: char) -> bool {
    matches!(c,
        ' '..='~'
        | '\u{c0}'..='\u{24f}' // Latin
        | '\u{391}'..='\u{45f}' // Greek and Cyrillic
        | '\u{2500}'..='\u{259f}' // Lines and blocks
        | '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{30fc}' // Kana
        | '\u{4e00}'..='\u{9fff}' // Han
        | '\u{ac00}'..='\u{d7a3}' // Hangul
    )
}
