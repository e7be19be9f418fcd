//! The bounded file from which a terminal can be rebuilt or replayed.
//!
//! A tape is the line `photofinish tape 1`, then entries: four bytes of length, little-endian, and
//! a [`TapeEntry`] in postcard. When it is full, it gets `.previous` added to its name, and a new
//! one starts with a checkpoint of the terminal, so the newest file is enough to rebuild it.

use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use bstr::BStr;
use serde::{Deserialize, Serialize};

use crate::protocol::screen::Size;

/// The number changes with the encoding of entries and checkpoints.
const HEADER: &[u8] = b"photofinish tape 1\n";
/// What a file takes after its checkpoint. Replaying this much takes a few hundredths of a second.
const FULL_BYTES: usize = 2 << 20;
/// How much longer a full tape waits for the output to reach the end of a sequence.
const GRACE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TapeEntry<'a> {
    /// Milliseconds since the Unix epoch.
    pub time: u64,
    #[serde(borrow)]
    pub event: TapeEvent<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TapeEvent<'a> {
    Output(#[serde(borrow)] &'a BStr),
    Resize(Size),
    Banner(&'a str),
    /// The whole state of the terminal, in place of the events that led to it.
    Checkpoint(#[serde(borrow)] &'a BStr),
}

/// The content of one tape file.
pub struct Recording(Vec<u8>);

impl Recording {
    /// A missing file is an empty recording.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.with_context(|| format!("could not read {}", path.display()))?,
        };
        ensure!(
            bytes.starts_with(HEADER) || HEADER.starts_with(&bytes),
            "{} is not a terminal tape that this version of photofinish can read",
            path.display()
        );
        Ok(Self(bytes))
    }

    /// The entries up to the first one that a crash has cut short.
    pub fn entries(&self) -> impl Iterator<Item = TapeEntry<'_>> {
        self.framed().map(|(entry, _)| entry)
    }

    /// Each entry with its length in the file.
    fn framed(&self) -> impl Iterator<Item = (TapeEntry<'_>, usize)> {
        let mut rest = self.0.strip_prefix(HEADER).unwrap_or_default();
        std::iter::from_fn(move || {
            let (length, after) = rest.split_first_chunk()?;
            let (body, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            let entry = postcard::from_bytes(body).ok()?;
            rest = after;
            Some((entry, length.len() + body.len()))
        })
    }
}

pub struct Tape {
    path: PathBuf,
    /// `None` from a failed write until the next checkpoint, since a gap would replay wrongly.
    file: Option<File>,
    /// The bytes of the entries since the checkpoint.
    used: usize,
}

impl Tape {
    /// Replays what the tape holds, and goes on after its last whole entry.
    pub fn open(path: &Path, mut replay: impl FnMut(TapeEvent)) -> Result<Self> {
        let (mut whole, mut used) = (0, 0);
        for (entry, length) in Recording::read(path)?.framed() {
            replay(entry.event);
            whole += length;
            used = if matches!(entry.event, TapeEvent::Checkpoint(_)) { 0 } else { used + length };
        }
        let file = open_after(path, whole)
            .with_context(|| format!("could not open {} for writing", path.display()))?;
        Ok(Self { path: path.to_owned(), file: Some(file), used })
    }

    /// A full disk must not stop the agent, so a failure is only logged.
    pub fn append(&mut self, event: TapeEvent) {
        let written = frame(event).and_then(|bytes| {
            self.used += bytes.len();
            Ok(self.file.as_mut().map_or(Ok(()), |file| file.write_all(&bytes))?)
        });
        if let Err(error) = written {
            self.suspend(&error);
        }
    }

    pub fn is_full(&self, at_rest: bool) -> bool {
        self.used >= FULL_BYTES + if at_rest { 0 } else { GRACE_BYTES }
    }

    pub fn rotate(&mut self, checkpoint: Result<Vec<u8>>) {
        self.used = 0;
        match checkpoint.and_then(|checkpoint| self.start_from(&checkpoint)) {
            Ok(file) => self.file = Some(file),
            Err(error) => self.suspend(&error),
        }
    }

    /// A whole tape is at `path` throughout, whenever the process dies.
    fn start_from(&self, checkpoint: &[u8]) -> Result<File> {
        let [next, previous] = ["next", "previous"].map(|it| self.path.with_added_extension(it));
        let mut file = open_after(&next, 0)?;
        file.write_all(&frame(TapeEvent::Checkpoint(checkpoint.into()))?)?;
        // The older file only lengthens a replay, so rotation goes on without it.
        let oldest = File::open(&previous);
        let _ = fs::remove_file(&previous);
        // Freeing its blocks can wait for the disk, and no terminal is read meanwhile.
        let _ = std::thread::Builder::new().spawn(move || drop(oldest));
        let _ = fs::hard_link(&self.path, &previous);
        fs::rename(&next, &self.path)?;
        Ok(file)
    }

    fn suspend(&mut self, error: &anyhow::Error) {
        tracing::warn!(tape = %self.path.display(), "recording is suspended: {error:#}");
        self.file = None;
    }
}

/// Opens a tape to append to it, and drops what follows its first `kept` bytes of entries.
fn open_after(path: &Path, kept: usize) -> std::io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    // Output can show secrets.
    let mut file = OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
    let length = if kept == 0 { 0 } else { (HEADER.len() + kept) as u64 };
    // ext4 hurries a file to the disk once it has been cut to nothing, even if it held nothing.
    if file.metadata()?.len() != length {
        file.set_len(length)?;
    }
    if kept == 0 {
        file.write_all(HEADER)?;
    }
    Ok(file)
}

fn frame(event: TapeEvent) -> Result<Vec<u8>> {
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
    let mut bytes = vec![0; size_of::<u32>()];
    postcard::to_extend(&TapeEntry { time, event }, &mut bytes)?;
    let (length, body) = bytes.split_at_mut(size_of::<u32>());
    length.copy_from_slice(&u32::try_from(body.len())?.to_le_bytes());
    Ok(bytes)
}
