//! What the supervisor measured on one tree, and what critics said of it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Inspection, Measures, Report, TreeId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub tree: TreeId,
    pub measures: Measures,
    /// What the guards found, once they have looked.
    pub inspection: Option<Inspection>,
    /// In the order of the lane's critics.
    pub reviews: Vec<Review>,
}

impl Evidence {
    pub fn of(tree: TreeId) -> Self {
        Self { tree, measures: Measures::default(), inspection: None, reviews: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    /// The critic's report, or why it is unreadable.
    pub report: Result<Report, String>,
    /// All that the critic printed.
    pub log: PathBuf,
    /// 1, or 2 when the first answer was unreadable.
    pub asked: u8,
    /// The critic could not work, so its fallback answered.
    pub by_fallback: bool,
}

impl Review {
    /// The critic's decision, or `unreadable`.
    pub fn word(&self) -> String {
        self.report.as_ref().map_or("unreadable".into(), |report| report.decision.to_string())
    }

    /// The reason for either.
    pub fn why(&self) -> &str {
        self.report.as_ref().map_or_else(|why| why, |report| &report.why)
    }
}
