//! What git says of a task's routes taken together: whether each merges, and where they agree.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Merge, RouteId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survey {
    /// Empty once the task is over, or if it has no branch to land on.
    pub merges: BTreeMap<RouteId, Merge>,
    /// The first files that any route changed, sorted by path.
    pub files: Vec<Versions>,
    /// How many more there are.
    pub unlisted: usize,
    /// How many routes changed anything.
    pub routes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Versions {
    /// As in a [`FileDiff`](super::FileDiff).
    pub path: String,
    /// The routes that changed it, grouped by the content and mode that they gave it.
    pub groups: Vec<Vec<RouteId>>,
}

impl Survey {
    pub fn all_agree(&self, file: &Versions) -> bool {
        matches!(&file.groups[..], [all] if all.len() == self.routes && self.routes > 1)
    }

    /// "all agree", "only b", or "a=c ≠ b". A route that left the file alone is not named.
    pub fn agreement(&self, file: &Versions) -> String {
        let letters = |group: &Vec<RouteId>| {
            Vec::from_iter(group.iter().map(|route| route.letter().to_string())).join("=")
        };
        match &file.groups[..] {
            _ if self.all_agree(file) => "all agree".into(),
            [only] => format!("only {}", letters(only)),
            groups => Vec::from_iter(groups.iter().map(letters)).join(" ≠ "),
        }
    }
}
