//! Kill, restore and stop: every process ends, and no work is lost.

use std::process::Command;

use serde_json::json;

use crate::support::{Ran, Scratch, is_alive, read, until};
use crate::{ENDLESS, GATE, RIGHT, scratch};

const MESSY: &str = r#"
    if [ ! -e committed.txt ]; then
        echo one > committed.txt; git add .; git commit -qm Mine
        echo two > staged.txt; git add staged.txt
        echo three > answer.txt; echo four > untracked.txt; echo five > notes.local
    fi
    echo $$ >> $SCRATCH/starts; exec sleep 600"#;

fn files(s: &Scratch) -> String {
    let script = "git log -1 --format=%s; git status --porcelain; cat *.txt notes.local";
    Ran::of(s.command("sh").args(["-c", script]).current_dir(s.worktree("1a"))).success()
}

fn messy() -> Scratch {
    let s = scratch(GATE, &[("messy", MESSY)]);
    s.write(".gitignore", "*.local\n");
    s.commit("Ignore");
    s.start("messy", &[]);
    s.until_file("starts");
    s
}

#[test]
fn kill_saves_the_work_and_restore_starts_the_agent_again() {
    let s = messy();
    let before = files(&s);
    s.ok(&["kill", "1a"]);
    assert!(!is_alive(&s.until_file("starts")));
    let route = s.route("1a");
    let saved = s.git(&["ls-tree", "--name-only", route["snapshot"].as_str().unwrap()]);
    assert_eq!(saved, ".gitignore\nanswer.txt\ncommitted.txt\nstaged.txt\nuntracked.txt");
    assert_eq!(route["state"], "killed");

    s.ok(&["restore", "1a"]);
    until("it starts again", || (s.until_file("starts").lines().count() == 2).then_some(()));
    assert_eq!((files(&s), &s.route("1a")["round"]), (before, &json!(1)));
}

#[test]
fn a_killed_task_gives_up_its_worktrees_and_restore_brings_one_back() {
    let s = messy();
    let (before, worktree) = (files(&s), s.worktree("1a"));
    s.ok(&["kill", "1"]);
    assert!(!worktree.exists());
    assert_eq!(
        (&s.task("1")["state"], &s.route("1a")["worktree"]),
        (&json!("closed"), &json!(null))
    );
    assert_eq!(s.git(&["branch", "--format=%(refname:short)"]), "main");
    assert!(s.ok(&["diff", "1a"]).contains("+four"));

    s.ok(&["stop"]);
    s.git(&["gc", "--quiet", "--prune=now"]);
    s.ok(&["restore", "1a"]);
    assert_eq!((files(&s), &s.task("1")["state"]), (before, &json!("running")));
}

#[test]
#[cfg(target_os = "linux")]
fn kill_ends_every_descendant_and_nothing_else() {
    let hydra = r#"
        escape() { (env -i setsid sh -c "$1; echo \$\$ > $SCRATCH/$2; while :; do sleep 1; done" &) }
        escape : orphan
        escape "trap '' TERM HUP" stubborn
        exec sleep 600"#;
    let s = scratch(GATE, &[("hydra", hydra), ENDLESS]);
    s.start("hydra,endless", &[]);
    let [orphan, stubborn, sibling] =
        ["orphan", "stubborn", "1b.pid"].map(|name| s.until_file(name));
    let mut bystander =
        Command::new("sleep").arg("600").current_dir(s.worktree("1a")).spawn().unwrap();

    s.ok(&["kill", "1a"]);
    let survived =
        [&orphan, &stubborn, &sibling, &bystander.id().to_string()].map(|pid| is_alive(pid));
    bystander.kill().unwrap();
    bystander.wait().unwrap();
    assert_eq!(survived, [false, false, true, true]);
}

#[test]
fn work_that_an_agent_deletes_as_it_is_killed_is_put_back() {
    let tidy = "echo precious > work.txt; trap 'rm work.txt; exit' TERM; echo > $SCRATCH/up; while :; do sleep 1; done";
    let s = scratch(GATE, &[("tidy", tidy)]);
    s.start("tidy", &[]);
    s.until_file("up");
    s.ok(&["kill", "1a"]);
    assert!(s.ok(&["diff", "1a"]).contains("+precious"));
    assert_eq!(read(&s.worktree("1a").join("work.txt")), "precious\n");
}

#[test]
fn kill_ends_a_gate_in_progress_and_restore_checks_again() {
    let gate = "[[gates]]\nname = 'slow'\nrun = 'test -e $SCRATCH/fast || { echo $$ > $SCRATCH/$PHOTOFINISH_ROUTE; exec sleep 600; }'";
    let s = scratch(gate, &[("once", "echo >> $SCRATCH/starts; echo 42 > answer.txt")]);
    s.start("once", &[]);
    let gate = s.until_file("1a");
    assert_eq!(s.route("1a")["gates"][0]["result"], "running");
    s.ok(&["kill", "1a"]);
    assert!(!is_alive(&gate));
    assert_eq!(s.route("1a")["gates"][0]["result"], "not_run");

    crate::support::write(&s.path("fast"), "");
    s.ok(&["restore", "1a"]);
    assert_eq!((s.wait("1"), read(&s.path("starts"))), (0, "\n".into()));
}

#[test]
fn stop_saves_and_ends_everything_and_keeps_what_was_ready() {
    let s = scratch(GATE, &[RIGHT, ENDLESS]);
    s.start("right,endless", &[]);
    s.until_state("1a", "ready");
    let (agent, supervisor) = (s.until_file("1b.pid"), s.status()["supervisor"]["pid"].to_string());
    s.ok(&["stop"]);
    assert!(!is_alive(&agent) && !is_alive(&supervisor));
    assert_eq!(
        (&s.route("1a")["state"], &s.route("1b")["state"]),
        (&json!("ready"), &json!("killed"))
    );
    assert!(s.ok(&["diff", "1b"]).contains("+draft"));
}

/// Gives the order while `1a` cannot be saved, and then mends the cause.
fn unsaved_after(order: &[&str]) -> Scratch {
    let s = scratch(GATE, &[ENDLESS]);
    // Before the start, or it would not count as the user's.
    s.git(&["config", "filter.broken.clean", "false"]);
    s.git(&["config", "filter.broken.required", "true"]);
    s.start("endless", &[]);
    let (agent, draft) = (s.until_file("1a.pid"), s.worktree("1a").join("draft.txt"));
    s.write(".git/info/attributes", "draft.txt filter=broken\n");
    s.run(order).fails(1, "cannot save the work of 1a");
    assert_eq!((is_alive(&agent), read(&draft)), (false, "draft\n".into()), "{order:?}");
    s.write(".git/info/attributes", "");
    s
}

#[test]
fn a_save_that_fails_is_told_blocks_no_kill_and_can_be_tried_again() {
    for order in [&["kill", "1a"][..], &["stop"]] {
        let s = unsaved_after(order);
        s.ok(&["kill", "1a"]);
        assert_eq!(s.route("1a")["diff"]["files"], 1);
    }
    let s = unsaved_after(&["kill", "1"]);
    s.ok(&["kill", "1"]);
    assert!(s.ok(&["diff", "1a"]).contains("+draft"));
}

#[test]
fn restore_starts_an_agent_that_never_ran() {
    let s = scratch(&format!("{GATE}[worktree]\nsetup = 'test -e $SCRATCH/mended'"), &[RIGHT]);
    s.start("right", &[]);
    s.wait("1");
    s.ok(&["kill", "1a"]);
    s.run(&["restore", "1a"]).fails(1, "setup failed");
    crate::support::write(&s.path("mended"), "");
    s.ok(&["restore", "1a"]);
    assert_eq!(s.wait("1"), 0);
}
