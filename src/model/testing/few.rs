//! A list that stays small in a task's state.

use serde::{Deserialize, Serialize};

/// A task is stored on each event and sent to every client. More would not fit a pane anyway.
const MAX_SHOWN: usize = 20;

/// The first items of a list, and its whole length.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Few<T> {
    pub shown: Vec<T>,
    pub total: usize,
}

impl<T> Few<T> {
    /// How many are not shown.
    pub fn more(&self) -> usize {
        self.total - self.shown.len()
    }
}

impl<T> Default for Few<T> {
    fn default() -> Self {
        Self { shown: Vec::new(), total: 0 }
    }
}

impl<T> FromIterator<T> for Few<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter().fuse();
        let shown: Vec<_> = items.by_ref().take(MAX_SHOWN).collect();
        Self { total: shown.len() + items.count(), shown }
    }
}
