//! Reads what can still be read of a damaged ledger, without writing to it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags};
use serde::de::DeserializeOwned;

use super::{Ledger, ensure_readable, format};
use crate::model::{Entry, Task, TaskId};

#[derive(Default)]
pub struct Remains {
    pub tasks: Vec<Task>,
    pub entries: Vec<(Option<TaskId>, Entry)>,
    /// Nothing was wrong with the file.
    pub is_whole: bool,
}

impl Ledger {
    /// Fails only for a newer format, which is no damage.
    pub fn salvage(path: &Path) -> Result<Remains> {
        let Ok(db) = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY) else {
            return Ok(Remains::default());
        };
        format(&db).map_or(Ok(()), ensure_readable)?;
        let verdict = db.pragma_query_value(None, "integrity_check", |row| row.get(0));
        let ledger = Self(db);
        let mut is_whole = verdict == Ok("ok".to_owned()) && ledger.summaries().is_ok();
        // With this, SQLite reads on in a file that is shorter than its header says.
        let _ = ledger.0.pragma_update(None, "writable_schema", true);
        let tasks = ledger.rows("SELECT id, id, state FROM tasks", &mut is_whole);
        let entries = ledger.rows("SELECT id, task, entry FROM entries", &mut is_whole);
        Ok(Remains { tasks: tasks.into_iter().map(|(_, task)| task).collect(), entries, is_whole })
    }

    /// Reads from both ends, each as far as the first page that is damaged.
    fn rows<T: DeserializeOwned>(
        &self,
        select: &str,
        whole: &mut bool,
    ) -> Vec<(Option<TaskId>, T)> {
        let mut found = BTreeMap::<i64, _>::new();
        for order in ["ASC", "DESC"] {
            let mut read = || -> Result<bool> {
                let mut statement = self.0.prepare(&format!("{select} ORDER BY id {order}"))?;
                let (mut rows, mut all) = (statement.query([])?, true);
                while let Some(row) = rows.next()? {
                    let text = row.get::<_, String>(2).ok();
                    match text.and_then(|text| serde_json::from_str(&text).ok()) {
                        Some(value) => {
                            found.insert(
                                row.get(0)?,
                                (row.get::<_, Option<_>>(1)?.map(TaskId), value),
                            );
                        }
                        None => all = false,
                    }
                }
                Ok(all)
            };
            *whole &= read().unwrap_or(false);
        }
        found.into_values().collect()
    }
}
