//! The SQLite file with each task's present state, and the append-only record of what happened.

use std::path::Path;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, Params, params};
use serde::de::DeserializeOwned;

use crate::model::{Entry, Problem, Task, TaskId, TaskState, TaskSummary};

/// Of the tables and of the JSON in them. A change that old files do not fit needs a migration.
const FORMAT: u32 = 1;

const SCHEMA: &str = "
    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY,
        -- Whether it may have jobs, and so is read when the supervisor starts.
        open INTEGER NOT NULL,
        summary TEXT NOT NULL,
        state TEXT NOT NULL
    );
    CREATE INDEX open_tasks ON tasks (id) WHERE open;
    CREATE TABLE entries (id INTEGER PRIMARY KEY, task INTEGER, entry TEXT NOT NULL);
    CREATE INDEX entries_of_task ON entries (task);
    CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'append-only'); END;
    CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'append-only'); END;
";

pub struct Ledger(pub(super) Connection);

impl Ledger {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let db = Connection::open(path)?;
            let format: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
            if format > FORMAT {
                bail!(
                    Problem::new(format!(
                        "it has format {format}, and this version reads {FORMAT}"
                    ))
                    .hint("upgrade photofinish; the file was left as it is")
                );
            }
            db.pragma_update(None, "journal_mode", "WAL")?;
            if format == 0 {
                db.execute_batch(&format!(
                    "BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT"
                ))?;
            }
            Ok(Self(db))
        };
        open().with_context(|| format!("cannot open the ledger {}", path.display()))
    }

    /// Stores a task's new state together with the entries that explain it, or neither.
    pub fn store(&self, task: Option<&Task>, entries: &[Entry]) -> Result<()> {
        let store = || -> Result<()> {
            let db = self.0.unchecked_transaction()?;
            if let Some(task) = task {
                let open = matches!(task.state(), TaskState::Running | TaskState::Deciding)
                    || task.run().is_some() && !task.is_settled();
                let summary = serde_json::to_string(&task.summary())?;
                db.prepare_cached("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?)")?
                    .execute(params![task.id.0, open, summary, serde_json::to_string(task)?])?;
            }
            for entry in entries {
                db.prepare_cached("INSERT INTO entries (task, entry) VALUES (?, ?)")?
                    .execute(params![task.map(|task| task.id.0), serde_json::to_string(entry)?])?;
            }
            Ok(db.commit()?)
        };
        store().context("cannot write the ledger")
    }

    pub fn last_id(&self) -> Result<u32> {
        Ok(self.0.query_row("SELECT coalesce(max(id), 0) FROM tasks", [], |row| row.get(0))?)
    }

    pub fn task(&self, id: TaskId) -> Result<Option<Task>> {
        Ok(self.select("SELECT state FROM tasks WHERE id = ?", [id.0])?.pop())
    }

    pub fn tasks(&self) -> Result<Vec<Task>> {
        self.select("SELECT state FROM tasks ORDER BY id", [])
    }

    pub fn open_tasks(&self) -> Result<Vec<Task>> {
        self.select("SELECT state FROM tasks WHERE open", [])
    }

    pub fn summaries(&self) -> Result<Vec<TaskSummary>> {
        self.select("SELECT summary FROM tasks ORDER BY id", [])
    }

    pub fn entries(&self, task: impl Into<Option<TaskId>>, skip: usize) -> Result<Vec<Entry>> {
        let task = task.into().map(|task| task.0);
        let sql = format!(
            "SELECT json_set(entry, '$.task', task) FROM entries {} ORDER BY id LIMIT -1 OFFSET ?2",
            if task.is_some() { "WHERE task = ?1" } else { "" }
        );
        self.select(&sql, params![task, i64::try_from(skip)?])
    }

    /// Folds the write-ahead log into the file, so that the file alone is a whole copy.
    pub fn checkpoint(&self) -> Result<()> {
        Ok(self.0.pragma_update(None, "wal_checkpoint", "TRUNCATE")?)
    }

    fn select<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        let mut statement = self.0.prepare_cached(sql)?;
        let parse = |row: &rusqlite::Row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?);
        let rows: Result<_> = statement.query_and_then(params, parse)?.collect();
        rows.context("cannot read the ledger")
    }
}
