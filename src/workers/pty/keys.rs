//! Encodes keys as xterm does, or in the kitty keyboard protocol.
//!
//! terminput's encoder is not used: it has no application cursor mode, sends a plain Enter as an
//! escape code under the kitty protocol, and garbles control keys other than letters.

use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::KeyboardModes;
use terminput::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::modes::InputModes;

/// Empty for a key that the program's modes have no code for.
pub fn encode(key: KeyEvent, modes: InputModes) -> String {
    let mut key = key.normalize_case();
    if !modes.keyboard.contains(KeyboardModes::REPORT_EVENT_TYPES) {
        if key.kind == KeyEventKind::Release {
            return String::new();
        }
        key.kind = KeyEventKind::Press;
    }
    let kitty = modes
        .keyboard
        .intersects(KeyboardModes::DISAMBIGUATE_ESC_CODES | KeyboardModes::REPORT_ALL_KEYS_AS_ESC);
    if let Some(sequence) = function_key(key, kitty, modes.term) {
        sequence
    } else if kitty && needs_escape_code(key, modes.keyboard) {
        kitty_key(key, modes.keyboard).unwrap_or_default()
    } else if key.kind == KeyEventKind::Release {
        String::new()
    } else {
        legacy_key(key).unwrap_or_default()
    }
}

/// The keys that both protocols write as `CSI number ; modifiers letter`.
fn function_key(key: KeyEvent, kitty: bool, mode: TermMode) -> Option<String> {
    let (number, end) = match key.code {
        KeyCode::Up => (1, 'A'),
        KeyCode::Down => (1, 'B'),
        KeyCode::Right => (1, 'C'),
        KeyCode::Left => (1, 'D'),
        KeyCode::KeypadBegin => (1, 'E'),
        KeyCode::End => (1, 'F'),
        KeyCode::Home => (1, 'H'),
        KeyCode::Insert => (2, '~'),
        KeyCode::Delete => (3, '~'),
        KeyCode::PageUp => (5, '~'),
        KeyCode::PageDown => (6, '~'),
        // `CSI R` is also a cursor report.
        KeyCode::F(3) if kitty => (13, '~'),
        KeyCode::F(n @ 1..=4) => (1, char::from(b'P' + n - 1)),
        KeyCode::F(n @ 5..=12) => ([15, 17, 18, 19, 20, 21, 23, 24][usize::from(n - 5)], '~'),
        _ => return None,
    };
    let single_shift = matches!(key.code, KeyCode::F(_)) || mode.contains(TermMode::APP_CURSOR);
    Some(match modifier_field(key) {
        Some(field) => format!("\x1b[{number};{field}{end}"),
        None if end == '~' => format!("\x1b[{number}~"),
        None if single_shift && !kitty => format!("\x1bO{end}"),
        None => format!("\x1b[{end}"),
    })
}

/// `None` for a plain press, whose field is left out.
fn modifier_field(key: KeyEvent) -> Option<String> {
    let modifiers = u16::from(key.modifiers.bits()) + 1;
    match key.kind {
        KeyEventKind::Press => (modifiers > 1).then(|| modifiers.to_string()),
        KeyEventKind::Repeat => Some(format!("{modifiers}:2")),
        KeyEventKind::Release => Some(format!("{modifiers}:3")),
    }
}

fn types_text(key: KeyEvent) -> bool {
    key.kind != KeyEventKind::Release && (key.modifiers - KeyModifiers::SHIFT).is_empty()
}

/// Text and a plain Enter, Tab or Backspace stay as they are, unless all keys are asked for.
fn needs_escape_code(key: KeyEvent, flags: KeyboardModes) -> bool {
    flags.contains(KeyboardModes::REPORT_ALL_KEYS_AS_ESC)
        || match key.code {
            KeyCode::Char(_) => !types_text(key),
            KeyCode::Enter | KeyCode::Tab | KeyCode::Backspace => !key.modifiers.is_empty(),
            _ => true,
        }
}

fn kitty_key(key: KeyEvent, flags: KeyboardModes) -> Option<String> {
    let (code, typed) = match key.code {
        KeyCode::Char(c) => (c.to_lowercase().next()?.into(), Some(u32::from(c))),
        KeyCode::Tab => (9, None),
        KeyCode::Enter => (13, None),
        KeyCode::Esc => (27, None),
        KeyCode::Backspace => (127, None),
        KeyCode::F(n @ 13..=35) => (57376 + u32::from(n - 13), None),
        _ => return None,
    };
    let shifted = typed
        .filter(|&typed| typed != code && flags.contains(KeyboardModes::REPORT_ALTERNATE_KEYS))
        .map_or_default(|typed| format!(":{typed}"));
    let text =
        typed.filter(|_| types_text(key) && flags.contains(KeyboardModes::REPORT_ASSOCIATED_TEXT));
    let fields = match (modifier_field(key), text) {
        (field, Some(text)) => format!(";{};{text}", field.unwrap_or_default()),
        (Some(field), None) => format!(";{field}"),
        (None, None) => String::new(),
    };
    Some(format!("\x1b[{code}{shifted}{fields}u"))
}

fn legacy_key(key: KeyEvent) -> Option<String> {
    let held = |modifier| key.modifiers.contains(modifier);
    let c = match key.code {
        // xterm has no Shift+Enter. Agents take Alt+Enter for a new line as well.
        KeyCode::Enter if held(KeyModifiers::SHIFT) => return Some("\x1b\r".into()),
        KeyCode::Tab if held(KeyModifiers::SHIFT) => return Some("\x1b[Z".into()),
        KeyCode::Enter => '\r',
        KeyCode::Tab => '\t',
        KeyCode::Esc => '\x1b',
        KeyCode::Backspace if held(KeyModifiers::CTRL) => '\x08',
        KeyCode::Backspace => '\x7f',
        KeyCode::Char(_) if held(KeyModifiers::SUPER) => return None,
        KeyCode::Char(c) if held(KeyModifiers::CTRL) => control(c),
        KeyCode::Char(c) => c,
        _ => return None,
    };
    Some(if held(KeyModifiers::ALT) { format!("\x1b{c}") } else { c.into() })
}

fn control(c: char) -> char {
    match c {
        '@'..='_' | 'a'..='z' => char::from(c as u8 & 0x1f),
        ' ' | '2' => '\0',
        '3'..='7' => char::from(c as u8 - b'3' + 0x1b),
        '/' => '\x1f',
        '8' | '?' => '\x7f',
        _ => c,
    }
}

#[cfg(test)]
mod tests {
    use terminput::KeyCode::{Backspace, Char, Delete, Enter, Esc, F, Tab, Up};
    use terminput::{ALT, CTRL, SHIFT};

    use super::*;
    use crate::workers::pty::emulator::tests::after;

    const PLAIN: KeyModifiers = KeyModifiers::NONE;

    fn sent(setup: &str, key: KeyEvent) -> String {
        encode(key, after(setup).device.input_modes())
    }

    #[test]
    fn keys_in_both_protocols() {
        for (code, modifiers, legacy, kitty) in [
            (Char('é'), PLAIN, "é", "é"),
            (Char('a'), SHIFT, "A", "A"),
            (Char('c'), CTRL, "\x03", "\x1b[99;5u"),
            (Char('c'), CTRL | SHIFT, "\x03", "\x1b[99:67;6u"),
            (Char(']'), CTRL, "\x1d", "\x1b[93;5u"),
            (Char('é'), ALT, "\x1bé", "\x1b[233;3u"),
            (Enter, PLAIN, "\r", "\r"),
            (Enter, SHIFT, "\x1b\r", "\x1b[13;2u"),
            (Tab, SHIFT, "\x1b[Z", "\x1b[9;2u"),
            (Backspace, PLAIN, "\x7f", "\x7f"),
            (Backspace, ALT, "\x1b\x7f", "\x1b[127;3u"),
            (Esc, PLAIN, "\x1b", "\x1b[27u"),
            (Up, PLAIN, "\x1b[A", "\x1b[A"),
            (Up, CTRL, "\x1b[1;5A", "\x1b[1;5A"),
            (Delete, PLAIN, "\x1b[3~", "\x1b[3~"),
            (F(3), PLAIN, "\x1bOR", "\x1b[13~"),
            (F(12), SHIFT, "\x1b[24;2~", "\x1b[24;2~"),
        ] {
            let key = KeyEvent::new(code).modifiers(modifiers);
            assert_eq!([sent("", key), sent("\x1b[>7u", key)], [legacy, kitty], "{key:?}");
        }
    }

    #[test]
    fn application_cursor_mode_changes_plain_arrows() {
        assert_eq!(sent("\x1b[?1h", Up.into()), "\x1bOA");
        assert_eq!(sent("\x1b[?1h", KeyEvent::new(Up).modifiers(SHIFT)), "\x1b[1;2A");
    }

    #[test]
    fn releases_and_all_keys_are_reported_only_on_request() {
        let release = |code| KeyEvent::new(code).kind(KeyEventKind::Release);
        assert_eq!(sent("\x1b[>1u", release(Char('a'))), "");
        assert_eq!(sent("\x1b[>3u", release(Char('a'))), "\x1b[97;1:3u");
        assert_eq!(sent("\x1b[>3u", release(Enter)), "");
        assert_eq!(sent("", KeyEvent::new(Up).kind(KeyEventKind::Repeat)), "\x1b[A");
        assert_eq!(sent("\x1b[>8u", Enter.into()), "\x1b[13u");
        assert_eq!(sent("\x1b[>24u", Char('A').into()), "\x1b[97;2;65u");
    }
}
