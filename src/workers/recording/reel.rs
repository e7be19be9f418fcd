//! The bounded file in which a task's states and live diffs are kept as they come.
//!
//! A reel is the line `photofinish reel 1`, then frames: four bytes of length, little-endian, and
//! a [`Moment`] as JSON in LZ4.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::model::{Happening, Moment};

const HEADER: &[u8] = b"photofinish reel 1\n";
const MAX_BYTES: u64 = 8 << 20;
/// Live diffs stop here, which leaves the rest to the task's states.
const MAX_BYTES_FOR_DIFFS: u64 = MAX_BYTES / 2;

/// A full reel takes no more.
pub fn append(path: &Path, moment: &Moment) -> Result<()> {
    let mut file =
        OpenOptions::new().create(true).read(true).append(true).mode(0o600).open(path)?;
    let size = file.metadata()?.len();
    let is_diff = matches!(moment.what, Happening::Diff(..));
    let room = if is_diff { MAX_BYTES_FOR_DIFFS } else { MAX_BYTES }.saturating_sub(size);
    if room == 0 {
        return Ok(());
    }
    let mut header = Vec::new();
    (&file).take(HEADER.len() as u64).read_to_end(&mut header)?;
    let missing = HEADER.strip_prefix(&header[..]).with_context(|| foreign(path))?;
    let body = lz4_flex::block::compress_prepend_size(&serde_json::to_vec(moment)?);
    let frame = [missing, &u32::try_from(body.len())?.to_le_bytes(), &body].concat();
    if frame.len() as u64 <= room
        && let Err(error) = file.write_all(&frame)
    {
        // Half a frame would hide all that follows it.
        file.set_len(size)?;
        return Err(error.into());
    }
    Ok(())
}

/// The moments up to the first that a crash has cut short. A missing reel has none.
pub fn read(path: &Path) -> Result<Vec<Moment>> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    ensure!(bytes.starts_with(HEADER) || HEADER.starts_with(&bytes), foreign(path));
    let mut rest = bytes.strip_prefix(HEADER).unwrap_or_default();
    let next = || {
        let (length, after) = rest.split_first_chunk()?;
        let (body, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        rest = after;
        serde_json::from_slice(&lz4_flex::block::decompress_size_prepended(body).ok()?).ok()
    };
    Ok(std::iter::from_fn(next).collect())
}

fn foreign(path: &Path) -> String {
    format!("{} is not a recording that this version of photofinish can read", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{RouteId, TaskId, Timestamp};

    #[test]
    fn a_reel_stays_within_its_size_and_a_newer_one_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("reel");
        let what = Happening::Banner(RouteId { task: TaskId(1), index: 0 }, "round 1".into());
        let moment = Moment { at: Timestamp(7), what };
        append(&path, &moment).unwrap();
        let file = OpenOptions::new().write(true).open(&path).unwrap();
        file.set_len(MAX_BYTES - 9).unwrap();
        append(&path, &moment).unwrap();
        assert_eq!(file.metadata().unwrap().len(), MAX_BYTES - 9);
        assert_eq!(read(&path).unwrap(), std::slice::from_ref(&moment));

        std::fs::write(&path, "photofinish reel 2\n").unwrap();
        assert!(append(&path, &moment).is_err() && read(&path).is_err());
        assert_eq!(std::fs::read(&path).unwrap(), b"photofinish reel 2\n");
    }
}
