//! Whatever is killed, filled, damaged, moved or replaced, no saved work is lost.

mod damage;
mod full_disk;
mod landing;
mod processes;
mod random;
mod upgrade;

use crate::support::{Ran, Scratch};

/// The output of a shell script that must succeed, run in the user's checkout.
#[track_caller]
fn sh(s: &Scratch, script: &str) -> String {
    Ran::of(s.command("sh").args(["-ec", script])).success()
}

/// The locks and notes that are left in the repository's own git folder.
fn leftovers(s: &Scratch) -> String {
    let notes = "-name 'photofinish-landing*' -o -name 'photofinish-index*'";
    sh(
        s,
        &format!(
            "find .git -path .git/worktrees -prune -o '(' -name '*.lock' -o {notes} ')' -print"
        ),
    )
}

/// The kinds of a task's entries, as the ledger's file has them.
fn ledger_kinds(s: &Scratch, task: u32) -> Vec<String> {
    let ledger = rusqlite::Connection::open(s.state_folder().join("ledger.sqlite")).unwrap();
    let sql = "SELECT entry ->> 'kind' FROM entries WHERE task = ? ORDER BY id";
    let mut statement = ledger.prepare(sql).unwrap();
    statement.query_map([task], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}
