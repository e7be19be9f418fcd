//! The disk that holds the repository and the state fills up.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use super::{ledger_kinds, leftovers};
use crate::support::processes::kill_9;
use crate::support::{Ran, Scratch, is_alive, read, skip, until};
use crate::{ENDLESS, GATE, RIGHT, scratch};

const INSIDE: &str = "PHOTOFINISH_TEST_ON_SMALL_DISK";

/// Whether this is the test's run on a small disk. Otherwise it is run so, in a mount namespace.
fn on_small_disk(test: &str) -> bool {
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let disk = tempfile::tempdir().unwrap();
    let inside = |program: &[&str]| {
        let mount = r#"mount -t tmpfs -o size=24m tmpfs "$TMPDIR" && exec "$@""#;
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", mount, "sh"]).args(program);
        command.env("TMPDIR", disk.path()).env(INSIDE, "1");
        command
    };
    if inside(&["true"]).output().is_ok_and(|output| output.status.success()) {
        let (this, name) =
            (std::env::current_exe().unwrap(), format!("crashes::full_disk::{test}"));
        let ran = Ran::of(&mut inside(&[this.to_str().unwrap(), "--exact", &name]));
        assert!(ran.code == 0 && ran.out.contains("1 passed"), "{}{}", ran.out, ran.err);
    } else {
        skip("this user cannot make a mount namespace");
    }
    false
}

/// Takes all the room, until it is dropped.
fn fill(s: &Scratch) -> File {
    let mut filler = tempfile::tempfile_in(s.path("")).unwrap();
    while filler.write_all(&[1; 4096]).is_ok() {}
    filler
}

#[test]
fn nothing_is_lost_and_the_ledger_catches_up() {
    if !on_small_disk("nothing_is_lost_and_the_ledger_catches_up") {
        return;
    }
    let s = scratch(GATE, &[ENDLESS, RIGHT]);
    s.start("endless,endless,right", &[]);
    let [first, second] = ["1a.pid", "1b.pid"].map(|name| s.until_file(name));
    s.until_state("1c", "ready");
    let worktree = s.worktree("1a");
    let filler = fill(&s);

    s.run(&["add", "Another"]).fails(1, "disk is full\nhint: free some space");
    s.run(&["pick", "1c"]).fails(1, "disk is full");
    kill_9(s.supervisor());
    assert_eq!(s.route("1b")["state"], "working");
    assert!(is_alive(&second));

    s.run(&["kill", "1"]).fails(1, "cannot save the work of 1a");
    assert!(!is_alive(&first) && !is_alive(&second));
    assert_eq!(read(&worktree.join("draft.txt")), "draft\n");
    let more = fill(&s);
    assert!(s.ok(&["status"]).contains("kept in memory"));
    assert_eq!(s.status()["tasks"][0]["state"], "closed");
    assert_eq!(s.run(&["stop"]).code, 1);

    drop((filler, more));
    s.leaves_no_process();
    let kinds = ledger_kinds(&s, 1);
    let count = |kind| kinds.iter().filter(|it| *it == kind).count();
    assert_eq!([count("closed"), count("killed")], [1, 3], "{kinds:?}");
    s.ok(&["kill", "1"]);
    assert!(!worktree.exists() && s.ok(&["diff", "1a"]).contains("+draft"));
}

#[test]
fn clean_starts_on_a_full_disk_and_makes_room() {
    if !on_small_disk("clean_starts_on_a_full_disk_and_makes_room") {
        return;
    }
    let s = scratch("[[gates]]\nname = 'loud'\nrun = 'seq 200000'", &[RIGHT]);
    s.start("right", &["--land"]);
    s.wait("1");
    s.ok(&["stop"]);
    let _filler = fill(&s);
    s.run(&["add", "Another"]).fails(1, "free some space");
    s.ok(&["clean"]);
    assert_eq!(s.ok(&["add", "Another"]), "2");
}

#[test]
fn a_landing_that_runs_out_of_room_leaves_the_checkout_as_it_was() {
    if !on_small_disk("a_landing_that_runs_out_of_room_leaves_the_checkout_as_it_was") {
        return;
    }
    let mut s = scratch(GATE, &[("a", "echo 42 > answer.txt; yes | head -c 4000000 > large.txt")]);
    let data = tempfile::tempdir_in("/tmp").unwrap();
    s.env.insert("XDG_DATA_HOME".into(), data.path().into());
    s.start("a", &[]);
    assert_eq!(s.wait("1"), 0);
    let filler = fill(&s);
    filler.set_len(filler.metadata().unwrap().len() - (1 << 20)).unwrap();
    s.run(&["pick", "1a"]).fails(1, "large.txt");
    assert_eq!([s.git(&["status", "-s"]), leftovers(&s), s.read("answer.txt")], ["", "", "41\n"]);

    drop(filler);
    until("it is ready", || (s.route("1a")["state"] == "ready").then_some(()));
    s.ok(&["pick", "1a"]);
    assert_eq!(fs::metadata(s.repo.join("large.txt")).unwrap().len(), 4_000_000);
    s.ok(&["stop"]);
}
