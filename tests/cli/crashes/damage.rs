//! A ledger that is damaged, and a worktree that is deleted by hand.

use std::fs;
use std::path::Path;

use super::{ledger_kinds, sh};
use crate::support::{Scratch, is_alive, read, until};
use crate::{ENDLESS, GATE, RIGHT, scratch};

/// Task 1 is closed, with a draft in its snapshot, and task 2 is ready.
fn stopped() -> Scratch {
    let s = scratch(GATE, &[ENDLESS, RIGHT]);
    s.start("endless", &[]);
    s.until_file("1a.pid");
    s.ok(&["kill", "1"]);
    s.start("right", &[]);
    s.wait("2");
    s.run(&["repair"]).fails(1, "`photofinish stop` first");
    s.ok(&["stop"]);
    s
}

fn kept_file(said: &str) -> Vec<u8> {
    fs::read(said.split_once("is kept as ").unwrap().1).unwrap()
}

#[test]
fn a_damaged_ledger_is_kept_and_its_tasks_come_back() {
    let s = stopped();
    let path = s.state_folder().join("ledger.sqlite");
    assert!(s.ok(&["repair"]).contains("nothing was changed"));
    let (sound, status) = (fs::read(&path).unwrap(), s.status()["tasks"].clone());
    let garbled = |from: usize| [&sound[..from], &vec![0xA5; sound.len() - from]].concat();
    for damaged in [garbled(0), garbled(4096), sound[..sound.len() / 2].to_vec()] {
        s.ok(&["stop"]);
        fs::write(&path, &damaged).unwrap();
        s.run(&["status"]).fails(1, "which is damaged");
        s.run(&["add", "More"]).fails(1, "hint: no snapshot is affected. `photofinish repair`");
        s.leaves_no_process();
        assert_eq!(kept_file(&s.ok(&["repair"])), damaged);
        assert_eq!(s.status()["tasks"], status);
    }
    s.ok(&["stop"]);
    fs::write(&path, "").unwrap();
    s.run(&["status"]).fails(1, "has lost its tasks");
    s.leaves_no_process();
    assert!(s.ok(&["repair"]).contains("task 1 came from its backup"));

    s.ok(&["restore", "1a"]);
    assert!(s.ok(&["diff", "1a"]).contains("+draft"));
    s.ok(&["pick", "2a"]);
    assert_eq!((s.read("answer.txt"), s.ok(&["add", "More"])), ("42\n".into(), "3".into()));
}

#[test]
fn repair_keeps_the_lines_that_can_be_read_and_names_a_snapshot_with_no_task() {
    let s = stopped();
    let before = ledger_kinds(&s, 2);
    let ledger = rusqlite::Connection::open(s.state_folder().join("ledger.sqlite")).unwrap();
    ledger.execute("UPDATE tasks SET state = '{\"id\"' WHERE id = 1", []).unwrap();
    drop(ledger);
    fs::remove_file(s.state_folder().join("backups/1.json")).unwrap();
    s.run(&["restore", "1a"]).fails(1, "photofinish repair");
    s.ok(&["stop"]);

    let said = s.ok(&["repair"]);
    sh(&s, said.split('`').nth(1).unwrap());
    assert_eq!(s.git(&["show", "1a:draft.txt"]), "draft");
    assert_eq!(ledger_kinds(&s, 2), [before, vec!["repaired".into()]].concat());
}

#[test]
fn a_worktree_that_is_deleted_bit_by_bit_comes_back_whole() {
    let s = scratch(GATE, &[("two", "echo 42 > answer.txt; echo new > new.txt"), ENDLESS]);
    s.start("two,endless", &[]);
    let whole = s.until_state("1a", "ready")["snapshot"].clone();
    let worktree = s.worktree("1a");
    fs::remove_file(worktree.join("new.txt")).unwrap();
    until("the rest is saved", || (s.route("1a")["snapshot"] != whole).then_some(()));
    fs::remove_dir_all(&worktree).unwrap();

    let route = s.until_state("1a", "killed");
    assert!(route["reason"].as_str().unwrap().contains("worktree was deleted"), "{route}");
    s.ok(&["restore", "1a"]);
    assert_eq!(s.until_state("1a", "ready")["snapshot"], whole);
    assert_eq!(read(&worktree.join("new.txt")), "new\n");
}

#[test]
fn a_worktree_may_be_deleted_under_its_agent_or_while_nothing_runs() {
    let committer = "git commit -qm Mine --allow-empty; echo $$ > $SCRATCH/pid; exec sleep 600";
    let s = scratch(GATE, &[("committer", committer), RIGHT]);
    s.start("committer,right", &[]);
    let agent = s.until_file("pid");
    s.until_state("1b", "ready");
    let [working, resting] = ["1a", "1b"].map(|route| s.worktree(route));
    fs::remove_dir_all(&working).unwrap();
    s.until_state("1a", "killed");
    assert!(!is_alive(&agent));

    s.ok(&["stop"]);
    s.git(&["worktree", "remove", "--force", resting.to_str().unwrap()]);
    s.until_state("1b", "killed");
    assert_eq!(s.ok(&["status"]).matches("its worktree was deleted").count(), 2);
    s.ok(&["restore", "1b"]);
    assert_eq!(read(&resting.join("answer.txt")), "42\n");
    s.ok(&["restore", "1a"]);
    let log = |folder: &Path| s.git(&["-C", folder.to_str().unwrap(), "log", "--format=%s"]);
    assert!(log(&working).ends_with("Mine\nStart"));
}
