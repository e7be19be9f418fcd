//! The modes that a program can set and ask about.

use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{
    KeyboardModes, KeyboardModesApplyBehavior, NamedMode, NamedPrivateMode,
};
use serde::{Deserialize, Serialize};

pub const ANSI_MODES: [(NamedMode, TermMode); 2] = [
    (NamedMode::Insert, TermMode::INSERT),
    (NamedMode::LineFeedNewLine, TermMode::LINE_FEED_NEW_LINE),
];

/// The private modes that alacritty keeps. The device keeps the two below, and ignores the rest.
pub const PRIVATE_MODES: [(NamedPrivateMode, TermMode); 12] = [
    (NamedPrivateMode::CursorKeys, TermMode::APP_CURSOR),
    (NamedPrivateMode::Origin, TermMode::ORIGIN),
    (NamedPrivateMode::LineWrap, TermMode::LINE_WRAP),
    (NamedPrivateMode::ShowCursor, TermMode::SHOW_CURSOR),
    (NamedPrivateMode::ReportMouseClicks, TermMode::MOUSE_REPORT_CLICK),
    (NamedPrivateMode::ReportCellMouseMotion, TermMode::MOUSE_DRAG),
    (NamedPrivateMode::ReportAllMouseMotion, TermMode::MOUSE_MOTION),
    (NamedPrivateMode::ReportFocusInOut, TermMode::FOCUS_IN_OUT),
    (NamedPrivateMode::Utf8Mouse, TermMode::UTF8_MOUSE),
    (NamedPrivateMode::SgrMouse, TermMode::SGR_MOUSE),
    (NamedPrivateMode::AlternateScroll, TermMode::ALTERNATE_SCROLL),
    (NamedPrivateMode::BracketedPaste, TermMode::BRACKETED_PASTE),
];
pub const ALTERNATE_SCREEN: [u16; 3] = [47, 1047, 1049];
pub const SYNCHRONIZED_UPDATE: u16 = 2026;

/// Each nested program pushes once. The protocol says to forget the oldest entry beyond a limit.
const MAX_KEYBOARD_DEPTH: usize = 16;

/// All that decides how input is encoded.
#[derive(Clone, Copy)]
pub struct InputModes {
    pub term: TermMode,
    pub keyboard: KeyboardModes,
    pub alternate: bool,
}

/// The kitty keyboard protocol's flags. Each of the two screens has its own.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct KeyboardStack {
    current: u8,
    pushed: Vec<u8>,
}

impl KeyboardStack {
    pub fn flags(&self) -> KeyboardModes {
        KeyboardModes::from_bits_truncate(self.current)
    }

    pub fn set(&mut self, flags: KeyboardModes, how: KeyboardModesApplyBehavior) {
        self.current = match how {
            KeyboardModesApplyBehavior::Replace => flags.bits(),
            KeyboardModesApplyBehavior::Union => self.current | flags.bits(),
            KeyboardModesApplyBehavior::Difference => self.current & !flags.bits(),
        };
    }

    pub fn push(&mut self, flags: KeyboardModes) {
        if self.pushed.len() == MAX_KEYBOARD_DEPTH {
            self.pushed.remove(0);
        }
        self.pushed.push(self.current);
        self.current = flags.bits();
    }

    pub fn pop(&mut self, count: u16) {
        let kept = self.pushed.len().checked_sub(count.into());
        self.current = kept.and_then(|kept| self.pushed.get(kept)).copied().unwrap_or(0);
        self.pushed.truncate(kept.unwrap_or(0));
    }
}
