//! Reads a file that a person wrote, the same whichever editor saved it.

use std::fs::File;
use std::io::{Error, ErrorKind, Read, Result};
use std::path::Path;

use crate::model::Problem;

/// A spec or a plan. `-` is standard input.
pub fn read_argument(path: &Path, max_bytes: usize) -> std::result::Result<String, Problem> {
    let (name, text) = match path.to_str() {
        Some("-") => ("standard input".into(), decode(std::io::stdin(), max_bytes)),
        _ => (path.to_string_lossy(), read(path, max_bytes)),
    };
    text.map_err(|error| Problem::usage(format!("cannot read {name}: {error}")))
}

/// UTF-8, or UTF-16 behind its byte-order mark. Every line of the result ends in `\n` alone.
pub fn read(path: &Path, max_bytes: usize) -> Result<String> {
    decode(File::open(path)?, max_bytes)
}

fn decode(source: impl Read, max_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    if source.take(max_bytes as u64 + 1).read_to_end(&mut bytes)? > max_bytes {
        let what = format!("it is longer than {max_bytes} bytes");
        return Err(Error::new(ErrorKind::FileTooLarge, what));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => {
            Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
        }
        _ => Err(Error::new(ErrorKind::InvalidData, "it is not UTF-8; save it as UTF-8")),
    }
}
