//! Takes in the text, colours and cursor moves that make up nearly all output, a run at a time.
//!
//! The parser and alacritty work a character at a time, and get whatever is left here. A property
//! test holds the two ways to the same result.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Column;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, Color, Handler, LineClearMode, NamedColor, Rgb, StandardCharset,
};

use super::device::Device;

/// Enough for a style with both colours in RGB.
const MAX_PARAMETERS: usize = 16;

impl Device {
    /// Carries out the start of `bytes`, which must not lie inside a sequence. Returns the rest.
    pub fn take_shortcut<'a>(&mut self, mut bytes: &'a [u8]) -> &'a [u8] {
        while let Some(taken) = self.take_one(bytes) {
            bytes = &bytes[taken..];
        }
        bytes
    }

    #[inline]
    fn take_one(&mut self, bytes: &[u8]) -> Option<usize> {
        match bytes {
            [b' '..=b'~', ..] => return Some(self.print_ascii(bytes)),
            [b'\r', ..] => self.carriage_return(),
            [b'\n', ..] => self.linefeed(),
            [0x1b, b'[', rest @ ..] => return Some(2 + self.control(rest)?),
            _ => {
                let (character, length) = bstr::decode_utf8(bytes);
                self.print(character.filter(|character| !character.is_control())?);
                return Some(length);
            }
        }
        Some(1)
    }

    /// Prints at least the first byte, and returns how many it did.
    #[inline]
    fn print_ascii(&mut self, bytes: &[u8]) -> usize {
        let (inserts, last) =
            (self.term.mode().contains(TermMode::INSERT), self.term.last_column());
        let grid = self.term.grid_mut();
        let (point, Cell { fg, bg, flags, .. }) = (grid.cursor.point, &grid.cursor.template);
        let (fg, bg, flags) = (*fg, *bg, *flags);
        let is_ascii = |set| grid.cursor.charsets[set] == StandardCharset::Ascii;
        let mut count = 0;
        let is_simple = !inserts && !grid.cursor.input_needs_wrap;
        if is_simple && is_ascii(CharsetIndex::G0) && is_ascii(CharsetIndex::G1) {
            // The last column is where wrapping begins, and wide characters take their neighbours.
            let room = bytes.len().min(last.0 - point.column.0);
            let text = bytes[..room].iter().take_while(|byte| matches!(byte, b' '..=b'~')).count();
            let cells = &mut grid[point.line][point.column..point.column + text];
            for (cell, &byte) in cells.iter_mut().zip(bytes) {
                if cell.flags.intersects(Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER) {
                    break;
                }
                *cell = Cell { c: byte.into(), fg, bg, flags, extra: None };
                count += 1;
            }
        }
        if count == 0 {
            self.print(bytes[0].into());
            return 1;
        }
        grid.cursor.point.column += Column(count);
        self.last_character = bytes[count - 1].into();
        count
    }

    /// Carries out a whole control sequence, given without its introducer, and returns its length.
    fn control(&mut self, bytes: &[u8]) -> Option<usize> {
        let (mut numbers, mut last) = ([0u16; MAX_PARAMETERS], 0);
        for (at, &byte) in bytes.iter().enumerate() {
            match byte {
                b'0'..=b'9' => {
                    numbers[last] =
                        numbers[last].checked_mul(10)?.checked_add((byte - b'0').into())?;
                }
                b';' if last + 1 < MAX_PARAMETERS => last += 1,
                _ => return self.dispatch(byte, &numbers[..=last]).map(|()| at + 1),
            }
        }
        None
    }

    fn dispatch(&mut self, action: u8, numbers: &[u16]) -> Option<()> {
        let count = |number: u16| usize::from(number.max(1));
        match (action, numbers) {
            (b'm', _) => self.set_style(numbers)?,
            (b'A', &[rows]) => self.move_up(count(rows)),
            (b'B', &[rows]) => self.move_down(count(rows)),
            (b'C', &[cols]) => self.move_forward(count(cols)),
            (b'G', &[col]) => self.goto_col(count(col) - 1),
            (b'H', &[row]) => self.goto(i32::from(row.max(1)) - 1, 0),
            (b'H', &[row, col]) => self.goto(i32::from(row.max(1)) - 1, count(col) - 1),
            (b'K', [0]) => self.clear_line(LineClearMode::Right),
            (b'K', [2]) => self.clear_line(LineClearMode::All),
            _ => return None,
        }
        Some(())
    }

    /// It may give up halfway, since setting the same attributes again changes nothing.
    fn set_style(&mut self, mut numbers: &[u16]) -> Option<()> {
        let indexed = |index: u16| u8::try_from(index).ok().map(Color::Indexed);
        while let [code, rest @ ..] = numbers {
            numbers = rest;
            self.term.terminal_attribute(match *code {
                0 => Attr::Reset,
                1 => Attr::Bold,
                2 => Attr::Dim,
                3 => Attr::Italic,
                22 => Attr::CancelBoldDim,
                23 => Attr::CancelItalic,
                30..=37 => Attr::Foreground(indexed(code - 30)?),
                38 => Attr::Foreground(take_colour(&mut numbers)?),
                39 => Attr::Foreground(Color::Named(NamedColor::Foreground)),
                40..=47 => Attr::Background(indexed(code - 40)?),
                48 => Attr::Background(take_colour(&mut numbers)?),
                49 => Attr::Background(Color::Named(NamedColor::Background)),
                90..=97 => Attr::Foreground(indexed(code - 90 + 8)?),
                _ => return None,
            });
        }
        Some(())
    }
}

fn take_colour(numbers: &mut &[u16]) -> Option<Color> {
    let mut next = || u8::try_from(*numbers.split_off_first()?).ok();
    match next()? {
        5 => Some(Color::Indexed(next()?)),
        2 => Some(Color::Spec(Rgb { r: next()?, g: next()?, b: next()? })),
        _ => None,
    }
}
