//! The state of one terminal: alacritty's grid for the live screen, and all that is kept beside it.

use std::mem;
use std::ops::Range;

use alacritty_terminal::Term;
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use serde::{Deserialize, Serialize};

use super::grids::{blank_term, recycle};
use super::history::History;
use super::line::Line;
use super::modes::{InputModes, KeyboardStack};
use super::page::{Page, read_row};
use super::signal::{Signal, Status};
use crate::protocol::screen::{DefaultColours, Size};

/// A wide character needs two columns.
const SMALLEST: Size = Size { cols: 2, rows: 1 };
/// More than any display shows. Its grid takes 7 MB.
const LARGEST: Size = Size { cols: 1000, rows: 300 };

/// Reported until a dashboard has told its own.
const DARK: DefaultColours = DefaultColours { foreground: [0xe5; 3], background: [0; 3] };

pub struct Device {
    /// Holds whichever screen is showing, and no history.
    pub term: Term<VoidListener>,
    pub history: History,
    pub settings: Settings,
    pub colours: DefaultColours,
    /// The program is in the middle of a synchronized update.
    pub synchronizing: bool,
    /// Answers that are still to be sent to the program.
    pub replies: Vec<u8>,
    pub signals: Vec<Signal>,
    /// What a repeat sequence repeats.
    pub last_character: char,
    scratch: Line,
}

/// What the program has set, and alacritty does not keep or does not tell.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    /// `None` is the whole screen.
    pub region: Option<Range<usize>>,
    pub keyboard: KeyboardStack,
    /// The G1 character set is in use.
    pub shifted: bool,
    /// The main screen, while the alternate one covers it.
    pub covered: Option<Covered>,
    pub title: String,
    /// The last status of the program and of each of its parts, oldest first.
    pub statuses: Vec<Status>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Covered {
    pub page: Page,
    keyboard: KeyboardStack,
}

impl Device {
    pub fn new(size: Size) -> Self {
        Self {
            term: blank_term(clamp(size)),
            history: History::default(),
            settings: Settings::default(),
            colours: DARK,
            synchronizing: false,
            replies: Vec::new(),
            signals: Vec::new(),
            last_character: ' ',
            scratch: Line::default(),
        }
    }

    pub fn size(&self) -> Size {
        Size { cols: self.term.columns() as u16, rows: self.term.screen_lines() as u16 }
    }

    pub fn alternate(&self) -> bool {
        self.settings.covered.is_some()
    }

    pub fn input_modes(&self) -> InputModes {
        let keyboard = self.settings.keyboard.flags();
        InputModes { term: *self.term.mode(), keyboard, alternate: self.alternate() }
    }

    pub fn region(&self) -> Range<usize> {
        self.settings.region.clone().unwrap_or(0..self.term.screen_lines())
    }

    /// The cursor's row and column.
    pub fn cursor(&self) -> (usize, usize) {
        let point = self.term.grid().cursor.point;
        (point.line.0 as usize, point.column.0)
    }

    pub fn reply(&mut self, text: &str) {
        self.replies.extend_from_slice(text.as_bytes());
    }

    /// Copies the rows that are about to scroll off the main screen into the history.
    pub fn keep_scrolled(&mut self, count: usize) {
        let region = self.region();
        if region.start == 0 && !self.alternate() {
            for row in 0..count.min(region.end) {
                read_row(self.term.grid(), row, &mut self.scratch);
                self.history.push(&self.scratch);
            }
        }
    }

    /// Copies the main screen into the history before it is cleared.
    pub fn keep_screen(&mut self) {
        if !self.alternate() {
            Page::read(self.term.grid()).lines.iter().for_each(|line| self.history.push(line));
        }
    }

    pub fn set_alternate(&mut self, alternate: bool) {
        let grid = self.term.grid_mut();
        if alternate && self.settings.covered.is_none() {
            grid.saved_cursor = grid.cursor.clone();
            let keyboard = mem::take(&mut self.settings.keyboard);
            self.settings.covered = Some(Covered { page: Page::read(grid), keyboard });
            grid.reset_region(..);
        } else if let Some(covered) = self.settings.covered.take_if(|_| !alternate) {
            covered.page.paint(grid);
            self.settings.keyboard = covered.keyboard;
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        recycle(&mut self.term);
    }
}

pub fn clamp(size: Size) -> Size {
    Size {
        cols: size.cols.clamp(SMALLEST.cols, LARGEST.cols),
        rows: size.rows.clamp(SMALLEST.rows, LARGEST.rows),
    }
}
