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
    s.entries(&task.to_string()).iter().map(|it| it["kind"].as_str().unwrap().into()).collect()
}
