//! The SQLite file with each task's present state, and the append-only record of what happened.

mod salvage;

use std::path::Path;

use anyhow::{Result, bail};
use rusqlite::{Connection, ErrorCode, Params, params};
use serde::de::DeserializeOwned;

use crate::model::{Entry, Problem, Task, TaskId, TaskState, TaskSummary};

/// Of the tables and of the JSON in them. A change that old files do not fit needs a migration.
const FORMAT: u32 = 1;
/// Open tasks are in memory anyway, and the system caches the file.
const CACHE_KIB: i32 = 256;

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
    -- A task's entries go only with the task, when a person has it forgotten.
    CREATE TRIGGER no_delete BEFORE DELETE ON entries
        WHEN old.task IS NULL OR old.task IN (SELECT id FROM tasks)
        BEGIN SELECT RAISE(ABORT, 'append-only'); END;
";

pub struct Ledger(pub(super) Connection);

impl Ledger {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let db = Connection::open(path)?;
            let format = format(&db)?;
            ensure_readable(format)?;
            db.pragma_update(None, "journal_mode", "WAL")?;
            db.pragma_update(None, "cache_size", -CACHE_KIB)?;
            if format == 0 {
                db.execute_batch(&format!(
                    "BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT"
                ))?;
            }
            Ok(Self(db))
        };
        open()
            .map_err(|error| explain(error, &format!("cannot open the ledger {}", path.display())))
    }

    /// Stores a task's new state together with the entries that explain it, or neither.
    pub fn store(&self, task: Option<&Task>, entries: &[Entry]) -> Result<()> {
        let store = || -> Result<()> {
            let db = self.0.unchecked_transaction()?;
            if let Some(task) = task {
                let open = matches!(task.state(), TaskState::Running | TaskState::Deciding)
                    || task.run().is_some() && !task.is_settled()
                    || task.is_in_triage();
                let summary = serde_json::to_string(&task.summary())?;
                db.prepare_cached("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?)")?
                    .execute(params![task.id.0, open, summary, serde_json::to_string(task)?])?;
            }
            entries.iter().try_for_each(|entry| self.insert(task.map(|task| task.id), entry))?;
            Ok(db.commit()?)
        };
        store().map_err(|error| explain(error, "cannot write the ledger"))
    }

    fn insert(&self, task: Option<TaskId>, entry: &Entry) -> Result<()> {
        let mut insert =
            self.0.prepare_cached("INSERT INTO entries (task, entry) VALUES (?, ?)")?;
        insert.execute(params![task.map(|task| task.0), serde_json::to_string(entry)?])?;
        Ok(())
    }

    pub fn append(&self, entries: &[(Option<TaskId>, Entry)]) -> Result<()> {
        let db = self.0.unchecked_transaction()?;
        entries.iter().try_for_each(|(task, entry)| self.insert(*task, entry))?;
        Ok(db.commit()?)
    }

    /// Deletes a task and its entries. Those that take their place keep its id from being used again.
    pub fn forget(&self, task: TaskId, entries: &[Entry]) -> Result<()> {
        let forget = || -> Result<()> {
            let db = self.0.unchecked_transaction()?;
            db.execute("DELETE FROM tasks WHERE id = ?", [task.0])?;
            db.execute("DELETE FROM entries WHERE task = ?", [task.0])?;
            entries.iter().try_for_each(|entry| self.insert(Some(task), entry))?;
            Ok(db.commit()?)
        };
        forget().map_err(|error| explain(error, "cannot write the ledger"))
    }

    /// Gives back the room of what was forgotten, and leaves none of its text in the file.
    pub fn compact(&self) -> Result<()> {
        self.0.execute_batch("VACUUM")?;
        self.checkpoint()
    }

    pub fn last_id(&self) -> Result<u32> {
        let sql = "SELECT max((SELECT coalesce(max(id), 0) FROM tasks), \
            (SELECT coalesce(max(task), 0) FROM entries))";
        let last = self.0.query_row(sql, [], |row| row.get(0));
        last.map_err(|error| explain(error.into(), "cannot read the ledger"))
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
        let parse = |row: &rusqlite::Row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?);
        let read = || self.0.prepare_cached(sql)?.query_and_then(params, parse)?.collect();
        let rows: Result<_> = read();
        rows.map_err(|error| explain(error, "cannot read the ledger"))
    }
}

fn format(db: &Connection) -> Result<u32> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

fn ensure_readable(format: u32) -> Result<()> {
    if format > FORMAT {
        let what = format!("the ledger has format {format}, and this version reads {FORMAT}");
        bail!(Problem::new(what).hint("upgrade photofinish; the file was left as it is"));
    }
    Ok(())
}

pub fn damage(what: String) -> Problem {
    Problem::new(what).hint(
        "no snapshot is affected. `photofinish repair` keeps this file, and makes a new ledger",
    )
}

/// SQLite reports a disk that is too full to grow its index as an error of I/O.
pub fn is_disk_full(error: &anyhow::Error) -> bool {
    let failure = error.downcast_ref().and_then(rusqlite::Error::sqlite_error);
    failure.is_some_and(|it| {
        it.code == ErrorCode::DiskFull
            || it.extended_code.get() == rusqlite::ffi::SQLITE_IOERR_SHMSIZE
    })
}

/// Adds what to do about it.
fn explain(error: anyhow::Error, doing: &str) -> anyhow::Error {
    // Without its source, which says the same again.
    let error = error.downcast::<rusqlite::Error>().map_or_else(|other| other, anyhow::Error::msg);
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    let is_garbled = error.is::<serde_json::Error>() || error.is::<rusqlite::types::FromSqlError>();
    if is_disk_full(&error) {
        let hint = "free some space on its disk, perhaps with `photofinish clean`";
        error.context(Problem::new(doing).hint(hint))
    } else if is_garbled
        || matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
    {
        error.context(damage(format!("{doing}, which is damaged")))
    } else {
        error.context(doing.to_owned())
    }
}
