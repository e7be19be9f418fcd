//! `clean` frees what finished tasks no longer need, and nothing else.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, is_alive, read, write};
use crate::{ENDLESS, GATE, RIGHT, scratch};

fn clean(s: &Scratch, args: &[&str]) -> Value {
    s.json(&[&["clean"], args].concat())
}

fn listing(s: &Scratch) -> String {
    let script =
        "find proving spares records terminals vault worktrees -type f -exec cksum {} + | sort";
    Ran::of(s.command("sh").args(["-c", script]).current_dir(s.state_folder())).success()
}

#[test]
fn it_frees_finished_tasks_and_leaves_open_ones_and_all_saved_work() {
    let secretive = ("secretive", "echo 42 > answer.txt; echo key > notes.local; echo said");
    let s = scratch(GATE, &[secretive, RIGHT, ENDLESS]);
    s.write(".gitignore", "*.local\n");
    s.commit("Ignore");
    s.start("secretive,right,right", &[]);
    s.wait("1");
    s.ok(&["pick", "1b", "--branch", "winner"]);
    s.ok(&["restore", "1a"]);
    let leftover = s.worktree("1a");
    write(&leftover.join("late.txt"), "unsaved\n");
    s.start("right,endless", &[]);
    let log = s.until_state("2a", "ready")["gates"][0]["log"].as_str().unwrap().to_owned();
    let agent = s.until_file("2b.pid");
    s.run(&["clean", "2"]).fails(1, "task 2 is still open");
    s.run(&["clean", "9"]).fails(2, "there is no task 9");

    let before = listing(&s);
    let planned = clean(&s, &["--dry-run"]);
    assert_eq!(listing(&s), before);
    let done = clean(&s, &[]);
    assert_eq!(done["tasks"], planned["tasks"]);
    let freed = |task: usize, part: &str| done["tasks"][task][part]["freed"] != 0;
    let parts = ["worktrees", "records", "saved"];
    assert_eq!(
        [0, 1].map(|task| parts.map(|it| freed(task, it))),
        [[true, true, false], [false; 3]]
    );
    assert!(done["checkouts"]["freed"] != 0 && done["tasks"][1]["worktrees"]["used"] != 0);
    let left = listing(&s);
    assert!(!left.contains("proving/") && !left.contains("records/1a") && !leftover.exists());
    assert!(["/ready", "/bases/"].iter().all(|it| before.contains(it) && !left.contains(it)));
    assert_eq!(s.git(&["worktree", "list"]).lines().count(), 3);
    // Task 2 shows the results that task 1 took on their base.
    assert!(left.contains("records/1-base/") && read(log.as_ref()).contains("is 42"));
    assert!(is_alive(&agent) && clean(&s, &[])["total"]["freed"] == 0);

    s.ok(&["restore", "1a"]);
    let files = ["late.txt", "notes.local"].map(|name| read(&leftover.join(name)));
    assert_eq!(files, ["unsaved\n", "key\n"]);
    s.ok(&["report", "1"]);
    s.ok(&["pick", "2a"]);
}

#[test]
fn a_cleaned_task_that_is_opened_again_is_checked_again() {
    let s = scratch(GATE, &[RIGHT]);
    s.start("right", &[]);
    s.wait("1");
    s.ok(&["kill", "1"]);
    assert!(s.ok(&["clean", "1"]).contains("snapshots and the ledger stay"));
    s.ok(&["restore", "1a"]);
    assert_eq!(s.wait("1"), 0);
    assert!(read(s.route("1a")["gates"][0]["log"].as_str().unwrap().as_ref()).contains("is 42"));
}

#[test]
fn a_worktree_that_cannot_be_saved_is_kept_and_its_task_is_not_forgotten() {
    let s = scratch(GATE, &[ENDLESS]);
    s.start("endless", &[]);
    s.until_file("1a.pid");
    s.ok(&["kill", "1"]);
    let stranger = s.state_folder().join("worktrees/1a/mine.txt");
    write(&stranger, "mine\n");
    s.run(&["clean", "--forget"]).fails(1, "is no worktree of this repository");
    assert_eq!((read(&stranger), &s.task("1")["state"]), ("mine\n".into(), &json!("closed")));
}

#[test]
fn forgetting_deletes_snapshots_and_lines_and_frees_no_id() {
    let s = scratch(GATE, &[RIGHT]);
    assert_eq!(clean(&s, &[])["total"], json!({"used": 0, "freed": 0}));
    s.ok(&["add", "Stays"]);
    s.ok(&["run", "A confidential plan", "--agents", "right", "--land"]);
    let refs = || s.git(&["for-each-ref", "refs/photofinish"]);
    assert_eq!(clean(&s, &["--forget", "--dry-run"])["tasks"][1]["forgotten"], true);
    s.ok(&["clean"]);
    assert!(refs().contains("2a/snapshot") && s.task("2")["state"] == "landed");

    assert!(s.ok(&["clean", "--forget"]).ends_with("forgot 1 task, snapshots and all"));
    s.run(&["status", "2"]).fails(2, "there is no task 2");
    let found = Ran::of(s.command("grep").args(["-rl", "confidential"]).arg(s.state_folder()));
    assert_eq!([refs(), found.out, s.read("answer.txt")], ["", "", "42\n"]);
    assert_eq!((&s.task("1")["state"], &*s.ok(&["add", "Next"])), (&json!("inbox"), "3"));
}
