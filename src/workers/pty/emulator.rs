//! Applies the events of a tape, live or replayed, to a device.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use alacritty_terminal::vte::ansi::{Processor, Timeout};
use anyhow::{Context, Result};

use super::device::{Device, clamp};
use super::page::Page;
use super::scanner::{Piece, Scanner};
use super::tape::TapeEvent;
use crate::protocol::screen::Size;

const VERSION_REPLY: &str = concat!("\x1bP>|photofinish ", env!("CARGO_PKG_VERSION"), "\x1b\\");

pub struct Emulator {
    pub device: Device,
    scanner: Scanner,
    parser: Processor<Unbuffered>,
    /// The alternate screen as its program last drew it, kept from a resize until it draws again.
    /// A program that has ended never does, and its last picture would stay cropped.
    uncropped: Option<Page>,
}

impl Emulator {
    pub fn new(size: Size) -> Self {
        Self {
            device: Device::new(size),
            scanner: Scanner::default(),
            parser: Processor::new(),
            uncropped: None,
        }
    }

    /// A panic costs the rest of this event. The picture and the modes move to a new grid.
    pub fn apply(&mut self, event: TapeEvent) {
        if catch_unwind(AssertUnwindSafe(|| self.apply_unguarded(event))).is_err() {
            tracing::error!("the terminal emulator panicked, and skipped some output");
            self.forget_unfinished_sequence();
            self.device.restore(self.device.checkpoint());
        }
    }

    fn apply_unguarded(&mut self, event: TapeEvent) {
        match event {
            TapeEvent::Output(bytes) => self.take_in(bytes),
            TapeEvent::Resize(size) => {
                if self.device.alternate() {
                    self.uncropped.get_or_insert_with(|| Page::read(self.device.term.grid()));
                }
                self.device.resize(clamp(size), self.uncropped.clone());
            }
            TapeEvent::Banner(text) => {
                self.forget_unfinished_sequence();
                self.device.banner(text, self.uncropped.take());
            }
            TapeEvent::Checkpoint(bytes) => match postcard::from_bytes(bytes) {
                Ok((checkpoint, history, uncropped)) => {
                    self.forget_unfinished_sequence();
                    self.device.restore(checkpoint);
                    (self.device.history, self.uncropped) = (history, uncropped);
                }
                Err(error) => tracing::warn!(%error, "a terminal's checkpoint is damaged"),
            },
        }
    }

    fn take_in(&mut self, mut bytes: &[u8]) {
        self.uncropped = None;
        loop {
            if self.scanner.at_rest() {
                bytes = self.device.take_shortcut(bytes);
            }
            let Some(after_first) = bytes.get(1..) else { return };
            // Only as far as where the shortcut may apply again.
            let end = memchr::memchr2(b'\n', 0x1b, after_first).map_or(bytes.len(), |at| at + 1);
            self.parse(&bytes[..end]);
            bytes = &bytes[end..];
        }
    }

    fn parse(&mut self, bytes: &[u8]) {
        self.scanner.scan(bytes, |piece| match piece {
            Piece::Bytes(bytes) => self.parser.advance(&mut self.device, bytes),
            Piece::Osc { body, terminator } => self.device.osc(body, terminator),
            Piece::VersionQuery => self.device.reply(VERSION_REPLY),
            Piece::Repeat(count) => self.device.repeat(count),
        });
    }

    fn forget_unfinished_sequence(&mut self) {
        self.scanner = Scanner::default();
        self.parser = Processor::new();
    }

    /// A checkpoint that is taken now splits no sequence.
    pub fn at_rest(&self) -> bool {
        self.scanner.at_rest()
    }

    /// The content of a [`TapeEvent::Checkpoint`].
    pub fn checkpoint(&self) -> Result<Vec<u8>> {
        postcard::to_vec(&(self.device.checkpoint(), &self.device.history, &self.uncropped))
            .context("could not encode the terminal's state")
    }
}

/// Keeps the parser from holding synchronized updates back. They are drawn at once, so that queries
/// inside them are answered in order, and the terminal delays showing them instead.
#[derive(Default)]
struct Unbuffered;

impl Timeout for Unbuffered {
    fn set_timeout(&mut self, _: Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}

#[cfg(test)]
pub mod tests;
