//! Reads the person's terminal, and tells their input from the terminal's answers to questions.
//!
//! crossterm's reader would take a late answer for keys, and spins once the terminal has closed.

use std::io::{self, PipeReader, PipeWriter};
use std::thread::JoinHandle;

use ratatui_image::picker::cap_parser::{Parser, Response};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use terminput::{KeyCode, KeyEvent, KeyModifiers};
use tokio::sync::mpsc;

use super::background;
use crate::protocol::screen::Input;

/// An Escape that nothing follows for this long is the key, and not the start of a sequence.
const ESCAPE_PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
/// Of a longer paste, the start is kept. It is several times the longest spec.
const MAX_PASTE_BYTES: usize = 4 << 20;
/// No key or answer is longer, so a sequence that never ends cannot swallow the keyboard.
const MAX_SEQUENCE_BYTES: usize = 256;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

#[derive(Debug, PartialEq)]
pub enum Heard {
    Input(Input),
    Answer(Response),
    /// The colour of the terminal's own background.
    Background([u8; 3]),
    /// It has answered [`background::LAST`], and so all before it that it will.
    Answered,
}

pub struct Keyboard {
    /// Closes when the terminal does.
    pub heard: mpsc::Receiver<Heard>,
    /// Closing it wakes the reader.
    listening: PipeWriter,
    reader: JoinHandle<()>,
}

impl Keyboard {
    pub fn listen() -> io::Result<Self> {
        let ((sender, heard), (released, listening)) = (mpsc::channel(256), io::pipe()?);
        Ok(Self { heard, listening, reader: std::thread::spawn(move || read(&sender, &released)) })
    }

    /// Once it returns, no further key is taken from whoever reads the terminal next.
    pub fn release(self) {
        drop((self.heard, self.listening));
        let _ = self.reader.join();
    }
}

fn read(sender: &mpsc::Sender<Heard>, released: &PipeReader) {
    let (stdin, mut splitter, mut bytes) = (rustix::stdio::stdin(), Splitter::default(), [0; 4096]);
    loop {
        let limit = splitter.may_be_a_key().then_some(&ESCAPE_PAUSE);
        let mut ready = [PollFd::new(released, PollFlags::IN), PollFd::new(&stdin, PollFlags::IN)];
        let heard = match poll(&mut ready, limit) {
            Err(Errno::INTR) => continue,
            Ok(0) => splitter.pause(),
            _ if !ready[0].revents().is_empty() => return,
            _ => match rustix::io::read(stdin, &mut bytes) {
                Err(Errno::INTR) => continue,
                Ok(0) | Err(_) => return,
                Ok(count) => splitter.feed(&bytes[..count]),
            },
        };
        if heard.into_iter().any(|heard| sender.blocking_send(heard).is_err()) {
            return;
        }
    }
}

#[derive(Default)]
struct Splitter {
    pending: Vec<u8>,
}

impl Splitter {
    fn may_be_a_key(&self) -> bool {
        matches!(self.pending[..], [0x1b] | [0x1b, _])
    }

    fn pause(&mut self) -> Vec<Heard> {
        let key = match std::mem::take(&mut self.pending)[..] {
            [_, byte @ b' '..=b'~'] => {
                KeyEvent::new(KeyCode::Char(byte.into())).modifiers(KeyModifiers::ALT)
            }
            _ => KeyCode::Esc.into(),
        };
        vec![Heard::Input(key.into())]
    }

    fn feed(&mut self, bytes: &[u8]) -> Vec<Heard> {
        let mut heard = Vec::new();
        for &byte in bytes {
            if self.pending == [0x1b] && byte == 0x1b {
                heard.extend(self.pause());
            }
            self.pending.push(byte);
            if let Some(complete) = self.complete() {
                heard.extend(complete);
                self.pending = Vec::new();
            }
        }
        heard
    }

    /// What the pending bytes say, once they are a whole sequence.
    fn complete(&mut self) -> Option<Vec<Heard>> {
        let bytes = &self.pending[..];
        if let Some(paste) = bytes.strip_prefix(PASTE_START) {
            if let Some(text) = paste.strip_suffix(PASTE_END) {
                return Some(vec![Heard::Input(Input::Paste(
                    String::from_utf8_lossy(text).into(),
                ))]);
            }
            if paste.len() > MAX_PASTE_BYTES {
                self.pending.remove(bytes.len() - PASTE_END.len());
            }
            return None;
        }
        let answers = || {
            let mut parser = Parser::new();
            bytes.iter().flat_map(|&byte| parser.push(byte.into())).map(Heard::Answer).collect()
        };
        let input = || Input::parse_from(bytes).map(|input| Some(vec![Heard::Input(input?)]));
        match bytes {
            _ if bytes.len() > MAX_SEQUENCE_BYTES => Some(Vec::new()),
            [0x1b] | [0x1b, b'[' | b'O' | b'_' | b']'] => None,
            [0x1b, b']', b'1', answer @ ..] => {
                let answer = answer.strip_suffix(b"\x07").or(answer.strip_suffix(b"\x1b\\"))?;
                Some(background::colour(answer).map(Heard::Background).into_iter().collect())
            }
            b"\x1b[0n" => Some(vec![Heard::Answered]),
            [0x1b, b'_', b'G', ..] => bytes.ends_with(b"\x1b\\").then(answers),
            // The old form of a mouse event has three bytes after its final letter.
            [0x1b, b'[', b'M', ..] => input().unwrap_or(Some(Vec::new())),
            [0x1b, b'[', b'?', .., b'c'] | [0x1b, b'[', .., b't'] => Some(answers()),
            [0x1b, b'[', .., b'@'..=b'~'] => Some(input().ok().flatten().unwrap_or_default()),
            [0x1b, b'[', ..] => None,
            _ => input().unwrap_or(Some(Vec::new())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(code: KeyCode, held: KeyModifiers) -> Heard {
        Heard::Input(KeyEvent::new(code).modifiers(held).into())
    }

    #[test]
    fn answers_are_never_taken_for_keys_however_the_bytes_are_split() {
        let bytes = "a\x1b_Gi=31;OK\x1b\\\x1b[?62;4c\x1b[13;2u\x1b[6;17;8t\x1b]11;rgb:ffff/80/0\x1b\\\x1b[0né\n\x1b[200~x\rq\x1b[201~";
        for size in 1..bytes.len() {
            let mut splitter = Splitter::default();
            let heard: Vec<_> =
                bytes.as_bytes().chunks(size).flat_map(|c| splitter.feed(c)).collect();
            let expected = [
                key(KeyCode::Char('a'), KeyModifiers::NONE),
                Heard::Answer(Response::Kitty),
                Heard::Answer(Response::Sixel),
                key(KeyCode::Enter, KeyModifiers::SHIFT),
                Heard::Answer(Response::CellSize(Some((8, 17)))),
                Heard::Background([255, 128, 0]),
                Heard::Answered,
                key(KeyCode::Char('é'), KeyModifiers::NONE),
                key(KeyCode::Char('j'), KeyModifiers::CTRL),
                Heard::Input(Input::Paste("x\rq".into())),
            ];
            assert_eq!(heard, expected);
        }
    }

    #[test]
    fn escape_is_a_key_when_nothing_follows() {
        let (mut splitter, escape) =
            (Splitter::default(), || key(KeyCode::Esc, KeyModifiers::NONE));
        assert_eq!(splitter.feed(b"\x1b\x1b"), [escape()]);
        assert!(splitter.may_be_a_key());
        assert_eq!(splitter.pause(), [escape()]);
        assert_eq!(splitter.feed(b"\x1bb"), [key(KeyCode::Char('b'), KeyModifiers::ALT)]);
    }
}
