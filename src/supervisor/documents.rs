//! Keeps what `status --json` prints of each task that has no jobs, since decoding a thousand tasks
//! and printing them anew takes twenty times as long as starting the command.

use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use rusqlite::params;

use super::ledger::Ledger;
use crate::model::TaskId;
use crate::protocol::{Reply, Status, document};

/// About what a socket holds. Megabytes in one message would cost more in fresh memory than in all
/// else, and hold up terminals.
const PAGE_BYTES: usize = 190 << 10;

/// A row for every task. The triggers empty it with each change, whichever version makes that.
const SCHEMA: &str = "
    CREATE TABLE documents (task INTEGER PRIMARY KEY, build TEXT, json TEXT);
    INSERT INTO documents (task) SELECT id FROM tasks;
    CREATE TRIGGER task_stored AFTER INSERT ON tasks BEGIN
        DELETE FROM documents WHERE task = new.id; INSERT INTO documents (task) VALUES (new.id);
    END;
    CREATE TRIGGER task_updated AFTER UPDATE ON tasks BEGIN
        UPDATE documents SET build = NULL, json = NULL WHERE task = new.id;
    END;
    CREATE TRIGGER task_deleted AFTER DELETE ON tasks BEGIN
        DELETE FROM documents WHERE task = old.id;
    END;
";

/// Another build may print other fields.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(std::fs::metadata);
    let file = program.map_or_default(|it| (it.len(), it.mtime()));
    format!("{} {file:?}", env!("CARGO_PKG_VERSION"))
});

impl Ledger {
    /// A page of the document of all tasks: the first, or the one that follows a task. Those in
    /// `current` are taken from there, as they may be newer.
    pub fn document(&self, mut current: Status, after: Option<TaskId>) -> Result<Reply> {
        let tasks = std::mem::take(&mut current.tasks);
        let frame = document::whole(&current).to_string();
        let (head, tail) = frame.split_once(r#""tasks":["#).context("the document has no tasks")?;
        let mut text = if after.is_none() { format!(r#"{head}"tasks":["#) } else { String::new() };
        text.reserve(2 * PAGE_BYTES);
        let mut more_after = None;

        let db = self.0.unchecked_transaction()?;
        if after.is_none() && !db.table_exists(None, "documents")? {
            db.execute_batch(SCHEMA)?;
        }
        let mut printed = Vec::new();
        {
            let sql = "SELECT task, CASE build WHEN ? THEN json END FROM documents
                WHERE task > ? ORDER BY task";
            let mut statement = db.prepare_cached(sql)?;
            let mut rows = statement.query(params![*BUILD, after.map_or(0, |task| task.0)])?;
            while more_after.is_none()
                && let Some(row) = rows.next()?
            {
                let id = TaskId(row.get(0)?);
                text.push_str(if text.ends_with('[') { "" } else { "," });
                if let Some(task) = tasks.iter().find(|task| task.id == id) {
                    text.push_str(&document::task(&current, task).to_string());
                } else if let Some(json) = row.get_ref(1)?.as_str_or_null()? {
                    text.push_str(json);
                } else {
                    let task = self.task(id)?.context("a task has gone from the ledger")?;
                    let json = document::task(&current, &task).to_string();
                    text.push_str(&json);
                    printed.push((id, json));
                }
                more_after = (text.len() > PAGE_BYTES).then_some(id);
            }
        }
        let keep = || {
            let sql = "UPDATE documents SET build = ?, json = ? WHERE task = ?";
            for (id, json) in printed {
                db.prepare_cached(sql)?.execute(params![*BUILD, json, id.0])?;
            }
            db.commit()
        };
        // On a full disk, the next command prints them anew.
        let _ = keep();
        Ok(match more_after {
            Some(last) => Reply::Page(text, last),
            None => Reply::Text(text + tail),
        })
    }
}
