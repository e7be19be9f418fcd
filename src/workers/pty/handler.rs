//! Carries out parsed sequences: most by alacritty, some with a look first at what they would
//! push off the screen, and queries by answering them.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line as GridLine};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, CursorStyle, Handler, KeyboardModes, KeyboardModesApplyBehavior,
    LineClearMode, Mode, PrivateMode, StandardCharset, TabulationClearMode,
};

use super::device::{Device, Settings};
use super::modes::{ALTERNATE_SCREEN, ANSI_MODES, PRIVATE_MODES, SYNCHRONIZED_UPDATE};
use super::signal::Signal;

/// A common cell's width and height in pixels, for programs that divide by them.
const CELL_PIXELS: (usize, usize) = (8, 16);

macro_rules! pass_to_alacritty {
    ($($name:ident($($argument:ident: $kind:ty),*);)*) => {$(
        fn $name(&mut self, $($argument: $kind),*) {
            self.term.$name($($argument),*);
        }
    )*};
}

impl Handler for Device {
    pass_to_alacritty! {
        backspace();
        carriage_return();
        clear_tabs(mode: TabulationClearMode);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        decaln();
        delete_lines(count: usize);
        goto(line: i32, col: usize);
        goto_line(line: i32);
        insert_blank_lines(count: usize);
        move_backward(count: usize);
        move_forward(count: usize);
        move_forward_tabs(count: u16);
        restore_cursor_position();
        reverse_index();
        save_cursor_position();
        scroll_down(count: usize);
        set_cursor_style(style: Option<CursorStyle>);
        set_horizontal_tabstop();
        set_mode(mode: Mode);
        unset_mode(mode: Mode);
    }

    #[inline]
    fn input(&mut self, c: char) {
        self.print(c);
    }

    fn put_tab(&mut self, count: u16) {
        self.term.move_forward_tabs(count);
    }

    fn move_backward_tabs(&mut self, count: u16) {
        self.term.move_backward_tabs(count.min(self.cursor().1 as u16));
        self.term.grid_mut().cursor.input_needs_wrap = false;
    }

    fn linefeed(&mut self) {
        if self.cursor().0 + 1 == self.region().end {
            self.keep_scrolled(1);
        }
        self.term.linefeed();
    }

    fn scroll_up(&mut self, count: usize) {
        self.keep_scrolled(count);
        self.term.scroll_up(count);
    }

    // alacritty's relative moves run past the margins, and go wrong in origin mode.
    fn move_up(&mut self, count: usize) {
        let ((row, col), top) = (self.cursor(), self.region().start);
        self.place(row.saturating_sub(count).max(if row >= top { top } else { 0 }), col);
    }

    fn move_down(&mut self, count: usize) {
        let ((row, col), end) = (self.cursor(), self.region().end);
        let end = if row < end { end } else { self.term.screen_lines() };
        self.place((row + count).min(end - 1), col);
    }

    fn move_up_and_cr(&mut self, count: usize) {
        self.move_up(count);
        self.carriage_return();
    }

    fn move_down_and_cr(&mut self, count: usize) {
        self.move_down(count);
        self.carriage_return();
    }

    fn goto_col(&mut self, col: usize) {
        self.place(self.cursor().0, col);
    }

    fn delete_chars(&mut self, count: usize) {
        // Given more than are left, alacritty erases before the cursor too.
        self.term.delete_chars(count.min(self.term.columns() - self.cursor().1));
        self.mend_after_edit(0);
    }

    fn erase_chars(&mut self, count: usize) {
        self.term.erase_chars(count);
        self.mend_after_edit(count);
    }

    fn insert_blank(&mut self, count: usize) {
        self.term.insert_blank(count);
        self.mend_after_edit(count);
    }

    fn clear_line(&mut self, mode: LineClearMode) {
        self.term.clear_line(mode);
        self.mend_after_edit(0);
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        match (&mode, self.cursor()) {
            (ClearMode::All, _) | (ClearMode::Below, (0, 0)) => {
                self.keep_screen();
                return self.term.grid_mut().reset_region(..);
            }
            // alacritty misses the top row when the cursor is just below it.
            (ClearMode::Above, (1, _)) => self.term.grid_mut().reset_region(..GridLine(1)),
            // The history holds earlier processes' output too, so no program may erase it.
            (ClearMode::Saved, _) => return,
            _ => {}
        }
        self.term.clear_screen(mode);
        self.mend_after_edit(0);
    }

    fn reset_state(&mut self) {
        self.set_alternate(false);
        self.keep_screen();
        self.term.reset_state();
        self.synchronizing = false;
        let Settings { title, statuses, .. } = std::mem::take(&mut self.settings);
        self.settings = Settings { title, statuses, ..Settings::default() };
    }

    fn terminal_attribute(&mut self, attribute: Attr) {
        // It is never shown, and would cost an allocation.
        if !matches!(attribute, Attr::UnderlineColor(_)) {
            self.term.terminal_attribute(attribute);
        }
    }

    fn set_scrolling_region(&mut self, top: usize, bottom: Option<usize>) {
        let rows = self.term.screen_lines();
        let bottom = bottom.unwrap_or(rows).min(rows);
        if top < bottom {
            self.settings.region = Some(top - 1..bottom);
            self.term.set_scrolling_region(top, Some(bottom));
        }
    }

    fn set_active_charset(&mut self, index: CharsetIndex) {
        self.settings.shifted = index == CharsetIndex::G1;
        self.term.set_active_charset(index);
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        self.switch(mode, true);
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        self.switch(mode, false);
    }

    fn push_keyboard_mode(&mut self, flags: KeyboardModes) {
        self.settings.keyboard.push(flags);
    }

    fn pop_keyboard_modes(&mut self, count: u16) {
        self.settings.keyboard.pop(count);
    }

    fn set_keyboard_mode(&mut self, flags: KeyboardModes, how: KeyboardModesApplyBehavior) {
        self.settings.keyboard.set(flags, how);
    }

    fn bell(&mut self) {
        if self.signals.last() != Some(&Signal::Bell) {
            self.signals.push(Signal::Bell);
        }
    }

    fn identify_terminal(&mut self, marker: Option<char>) {
        match marker {
            // A VT220 with colour.
            None => self.reply("\x1b[?62;22c"),
            Some('>') => self.reply("\x1b[>1;10;0c"),
            Some(_) => {}
        }
    }

    fn device_status(&mut self, query: usize) {
        let (row, col) = self.cursor();
        let top = if self.term.mode().contains(TermMode::ORIGIN) { self.region().start } else { 0 };
        match query {
            5 => self.reply("\x1b[0n"),
            6 => self.reply(&format!("\x1b[{};{}R", row.saturating_sub(top) + 1, col + 1)),
            _ => {}
        }
    }

    fn report_keyboard_mode(&mut self) {
        self.reply(&format!("\x1b[?{}u", self.settings.keyboard.flags().bits()));
    }

    fn report_mode(&mut self, mode: Mode) {
        let known = ANSI_MODES.iter().find(|(name, _)| mode == (*name).into());
        self.report("", mode.raw(), known.map(|&(_, flag)| self.term.mode().contains(flag)));
    }

    fn report_private_mode(&mut self, mode: PrivateMode) {
        let set = match mode.raw() {
            SYNCHRONIZED_UPDATE => Some(self.synchronizing),
            number if ALTERNATE_SCREEN.contains(&number) => Some(self.alternate()),
            _ => private_flag(mode).map(|flag| self.term.mode().contains(flag)),
        };
        self.report("?", mode.raw(), set);
    }

    fn text_area_size_chars(&mut self) {
        self.reply(&format!("\x1b[8;{};{}t", self.term.screen_lines(), self.term.columns()));
    }

    fn text_area_size_pixels(&mut self) {
        let width = self.term.columns() * CELL_PIXELS.0;
        let height = self.term.screen_lines() * CELL_PIXELS.1;
        self.reply(&format!("\x1b[4;{height};{width}t"));
    }
}

impl Device {
    fn place(&mut self, row: usize, col: usize) {
        let col = Column(col).min(self.term.last_column());
        let cursor = &mut self.term.grid_mut().cursor;
        (cursor.point.line, cursor.point.column) = (row.into(), col);
        cursor.input_needs_wrap = false;
    }

    fn switch(&mut self, mode: PrivateMode, on: bool) {
        match mode.raw() {
            SYNCHRONIZED_UPDATE => self.synchronizing = on,
            number if ALTERNATE_SCREEN.contains(&number) => self.set_alternate(on),
            _ if private_flag(mode).is_none() => {}
            _ if on => self.term.set_private_mode(mode),
            _ => self.term.unset_private_mode(mode),
        }
    }

    fn report(&mut self, marker: &str, mode: u16, set: Option<bool>) {
        let state = set.map_or(0, |set| if set { 1 } else { 2 });
        self.reply(&format!("\x1b[{marker}{mode};{state}$y"));
    }
}

fn private_flag(mode: PrivateMode) -> Option<TermMode> {
    PRIVATE_MODES.iter().find(|(name, _)| mode == (*name).into()).map(|&(_, flag)| flag)
}
