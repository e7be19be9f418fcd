//! What the supervisor measured on one tree, and what critics said of it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Measures, Report, TreeId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub tree: TreeId,
    pub measures: Measures,
    /// In the order of the lane's critics.
    pub reviews: Vec<Review>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    /// The critic's report, or why it is unreadable.
    pub report: Result<Report, String>,
    /// All that the critic printed.
    pub log: PathBuf,
    /// 1, or 2 when the first answer was unreadable.
    pub asked: u8,
}
