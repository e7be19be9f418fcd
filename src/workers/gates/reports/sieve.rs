//! Keeps the lines that may be test results from output as it is printed, so that no amount of
//! other text pushes one out of view.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::tap::YamlBlock;
use super::{MAX_LINES, pattern, split_package};
use crate::model::plain;

/// Sifting takes the supervisor's time, and a gate can print without end.
const MAX_FED_BYTES: usize = 64 << 20;
const MAX_KEPT_BYTES: usize = 8 << 20;
/// Of a longer line the start is read.
const MAX_LINE_BYTES: usize = 1 << 20;
/// A log holds this much whole, whatever bytes they are.
const SHORT_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Sieve {
    /// The line that has yet to end.
    open: Vec<u8>,
    kept: String,
    /// The open ones, by package.
    blocks: BTreeMap<String, YamlBlock>,
    lines: usize,
    fed: usize,
    fed_lines: usize,
    has_overflowed: bool,
}

pub enum Sifted {
    /// The log holds all of it.
    Short,
    Kept(String),
    TooMuch,
}

impl Sieve {
    pub fn feed(&mut self, bytes: &[u8]) {
        if self.has_overflowed {
            return;
        }
        let (ended, rest) = bytes.split_at(bytes.rfind_byte(b'\n').map_or(0, |at| at + 1));
        if !ended.is_empty() {
            self.open.extend(ended);
            self.sift();
        }
        self.open.extend(rest);
        self.open.truncate(MAX_LINE_BYTES);
        self.fed += bytes.len();
        self.fed_lines += memchr::memchr_iter(b'\n', bytes).count();
        if self.fed > MAX_FED_BYTES || self.kept.len() > MAX_KEPT_BYTES || self.lines >= MAX_LINES {
            *self = Self { has_overflowed: true, ..Self::default() };
        }
    }

    pub fn finish(&mut self) -> Sifted {
        if self.has_overflowed {
            Sifted::TooMuch
        } else if self.fed <= SHORT_BYTES && self.fed_lines < MAX_LINES {
            Sifted::Short
        } else {
            Sifted::Kept(self.take_lines())
        }
    }

    /// Those that were kept, however short the output was.
    pub fn take_lines(&mut self) -> String {
        self.sift();
        std::mem::take(&mut self.kept)
    }

    /// The pattern must take every line that one of the readers heeds, and may take more.
    fn sift(&mut self) {
        let heeded = pattern!(
            r"(?x) ^ (?: \S+ (?: \ \S+ )? :\  )? \s* (?:
                [✓○✎●❯↓✔✖﹣⚠▶ℹ] | (?: not\  )? ok | 1\.\. | --- | \.\.\. | ===\ RUN
                | PASS | FAIL | ERROR | XFAIL | XPASS | OK | \[gw
                | Tests[:\ ] | Ran\  | running\ [0-9] | test\ result: | Summary\ \[
                | (?: =+\  )? (?: [0-9]+\ [a-z] .* | no\ tests\ ran ) \ in\ [0-9.]+s
                | [A-Z0-9+\ -]+ \ \[ \ * [0-9.]+s\]
                | .* (?: \ \.\.\.\  | \ ---\ FAILED | =\ test\ session\ starts\ = )
                | .* :: .* \ (?: PASSED | FAILED | ERROR | SKIPPED | XFAIL | XPASS )
            )"
        );
        for line in plain(&String::from_utf8_lossy(&self.open)).lines() {
            let is_heeded = heeded.is_match(line);
            let ends_block = (is_heeded || !self.blocks.is_empty()) && self.follow_blocks(line);
            if is_heeded || ends_block {
                self.kept.extend([line, "\n"]);
                self.lines += 1;
            }
        }
        self.open.clear();
    }

    /// Whether the line ends a block of TAP, as any line can. Without it the next results would
    /// seem to lie inside.
    fn follow_blocks(&mut self, line: &str) -> bool {
        let (package, line) = split_package(line);
        let mut block = self.blocks.remove(package).unwrap_or_default();
        let (was_open, is_inside) = (block.is_open(), block.covers(line));
        if block.is_open() {
            self.blocks.insert(package.into(), block);
        }
        was_open && !is_inside
    }
}
