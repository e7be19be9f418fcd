//! The supervisor's own log, in two files of bounded size.

use std::path::Path;
use std::sync::Mutex;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};

const FILE_BYTES: usize = 1 << 20;

pub fn start(path: &Path) {
    let limit = ContentLimit::BytesSurpassed(FILE_BYTES);
    let file = FileRotate::new(path, AppendCount::new(1), limit, Compression::None, None);
    tracing_subscriber::fmt().with_writer(Mutex::new(file)).with_target(false).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}
