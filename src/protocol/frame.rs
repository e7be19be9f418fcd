//! A screen as it travels: only the rows that the client does not have yet.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::screen::{Row, Screen};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    /// Without its rows.
    screen: Screen,
    rows: Vec<FrameRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum FrameRow {
    /// The row at this index of the previous screen.
    Kept(usize),
    New(Arc<Row>),
}

impl Frame {
    pub fn between(previous: &Screen, next: &Screen) -> Self {
        let row = |row: &Arc<Row>| match previous.rows.iter().position(|old| Arc::ptr_eq(old, row))
        {
            Some(index) => FrameRow::Kept(index),
            None => FrameRow::New(Arc::clone(row)),
        };
        Self {
            screen: Screen { rows: Vec::new(), ..*next },
            rows: next.rows.iter().map(row).collect(),
        }
    }

    pub fn after(self, previous: &Screen) -> Screen {
        let row = |row| match row {
            FrameRow::Kept(index) => previous.rows.get(index).cloned().unwrap_or_default(),
            FrameRow::New(row) => row,
        };
        Screen { rows: self.rows.into_iter().map(row).collect(), ..self.screen }
    }
}
