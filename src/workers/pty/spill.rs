//! Keeps a history's compressed blocks in nameless files, so that they take none of our memory.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::{BStr, BString};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A file goes with the last of its blocks. A usual history fits in one, and so spans two at most.
const FILE_BYTES: u64 = 2 << 20;

/// It is encoded as its bytes, wherever they are.
pub enum Kept {
    InMemory(Vec<u8>),
    OnDisk { file: Arc<File>, offset: u64, length: usize },
}

#[derive(Default)]
pub struct Spill {
    /// Without one, all stays in memory.
    folder: Option<PathBuf>,
    /// The file that is being filled, and its length.
    open: Option<(Arc<File>, u64)>,
}

impl Spill {
    pub fn into_folder(folder: PathBuf) -> Self {
        Self { folder: Some(folder), open: None }
    }

    /// On a full disk they stay in memory.
    pub fn keep(&mut self, bytes: &[u8]) -> Kept {
        self.write(bytes).unwrap_or_else(|_| Kept::InMemory(bytes.into()))
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<Kept> {
        let folder = self.folder.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let (file, offset) = match self.open.take().filter(|(_, length)| *length < FILE_BYTES) {
            Some(open) => open,
            None => (Arc::new(tempfile::tempfile_in(folder)?), 0),
        };
        file.write_all_at(bytes, offset)?;
        self.open = Some((Arc::clone(&file), offset + bytes.len() as u64));
        Ok(Kept::OnDisk { file, offset, length: bytes.len() })
    }
}

impl Kept {
    /// Empty if the disk no longer gives them back.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::InMemory(bytes) => bytes.into(),
            Self::OnDisk { file, offset, length } => {
                let mut bytes = vec![0; *length];
                file.read_exact_at(&mut bytes, *offset).map_or_default(|()| bytes).into()
            }
        }
    }
}

impl Serialize for Kept {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        BStr::new(&self.bytes()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Kept {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::InMemory(BString::deserialize(deserializer)?.into()))
    }
}
