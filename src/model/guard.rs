//! Guards: objections to a change that are code, and never a model's opinion.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuardRules {
    /// Patterns, as in `.gitignore`, of the paths that no route may change unseen.
    pub protected: Vec<String>,
    pub max_file_bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inspection {
    /// The first few of each guard.
    pub breaches: Vec<Breach>,
    /// The first few new files that the agent did not add to git. They land with the rest.
    pub untracked: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breach {
    pub guard: Guard,
    pub path: String,
    pub line: Option<usize>,
    /// Never the secret itself.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    Secret,
    Protected,
    Scope,
    Conflict,
    Huge,
    Symlink,
}

impl Breach {
    pub fn sentence(&self) -> String {
        let line = self.line.map_or_default(|line| format!(":{line}"));
        format!("{}{line} {}", self.path, self.detail)
    }
}

impl Inspection {
    /// One for each guard that objects.
    pub fn reasons(&self) -> impl Iterator<Item = String> {
        self.breaches.chunk_by(|a, b| a.guard == b.guard).map(|breaches| {
            let more = if breaches.len() > 1 { ", and there are more" } else { "" };
            format!("{}{more}", breaches[0].sentence())
        })
    }
}
