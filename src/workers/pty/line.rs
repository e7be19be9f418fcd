//! One row of text with its styles, in the compact form that all but the live grid uses.

use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthChar;

use crate::protocol::screen::{Attributes, Colour};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    pub fg: Colour,
    pub bg: Colour,
    pub attributes: Attributes,
}

/// Columns are not stored: they follow from the widths of the characters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    /// Each change of style, with the offset in `text` at which it starts.
    styles: Vec<(usize, Style)>,
    /// The text goes on in the next row.
    pub wraps: bool,
}

/// A character and the combining marks after it.
#[derive(Clone, Copy)]
pub struct Glyph<'a> {
    pub text: &'a str,
    pub col: usize,
    pub width: usize,
    pub style: Style,
}

/// The cells that the grid gives a character, or `None` for a control character.
#[inline]
pub fn cell_width(c: char) -> Option<usize> {
    c.width().map(|width| width.min(2))
}

impl Line {
    /// Empties the line and keeps its memory.
    pub fn clear(&mut self) {
        self.text.clear();
        self.styles.clear();
        self.wraps = false;
    }

    /// Sets the style of the text that is added from now on.
    pub fn set_style(&mut self, style: Style) {
        if self.styles.last().map_or_else(Style::default, |&(_, last)| last) != style {
            self.styles.push((self.text.len(), style));
        }
    }

    pub fn push(&mut self, text: &str, style: Style) {
        self.set_style(style);
        self.text.push_str(text);
    }

    /// The pieces of text that have one style, each with its offset in bytes.
    pub fn stretches(&self) -> impl Iterator<Item = (usize, &str, Style)> {
        let starts = std::iter::once((0, Style::default())).chain(self.styles.iter().copied());
        let ends = self.styles.iter().map(|&(at, _)| at).chain([self.text.len()]);
        let filled = starts.zip(ends).filter(|((start, _), end)| start < end);
        filled.map(|((start, style), end)| (start, &self.text[start..end], style))
    }

    pub fn glyphs(&self) -> impl Iterator<Item = Glyph<'_>> {
        let mut chars = self.text.char_indices().peekable();
        let mut changes = self.styles.iter().peekable();
        let (mut col, mut style) = (0, Style::default());
        std::iter::from_fn(move || {
            let (start, width) = chars.find_map(|(at, c)| Some((at, cell_width(c)?.max(1))))?;
            while chars.next_if(|&(_, c)| cell_width(c) == Some(0)).is_some() {}
            while let Some(&(_, next)) = changes.next_if(|&&(at, _)| at <= start) {
                style = next;
            }
            let end = chars.peek().map_or(self.text.len(), |&(at, _)| at);
            let glyph = Glyph { text: &self.text[start..end], col, width, style };
            col += width;
            Some(glyph)
        })
    }
}
