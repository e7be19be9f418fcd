//! Copies rows and cursors out of alacritty's grid, and back in.

use alacritty_terminal::grid::{Cursor, Dimensions, Grid};
use alacritty_terminal::index::{Column, Line as GridLine, Point};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{CharsetIndex, Color, NamedColor, Rgb, StandardCharset};
use serde::{Deserialize, Serialize};

use super::line::{Line, Style};
use crate::protocol::screen::{Attributes, Colour};

const ATTRIBUTES: [(Flags, Attributes); 7] = [
    (Flags::BOLD, Attributes::BOLD),
    (Flags::DIM, Attributes::DIM),
    (Flags::ITALIC, Attributes::ITALIC),
    (Flags::ALL_UNDERLINES, Attributes::UNDERLINE),
    (Flags::INVERSE, Attributes::REVERSE),
    (Flags::HIDDEN, Attributes::HIDDEN),
    (Flags::STRIKEOUT, Attributes::STRIKE),
];

const CHARSETS: [CharsetIndex; 2] = [CharsetIndex::G0, CharsetIndex::G1];

/// A screenful outside the grid.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Page {
    /// From the top row to the last one that is not empty.
    pub lines: Vec<Line>,
    pub cursor: Pen,
    pub saved_cursor: Pen,
}

/// A cursor, and how it draws.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pen {
    pub row: usize,
    /// One past the last column when the next character will wrap.
    pub col: usize,
    style: Style,
    line_drawing: [bool; 2],
}

impl Page {
    pub fn read(grid: &Grid<Cell>) -> Self {
        let mut lines = vec![Line::default(); grid.screen_lines()];
        for (row, line) in lines.iter_mut().enumerate() {
            read_row(grid, row, line);
        }
        lines.truncate(lines.iter().rposition(|line| !line.text.is_empty()).map_or(0, |at| at + 1));
        Self { lines, cursor: Pen::read(&grid.cursor), saved_cursor: Pen::read(&grid.saved_cursor) }
    }

    /// Replaces all that the grid holds. What does not fit is cut off.
    pub fn paint(&self, grid: &mut Grid<Cell>) {
        grid.reset();
        for (row, line) in self.lines.iter().enumerate().take(grid.screen_lines()) {
            paint_row(&mut grid[GridLine::from(row)][..], line);
        }
        grid.cursor = self.cursor.to_cursor(grid);
        grid.saved_cursor = self.saved_cursor.to_cursor(grid);
    }
}

impl Pen {
    fn read(cursor: &Cursor<Cell>) -> Self {
        Self {
            row: cursor.point.line.0 as usize,
            col: cursor.point.column.0 + usize::from(cursor.input_needs_wrap),
            style: style_of(&cursor.template),
            line_drawing: CHARSETS.map(|set| cursor.charsets[set] != StandardCharset::Ascii),
        }
    }

    fn to_cursor(self, grid: &Grid<Cell>) -> Cursor<Cell> {
        let row = GridLine::from(self.row.min(grid.screen_lines() - 1));
        let mut cursor = Cursor {
            point: Point::new(row, Column(self.col).min(grid.last_column())),
            template: blank_cell(self.style),
            input_needs_wrap: self.col == grid.columns(),
            ..Cursor::default()
        };
        for (set, line_drawing) in CHARSETS.into_iter().zip(self.line_drawing) {
            if line_drawing {
                cursor.charsets[set] = StandardCharset::SpecialCharacterAndLineDrawing;
            }
        }
        cursor
    }
}

/// Fills `line`, whose memory is reused because every row that scrolls off passes through here.
pub fn read_row(grid: &Grid<Cell>, row: usize, line: &mut Line) {
    let cells = &grid[GridLine::from(row)][..];
    let last = cells[cells.len() - 1].flags;
    line.clear();
    line.wraps = last.contains(Flags::WRAPLINE);
    let end = if line.wraps {
        cells.len() - usize::from(last.contains(Flags::LEADING_WIDE_CHAR_SPACER))
    } else {
        cells.iter().rposition(|cell| !is_blank(cell)).map_or(0, |at| at + 1)
    };

    let mut rest = &cells[..end];
    while let [cell, after @ ..] = rest {
        line.set_style(style_of(cell));
        let is_like = |it: &&Cell| {
            (it.flags == cell.flags && it.fg == cell.fg && it.bg == cell.bg)
                && (matches!(it.c, ' '..='~') && it.extra.is_none())
        };
        let (plain, other) = rest.split_at(rest.iter().take_while(is_like).count());
        if !plain.is_empty() {
            // SAFETY: they are all ASCII. Pushing them one by one would double the cost of a flood.
            unsafe { line.text.as_mut_vec() }.extend(plain.iter().map(|cell| cell.c as u8));
            rest = other;
            continue;
        }
        let is_wide = cell.flags.contains(Flags::WIDE_CHAR);
        let has_spacer = after.first().is_some_and(|it| it.flags.contains(Flags::WIDE_CHAR_SPACER));
        rest = &after[usize::from(is_wide && has_spacer)..];
        // Half a wide character would shift the rest of the row, so it shows as a blank.
        line.text.push(if is_wide && !has_spacer || cell.c == '\t' { ' ' } else { cell.c });
        if let Some(marks) = cell.zerowidth() {
            line.text.extend(marks);
        }
    }
}

fn is_blank(cell: &Cell) -> bool {
    let visible =
        Flags::INVERSE | Flags::ALL_UNDERLINES | Flags::STRIKEOUT | Flags::WIDE_CHAR_SPACER;
    matches!(cell.c, ' ' | '\t')
        && matches!(cell.bg, Color::Named(NamedColor::Background))
        && !cell.flags.intersects(visible)
        && (cell.extra.is_none() || cell.zerowidth().is_none_or(<[char]>::is_empty))
}

fn paint_row(cells: &mut [Cell], line: &Line) {
    let cols = cells.len();
    let mut end = 0;
    for glyph in line.glyphs().take_while(|glyph| glyph.col + glyph.width <= cols) {
        end = glyph.col + glyph.width;
        cells[glyph.col..end].fill(blank_cell(glyph.style));
        let mut chars = glyph.text.chars();
        cells[glyph.col].c = chars.next().unwrap_or(' ');
        chars.for_each(|mark| cells[glyph.col].push_zerowidth(mark));
        if glyph.width == 2 {
            cells[glyph.col].flags |= Flags::WIDE_CHAR;
            cells[glyph.col + 1].flags |= Flags::WIDE_CHAR_SPACER;
        }
    }
    cells[cols - 1].flags.set(Flags::WRAPLINE, line.wraps);
    cells[cols - 1].flags.set(Flags::LEADING_WIDE_CHAR_SPACER, line.wraps && end < cols);
}

fn style_of(cell: &Cell) -> Style {
    let colour = |color| match color {
        Color::Named(named) => {
            u8::try_from(named as usize).map_or(Colour::Default, Colour::Indexed)
        }
        Color::Indexed(index) => Colour::Indexed(index),
        Color::Spec(Rgb { r, g, b }) => Colour::Rgb(r, g, b),
    };
    // Most cells have none.
    let known = if cell.flags.is_empty() { &[][..] } else { &ATTRIBUTES };
    let set = known.iter().filter(|(flags, _)| cell.flags.intersects(*flags));
    Style { fg: colour(cell.fg), bg: colour(cell.bg), attributes: set.map(|pair| pair.1).collect() }
}

fn blank_cell(style: Style) -> Cell {
    let color = |colour, default| match colour {
        Colour::Default => Color::Named(default),
        Colour::Indexed(index) => Color::Indexed(index),
        Colour::Rgb(r, g, b) => Color::Spec(Rgb { r, g, b }),
    };
    let set = ATTRIBUTES.iter().filter(|(_, attribute)| style.attributes.contains(*attribute));
    Cell {
        fg: color(style.fg, NamedColor::Foreground),
        bg: color(style.bg, NamedColor::Background),
        flags: set.map(|pair| pair.0).collect(),
        ..Cell::default()
    }
}
