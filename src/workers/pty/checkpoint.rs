//! A device's state as plain data, from which a new grid is built: to resize it, to start a new
//! process on it, or to carry on after the tape that led to it has gone.

use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{self, CharsetIndex, Handler};
use serde::{Deserialize, Serialize};

use super::device::{Device, Settings, clamp};
use super::grids::blank_term;
use super::line::{Line, Style};
use super::modes::{ANSI_MODES, PRIVATE_MODES};
use super::osc::printable;
use super::page::Page;
use crate::protocol::screen::{Attributes, CursorShape, Size};

/// Short enough to stay one row when the pane is narrowed to a column of the dashboard.
const RULE_WIDTH: usize = 32;

/// All but the history, and tab stops that a program has moved.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    size: Size,
    page: Page,
    ansi_modes: [bool; ANSI_MODES.len()],
    private_modes: [bool; PRIVATE_MODES.len()],
    cursor_shape: CursorShape,
    settings: Settings,
}

impl Device {
    pub fn checkpoint(&self) -> Checkpoint {
        let is_set = |flag: TermMode| self.term.mode().contains(flag);
        Checkpoint {
            size: self.size(),
            page: Page::read(self.term.grid()),
            ansi_modes: ANSI_MODES.map(|(_, flag)| is_set(flag)),
            private_modes: PRIVATE_MODES.map(|(_, flag)| is_set(flag)),
            cursor_shape: self.cursor_shape(),
            settings: self.settings.clone(),
        }
    }

    pub fn restore(&mut self, checkpoint: Checkpoint) {
        self.term = blank_term(clamp(checkpoint.size));
        self.settings = checkpoint.settings;
        self.synchronizing = false;
        for ((mode, _), on) in ANSI_MODES.into_iter().zip(checkpoint.ansi_modes) {
            if on {
                self.set_mode(mode.into());
            }
        }
        for ((mode, _), on) in PRIVATE_MODES.into_iter().zip(checkpoint.private_modes) {
            if on {
                self.set_private_mode(mode.into())
            } else {
                self.unset_private_mode(mode.into())
            }
        }
        if let Some(region) = self.settings.region.take() {
            self.set_scrolling_region(region.start + 1, Some(region.end));
        }
        if self.settings.shifted {
            self.set_active_charset(CharsetIndex::G1);
        }
        self.term.set_cursor_shape(match checkpoint.cursor_shape {
            CursorShape::Block => ansi::CursorShape::Block,
            CursorShape::Underline => ansi::CursorShape::Underline,
            CursorShape::Bar => ansi::CursorShape::Beam,
        });
        checkpoint.page.paint(self.term.grid_mut());
    }

    pub fn cursor_shape(&self) -> CursorShape {
        match self.term.cursor_style().shape {
            ansi::CursorShape::Underline => CursorShape::Underline,
            ansi::CursorShape::Beam => CursorShape::Bar,
            _ => CursorShape::Block,
        }
    }

    /// Reflows the main screen and the history. The alternate screen's `picture` is only cropped,
    /// since its program draws it again.
    pub fn resize(&mut self, size: Size, picture: Option<Page>) {
        let mut checkpoint = self.checkpoint();
        let main = match &mut checkpoint.settings.covered {
            Some(covered) => &mut covered.page,
            None => &mut checkpoint.page,
        };
        if size.cols != checkpoint.size.cols {
            self.history.reflow(size.cols.into());
            main.reflow(size.cols.into());
        }
        main.shed(size.rows.into()).iter().for_each(|line| self.history.push(line));
        if let Some(mut picture) = picture {
            picture.lines.truncate(usize::from(size.rows).max(picture.cursor.row + 1));
            picture.shed(size.rows.into());
            checkpoint.page = picture;
        }
        checkpoint.size = size;
        checkpoint.settings.region = None;
        self.restore(checkpoint);
    }

    /// Resets all that a process has set, and draws a rule below all that it has drawn.
    pub fn banner(&mut self, text: &str, picture: Option<Page>) {
        let size = self.size();
        let mut page = Page::default();
        if let Some(covered) = self.settings.covered.take() {
            page.lines = covered.page.lines;
        }
        page.lines.extend(picture.unwrap_or_else(|| Page::read(self.term.grid())).lines);
        if let Some(last) = page.lines.last_mut() {
            last.wraps = false;
        }
        page.lines.push(rule(text, size.cols.into()));
        page.cursor.row = page.lines.len();
        page.reflow(size.cols.into());
        page.shed(size.rows.into()).iter().for_each(|line| self.history.push(line));

        self.term.reset_state();
        self.settings = Settings::default();
        self.synchronizing = false;
        page.paint(self.term.grid_mut());
    }
}

fn rule(text: &str, cols: usize) -> Line {
    let dim = Style { attributes: Attributes::DIM, ..Style::default() };
    let mut line = Line::default();
    line.push(&format!("── {} ", printable(text)), dim);
    let used: usize = line.glyphs().map(|glyph| glyph.width).sum();
    line.push(&"─".repeat(cols.min(RULE_WIDTH).saturating_sub(used)), dim);
    line
}
