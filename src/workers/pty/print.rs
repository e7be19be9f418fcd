//! Puts characters on the grid, and keeps wide ones whole.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line as GridLine};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::Handler;

use super::device::Device;
use super::line::cell_width;

/// The longest real use, a regional flag, has six.
const MAX_COMBINING_MARKS: usize = 8;

impl Device {
    #[inline]
    pub fn print(&mut self, c: char) {
        let cursor = &self.term.grid().cursor;
        match cell_width(c) {
            None => return,
            Some(0) if self.marks_before_cursor() >= MAX_COMBINING_MARKS => return,
            Some(0) => {}
            Some(_) if cursor.input_needs_wrap => self.wrap(Flags::WRAPLINE),
            Some(2) if cursor.point.column == self.term.last_column() => {
                self.wrap(Flags::WRAPLINE | Flags::LEADING_WIDE_CHAR_SPACER);
            }
            Some(_) => {}
        }
        self.last_character = c;
        self.term.input(c);
        if self.term.mode().contains(TermMode::INSERT) {
            self.mend(0..=self.term.columns());
        }
    }

    /// Programs repeat within a row, so a count beyond its width is cut to that.
    pub fn repeat(&mut self, count: u16) {
        (0..count.min(self.size().cols)).for_each(|_| self.print(self.last_character));
    }

    /// alacritty would wrap by itself, but the row that this scrolls off would then be lost.
    fn wrap(&mut self, flags: Flags) {
        if self.term.mode().contains(TermMode::LINE_WRAP) {
            if flags.contains(Flags::LEADING_WIDE_CHAR_SPACER) {
                // The space clears any wide character that ends here.
                self.term.input(' ');
                *self.term.grid_mut().cursor_cell() = Cell::default();
            }
            self.term.grid_mut().cursor_cell().flags |= flags;
            self.linefeed();
            self.carriage_return();
        }
    }

    /// Counts the marks on the character that another one would join.
    fn marks_before_cursor(&self) -> usize {
        let cursor = &self.term.grid().cursor;
        let row = &self.term.grid()[cursor.point.line];
        let mut col = cursor.point.column.0.saturating_sub(usize::from(!cursor.input_needs_wrap));
        if row[Column(col)].flags.contains(Flags::WIDE_CHAR_SPACER) {
            col = col.saturating_sub(1);
        }
        row[Column(col)].zerowidth().map_or(0, <[char]>::len)
    }

    /// Blanks what is left of wide characters after an edit of `count` cells at the cursor.
    /// alacritty leaves such halves, and a later write to one would erase its neighbour.
    pub fn mend_after_edit(&mut self, count: usize) {
        let col = self.cursor().1;
        self.mend([col, col + count, col + count + 1, self.term.columns()]);
    }

    /// Each edge is named by the column after it.
    fn mend(&mut self, edges: impl IntoIterator<Item = usize>) {
        let row = GridLine::from(self.cursor().0);
        let row = &mut self.term.grid_mut()[row];
        for edge in edges {
            let has = |col: usize, flag| row[..].get(col).is_some_and(|it| it.flags.contains(flag));
            let left = edge > 0 && has(edge - 1, Flags::WIDE_CHAR);
            if left != has(edge, Flags::WIDE_CHAR_SPACER) {
                let half = &mut row[Column(edge - usize::from(left))];
                *half = half.bg.into();
            }
        }
    }
}
