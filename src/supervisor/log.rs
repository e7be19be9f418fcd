//! The supervisor's own log, in two files of bounded size.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};

use crate::workers::guards::Mask;

const FILE_BYTES: usize = 1 << 20;

static MASK: Mutex<Option<Arc<Mask>>> = Mutex::new(None);

/// Each line comes in one write.
struct Masked<W>(W);

/// In place of the last mask.
pub fn hide(mask: Arc<Mask>) {
    *MASK.lock().unwrap_or_else(PoisonError::into_inner) = Some(mask);
}

impl<W: Write> Write for Masked<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mask = MASK.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.0.write_all(&mask.map_or(line.to_vec(), |mask| mask.hide_bytes(line)))?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn start(path: &Path) {
    let limit = ContentLimit::BytesSurpassed(FILE_BYTES);
    let file = FileRotate::new(path, AppendCount::new(1), limit, Compression::None, None);
    tracing_subscriber::fmt().with_writer(Mutex::new(Masked(file))).with_target(false).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}
