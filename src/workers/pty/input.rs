//! Encodes pastes, the mouse and changes of focus as the program has asked to get them.

use alacritty_terminal::term::TermMode;
use terminput::{KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind, ScrollDirection};

use super::keys;
use super::modes::InputModes;
use crate::protocol::screen::Input;

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";
/// The arrow keys that one step of the wheel stands for, as in most terminals.
const WHEEL_LINES: usize = 3;

/// Empty when the program has not asked for this kind of input.
pub fn encode(input: &Input, modes: InputModes) -> Vec<u8> {
    let focus = modes.term.contains(TermMode::FOCUS_IN_OUT);
    match input {
        Input::Key(key) => keys::encode(*key, modes).into_bytes(),
        Input::Paste(text) => paste(text, modes.term).into_bytes(),
        Input::Mouse(event) if modes.term.intersects(TermMode::MOUSE_MODE) => {
            mouse(event, modes.term).unwrap_or_default()
        }
        Input::Mouse(event) => wheel_as_arrows(event, modes).into_bytes(),
        Input::FocusGained if focus => b"\x1b[I".into(),
        Input::FocusLost if focus => b"\x1b[O".into(),
        Input::FocusGained | Input::FocusLost | Input::Resize { .. } => Vec::new(),
    }
}

/// Pasted text stays text: it cannot end the paste, or hold a key such as Escape or Ctrl+C.
fn paste(text: &str, mode: TermMode) -> String {
    let mut text = text.replace(PASTE_END, "");
    text.retain(|c| !c.is_control() || matches!(c, '\t' | '\n' | '\r'));
    if mode.contains(TermMode::BRACKETED_PASTE) {
        format!("{PASTE_START}{text}{PASTE_END}")
    } else {
        text.replace("\r\n", "\r").replace('\n', "\r")
    }
}

fn wheel_as_arrows(event: &MouseEvent, modes: InputModes) -> String {
    let wanted = modes.alternate && modes.term.contains(TermMode::ALTERNATE_SCROLL);
    let arrow = match event.kind {
        MouseEventKind::Scroll(ScrollDirection::Up) if wanted => KeyCode::Up,
        MouseEventKind::Scroll(ScrollDirection::Down) if wanted => KeyCode::Down,
        _ => return String::new(),
    };
    keys::encode(arrow.into(), modes).repeat(WHEEL_LINES)
}

fn mouse(event: &MouseEvent, mode: TermMode) -> Option<Vec<u8>> {
    const NO_BUTTON: u32 = 3;
    const MOTION: u32 = 32;
    let number = |button| match button {
        MouseButton::Left | MouseButton::Unknown => 0,
        MouseButton::Middle => 1,
        MouseButton::Right => 2,
    };
    let sgr = mode.contains(TermMode::SGR_MOUSE);
    let drags = mode.intersects(TermMode::MOUSE_DRAG | TermMode::MOUSE_MOTION);
    let mut code = match event.kind {
        MouseEventKind::Up(_) if !sgr => NO_BUTTON,
        MouseEventKind::Down(button) | MouseEventKind::Up(button) => number(button),
        MouseEventKind::Drag(button) if drags => MOTION + number(button),
        MouseEventKind::Moved if mode.contains(TermMode::MOUSE_MOTION) => MOTION + NO_BUTTON,
        MouseEventKind::Drag(_) | MouseEventKind::Moved => return None,
        MouseEventKind::Scroll(ScrollDirection::Up) => 64,
        MouseEventKind::Scroll(ScrollDirection::Down) => 65,
        MouseEventKind::Scroll(ScrollDirection::Left) => 66,
        MouseEventKind::Scroll(ScrollDirection::Right) => 67,
    };
    let held = event.modifiers & (KeyModifiers::SHIFT | KeyModifiers::ALT | KeyModifiers::CTRL);
    code += u32::from(held.bits()) << 2;

    let (x, y) = (u32::from(event.column) + 1, u32::from(event.row) + 1);
    if sgr {
        let end = if matches!(event.kind, MouseEventKind::Up(_)) { 'm' } else { 'M' };
        return Some(format!("\x1b[<{code};{x};{y}{end}").into_bytes());
    }
    // The older forms have one character for each number, and cannot name a cell beyond that.
    let mut bytes = b"\x1b[M".to_vec();
    for value in [code, x, y].map(|value| value + 32) {
        if mode.contains(TermMode::UTF8_MOUSE) {
            bytes.extend(char::from_u32(value)?.to_string().bytes());
        } else {
            bytes.push(value.try_into().ok()?);
        }
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workers::pty::emulator::tests::after;

    fn sent(setup: &str, input: Input) -> bstr::BString {
        encode(&input, after(setup).device.input_modes()).into()
    }

    fn at(kind: MouseEventKind, column: u16) -> Input {
        Input::Mouse(MouseEvent { kind, column, row: 1, modifiers: KeyModifiers::NONE })
    }

    #[test]
    fn a_paste_cannot_end_itself() {
        let text = "a\x1b[201~\tb\x1b[20\x1b[201~1~\x03\u{9b}\r\nc\n";
        let paste = || Input::Paste(text.into());
        assert_eq!(sent("\x1b[?2004h", paste()), "\x1b[200~a\tb[201~\r\nc\n\x1b[201~");
        assert_eq!(sent("", paste()), "a\tb[201~\rc\r");
    }

    #[test]
    fn focus_is_reported_only_on_request() {
        assert_eq!(sent("", Input::FocusGained), "");
        assert_eq!(sent("\x1b[?1004h", Input::FocusGained), "\x1b[I");
        assert_eq!(sent("\x1b[?1004h", Input::FocusLost), "\x1b[O");
    }

    #[test]
    fn the_mouse_follows_the_programs_modes() {
        use MouseEventKind::{Down, Drag, Moved, Scroll, Up};
        let (right, down) = (MouseButton::Right, ScrollDirection::Down);
        for (setup, event, expected) in [
            ("", at(Down(right), 4), ""),
            ("\x1b[?1000;1006h", at(Down(right), 4), "\x1b[<2;5;2M"),
            ("\x1b[?1000;1006h", at(Up(right), 4), "\x1b[<2;5;2m"),
            ("\x1b[?1000;1006h", at(Scroll(down), 4), "\x1b[<65;5;2M"),
            ("\x1b[?1000;1006h", at(Drag(right), 4), ""),
            ("\x1b[?1002;1006h", at(Drag(right), 4), "\x1b[<34;5;2M"),
            ("\x1b[?1002;1006h", at(Moved, 4), ""),
            ("\x1b[?1003;1006h", at(Moved, 4), "\x1b[<35;5;2M"),
            ("\x1b[?1000h", at(Up(right), 4), "\x1b[M#%\""),
            ("\x1b[?1000h", at(Up(right), 300), ""),
            ("\x1b[?1000;1005h", at(Up(right), 300), "\x1b[M#\u{14d}\""),
            ("", at(Scroll(down), 4), ""),
            ("\x1b[?1049;1h", at(Scroll(down), 4), "\x1bOB\x1bOB\x1bOB"),
            ("\x1b[?1049h\x1b[?1007l", at(Scroll(down), 4), ""),
        ] {
            assert_eq!(sent(setup, event.clone()), expected, "{setup:?} {event:?}");
        }
    }
}
