//! A route's terminal as a client sees it, and what a client may type into it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Default for Size {
    /// A PTY's size until a dashboard has shown it.
    fn default() -> Self {
        Self { cols: 120, rows: 40 }
    }
}

/// Counts every line that a terminal has shown, from 0, so a line keeps its number as it scrolls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineNumber(pub u64);

/// One screenful: the live screen, or a part of the history.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub size: Size,
    /// The number of `rows[0]`.
    pub top: LineNumber,
    /// The oldest line that can still be scrolled to.
    pub oldest: LineNumber,
    /// The number of the live screen's first row. It equals `top` unless the view is scrolled.
    pub live_top: LineNumber,
    pub rows: Vec<Arc<Row>>,
    /// `None` while it is hidden or out of view.
    pub cursor: Option<Cursor>,
    /// The program takes the mouse, so clicks and the wheel are its own.
    pub wants_mouse: bool,
    /// The alternate screen has no history, so the wheel goes to the program.
    pub alternate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub col: u16,
    pub row: u16,
    pub shape: CursorShape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CursorShape {
    Block,
    Underline,
    Bar,
}

/// Trailing blanks in the default style are left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub runs: Vec<Run>,
    /// The line goes on in the next row, so copied text gets no newline here.
    pub wraps: bool,
}

/// Cells in one style. The text holds no control character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The first cell's column. A run ends after any character whose width could be disputed, so
    /// that a dispute never shifts the rest of the row.
    pub col: u16,
    pub text: String,
    pub fg: Colour,
    pub bg: Colour,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Colour {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Attributes: u8 {
        const BOLD = 1;
        const DIM = 1 << 1;
        const ITALIC = 1 << 2;
        const UNDERLINE = 1 << 3;
        const REVERSE = 1 << 4;
        const HIDDEN = 1 << 5;
        const STRIKE = 1 << 6;
    }
}

/// A key, a paste, a change of focus, or a mouse event in the terminal's own cells.
pub type Input = terminput::Event;

/// The dashboard's default colours, which agents ask for to choose a light or a dark look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DefaultColours {
    pub foreground: [u8; 3],
    pub background: [u8; 3],
}
