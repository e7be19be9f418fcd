//! A route's change, in the form that panes draw.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiffStat {
    pub files: usize,
    pub added: usize,
    pub removed: usize,
}

impl fmt::Display for DiffStat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.files {
            0 => f.write_str("no changes"),
            1 => write!(f, "1 file +{} −{}", self.added, self.removed),
            files => write!(f, "{files} files +{} −{}", self.added, self.removed),
        }
    }
}

/// Bounded in size: what does not fit is counted, and said to be missing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    /// Sorted by path.
    pub files: Vec<Arc<FileDiff>>,
    /// Of the whole change, shown or not.
    pub stat: DiffStat,
    /// A sentence on what is not shown, or on why the diff may lag.
    pub notice: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileDiff {
    /// For display: bytes that are not UTF-8 are replaced. It may hold control characters.
    pub path: String,
    pub change: Change,
    pub added: usize,
    pub removed: usize,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// New, whether or not git tracks it yet.
    Added,
    Deleted,
    Modified,
    Renamed {
        from: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Body {
    Hunks(Vec<Hunk>),
    /// Stands in place of the lines: "binary, 12 KiB", "mode 644 → 755", "too large to show".
    Note(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hunk {
    pub old_start: u32,
    pub new_start: u32,
    pub lines: Vec<DiffLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiffLine {
    pub kind: LineKind,
    /// Without its line ending. It may hold control characters.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}
