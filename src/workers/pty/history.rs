//! The rows that have scrolled off, in compressed blocks.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::line::Line;
use super::reflow::Reflow;
use super::spill::{Kept, Spill};

/// At least this many lines are kept. A wrapped line counts once, so narrowing loses none.
const KEPT_LINES: usize = 10_000;
/// Bounds endless or densely styled lines, before compression: 800 bytes for each kept line.
const MAX_BYTES: usize = 8 << 20;
/// Large enough to compress well, and small enough to unpack for every frame of scrolling.
const BLOCK_BYTES: usize = 16 << 10;
/// Keeps blocks of short rows small, since rows are dropped a block at a time.
const BLOCK_ROWS: u64 = 256;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// The number of the oldest row.
    start: u64,
    /// Compressed, oldest first.
    sealed: VecDeque<Block<Kept>>,
    /// The newest rows, not yet compressed.
    open: Block<BString>,
    #[serde(skip)]
    spill: Spill,
}

#[derive(Default, Serialize, Deserialize)]
struct Block<B> {
    bytes: B,
    /// The length of `bytes` before compression.
    size: usize,
    rows: u64,
    /// The rows that end a line.
    lines: usize,
}

impl History {
    /// The numbers of the rows that are kept. The live screen's first row comes next.
    pub fn numbers(&self) -> Range<u64> {
        let sealed: u64 = self.sealed.iter().map(|block| block.rows).sum();
        self.start..self.start + sealed + self.open.rows
    }

    /// Moves the compressed blocks out of memory, now and from now on.
    pub fn spill_to(&mut self, spill: Spill) {
        self.spill = spill;
        for block in &mut self.sealed {
            block.bytes = self.spill.keep(&block.bytes.bytes());
        }
    }

    pub fn push(&mut self, line: &Line) {
        // Writing to memory cannot fail.
        let _ = postcard::to_extend(line, &mut *self.open.bytes);
        self.open.size = self.open.bytes.len();
        self.open.rows += 1;
        self.open.lines += usize::from(!line.wraps);
        if self.open.size >= BLOCK_BYTES || self.open.rows == BLOCK_ROWS {
            self.seal();
        }
    }

    fn seal(&mut self) {
        let bytes = self.spill.keep(&lz4_flex::block::compress(&self.open.bytes));
        let Block { size, rows, lines, .. } = self.open;
        self.sealed.push_back(Block { bytes, size, rows, lines });
        self.open.bytes.clear();
        self.open = Block { bytes: mem::take(&mut self.open.bytes), ..Block::default() };

        let mut lines: usize = self.sealed.iter().map(|block| block.lines).sum();
        let mut size: usize = self.sealed.iter().map(|block| block.size).sum();
        while let Some(oldest) = self
            .sealed
            .pop_front_if(|oldest| lines - oldest.lines >= KEPT_LINES || size > MAX_BYTES)
        {
            lines -= oldest.lines;
            size -= oldest.size;
            self.start += oldest.rows;
        }
    }

    /// The rows from number `first` on. Only the blocks that are reached get unpacked.
    pub fn rows_from(&self, first: u64) -> impl Iterator<Item = Line> {
        let mut skip = first.saturating_sub(self.start);
        let mut sealed = self.sealed.iter().peekable();
        while let Some(block) = sealed.next_if(|block| block.rows <= skip) {
            skip -= block.rows;
        }
        let unpacked = sealed.flat_map(|block| {
            let bytes = lz4_flex::block::decompress(&block.bytes.bytes(), block.size);
            decode(&bytes.unwrap_or_default())
        });
        let open = std::iter::once(&self.open).flat_map(|block| decode(&block.bytes));
        unpacked.chain(open).skip(skip as usize)
    }

    /// Rows are numbered afresh, upwards from the oldest.
    pub fn reflow(&mut self, cols: usize) {
        let spill = mem::take(&mut self.spill);
        let old = mem::replace(self, Self { start: self.start, spill, ..Self::default() });
        let mut reflow = Reflow::new(cols);
        for line in old.rows_from(0) {
            reflow.push(line);
            reflow.done.drain(..).for_each(|line| self.push(&line));
        }
        reflow.finish().iter().for_each(|line| self.push(line));
    }
}

fn decode(mut bytes: &[u8]) -> Vec<Line> {
    let mut lines = Vec::new();
    while let Ok((line, rest)) = postcard::take_from_bytes(bytes) {
        lines.push(line);
        bytes = rest;
    }
    lines
}
