//! Screens and diffs as they travel: only the rows and files that the client does not have yet.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::screen::{Row, Screen};
use crate::model::{Diff, FileDiff};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    /// Without its rows.
    screen: Screen,
    rows: Vec<Part<Row>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiffFrame {
    /// Without its files.
    diff: Diff,
    files: Vec<Part<FileDiff>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Part<T> {
    /// The part at this index of the previous screen or diff.
    Kept(usize),
    New(Arc<T>),
}

impl<T> Part<T> {
    fn of(part: &Arc<T>, index: Option<usize>) -> Self {
        index.map_or_else(|| Self::New(Arc::clone(part)), Self::Kept)
    }

    fn after(self, previous: &[Arc<T>]) -> Option<Arc<T>> {
        match self {
            Self::Kept(index) => previous.get(index).cloned(),
            Self::New(part) => Some(part),
        }
    }
}

impl Frame {
    pub fn between(previous: &Screen, next: &Screen) -> Self {
        let row = |row| Part::of(row, previous.rows.iter().position(|old| Arc::ptr_eq(old, row)));
        Self {
            screen: Screen { rows: Vec::new(), ..*next },
            rows: next.rows.iter().map(row).collect(),
        }
    }

    pub fn after(self, previous: &Screen) -> Screen {
        let rows = self.rows.into_iter().map(|row| row.after(&previous.rows).unwrap_or_default());
        Screen { rows: rows.collect(), ..self.screen }
    }
}

impl DiffFrame {
    pub fn between(previous: &Diff, next: &Diff) -> Self {
        let places: HashMap<_, _> = previous.files.iter().map(Arc::as_ptr).zip(0..).collect();
        let file = |file| Part::of(file, places.get(&Arc::as_ptr(file)).copied());
        Self {
            diff: Diff { files: Vec::new(), stat: next.stat, notice: next.notice.clone() },
            files: next.files.iter().map(file).collect(),
        }
    }

    pub fn after(self, previous: &Diff) -> Diff {
        let files = self.files.into_iter().filter_map(|file| file.after(&previous.files));
        Diff { files: files.collect(), ..self.diff }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Body, Change};

    #[test]
    fn only_the_files_that_changed_travel() {
        let file = |path: &str| {
            let body = Body::Note(path.repeat(1000));
            Arc::new(FileDiff {
                path: path.into(),
                change: Change::Added,
                added: 0,
                removed: 0,
                body,
            })
        };
        let [a, b, c] = ["a", "b", "c"].map(file);
        let old = Diff { files: vec![b, c.clone()], ..Diff::default() };
        let new = Diff { files: vec![a, c], notice: Some("late".into()), ..Diff::default() };
        let bytes = postcard::to_vec(&DiffFrame::between(&old, &new)).unwrap();
        assert!(bytes.len() < 1100);
        assert_eq!(postcard::from_bytes::<DiffFrame>(&bytes).unwrap().after(&old), new);
    }
}
