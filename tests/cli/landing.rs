//! Pick: one commit on the target, or a refusal that changes nothing.

use serde_json::json;

use crate::support::{Scratch, is_alive, read};
use crate::{ENDLESS, GATE, RIGHT, WRONG, scratch};

/// With `1a` ready.
fn ready(settings: &str) -> Scratch {
    let s = scratch(settings, &[RIGHT]);
    s.start("right", &[]);
    assert_eq!(s.wait("1"), 0);
    s
}

#[track_caller]
fn refused(s: &Scratch, cause: &str) {
    let state =
        || [s.git(&["rev-parse", "main"]), s.git(&["status", "--porcelain"]), s.git(&["diff"])];
    let before = state();
    s.run(&["pick", "1a"]).fails(1, cause);
    assert_eq!((state(), &s.route("1a")["state"]), (before, &json!("ready")));
}

#[test]
fn pick_lands_one_squashed_commit_and_archives_the_others() {
    let busy = "echo a > a.txt; git add .; git commit -qm A; echo 42 > answer.txt; git commit -qam B; echo c > c.txt";
    let s = scratch(GATE, &[("busy", busy), ENDLESS]);
    s.start("busy,endless", &[]);
    s.until_state("1a", "ready");
    let (rival, worktree) = (s.until_file("1b.pid"), s.worktree("1b"));
    s.write("mine.txt", "unrelated\n");

    s.ok(&["pick", "1a"]);
    assert_eq!(s.git(&["log", "--format=%s by %an"]), "Make the answer 42 by Test\nStart by Test");
    assert_eq!(s.git(&["show", "--name-only", "--format="]), "a.txt\nanswer.txt\nc.txt");
    assert_eq!(
        (s.read("answer.txt"), s.git(&["status", "--porcelain"])),
        ("42\n".into(), "?? mine.txt".into())
    );
    let task = s.task("1");
    let states = [&task["state"], &task["routes"][0]["state"], &task["routes"][1]["state"]];
    assert_eq!(states, ["landed", "landed", "archived"]);
    assert!(!is_alive(&rival) && !worktree.exists());
    assert_eq!(s.wait("1"), 0);
    s.run(&["pick", "1b"]).fails(1, "1a has landed");

    s.ok(&["restore", "1b"]);
    assert_eq!(
        (read(&worktree.join("draft.txt")), &s.route("1b")["state"]),
        ("draft\n".into(), &json!("archived"))
    );
}

#[test]
fn land_picks_the_leader_unasked() {
    let s = scratch(GATE, &[RIGHT]);
    s.ok(&["run", "Go", "--agents", "right", "--land"]);
    assert_eq!(s.read("answer.txt"), "42\n");
}

#[test]
fn overlapping_edits_are_refused_by_name_and_a_new_branch_takes_the_winner() {
    let s = ready(GATE);
    s.write("answer.txt", "mine\n");
    refused(&s, "answer.txt");
    s.ok(&["pick", "1a", "--branch", "winner"]);
    assert_eq!(
        (s.git(&["show", "winner:answer.txt"]), s.read("answer.txt")),
        ("42".into(), "mine\n".into())
    );
}

#[test]
fn a_target_that_moved_is_merged_and_checked_again() {
    let s = ready("[[gates]]\nname = 'both'\nrun = '! { grep -q 42 answer.txt && cat veto.txt; }'");
    s.write("veto.txt", "42 is vetoed\n");
    s.commit("Veto");
    refused(&s, "42 is vetoed");

    s.git(&["mv", "veto.txt", "other.txt"]);
    s.commit("Relent");
    s.ok(&["pick", "1a"]);
    assert_eq!(s.git(&["log", "--format=%s"]), "Make the answer 42\nRelent\nVeto\nStart");
    assert_eq!(s.git(&["show", "--name-only", "--format="]), "answer.txt");
}

#[test]
fn a_conflict_is_refused() {
    let s = ready(GATE);
    s.write("answer.txt", "43\n");
    s.commit("Disagree");
    refused(&s, "conflicts with newer commits in answer.txt");
}

#[test]
fn the_commit_obeys_hooks_in_a_terminal_and_what_they_change_is_checked() {
    let s = ready(GATE);
    s.hook("pre-commit", "echo 'not today' > /dev/tty; exit 1");
    refused(&s, "not today");
    s.hook("pre-commit", "echo 0 > answer.txt; git add answer.txt");
    refused(&s, "gate test fails on 1a as a commit hook changed it");
    s.hook("pre-commit", "echo stamped > stamp.txt; git add stamp.txt");
    s.ok(&["pick", "1a"]);
    assert_eq!(s.read("stamp.txt"), "stamped\n");
}

#[test]
#[cfg(debug_assertions)]
fn a_hook_that_never_ends_is_ended_at_the_time_limit() {
    use crate::support::{until, write};

    let mut s = scratch(GATE, &[RIGHT]);
    s.env.insert("PHOTOFINISH_TRIP".into(), s.path("trip").into());
    assert_eq!(s.wait(&s.start("right", &[])), 0);
    write(&s.path("trip"), "commit");
    s.hook("pre-commit", "echo $$ > $SCRATCH/pid; mv $SCRATCH/pid $SCRATCH/hook; exec sleep 120");
    // On a busy machine, the shortened limit can pass before the hook has begun.
    until("the hook has run", || {
        refused(&s, "git commit did not finish in 10 minutes");
        s.path("hook").exists().then_some(())
    });
    assert!(!is_alive(&s.until_file("hook")));

    write(&s.path("trip"), "");
    s.hook("pre-commit", "true");
    s.ok(&["pick", "1a"]);
    assert_eq!(s.read("answer.txt"), "42\n");
}

#[test]
fn a_failed_route_lands_only_with_a_reason() {
    let s = scratch(&format!("{GATE}[loop]\nrounds = 1\nescalate = []"), &[WRONG]);
    s.start("wrong", &[]);
    s.wait("1");
    s.run(&["pick", "1a"]).fails(1, "--override");
    s.run(&["pick", "1a", "--override", " "]).fails(1, "--override");
    s.ok(&["pick", "1a", "--override", "the test is wrong"]);
    assert_eq!(s.read("answer.txt"), "wrong1\n");
    let ledger = rusqlite::Connection::open(s.state_folder().join("ledger.sqlite")).unwrap();
    let sql = "SELECT entry ->> 'by' FROM entries WHERE entry LIKE '%the test is wrong%'";
    assert_eq!(ledger.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap(), "person");
}

#[test]
fn a_task_from_a_detached_head_needs_a_branch() {
    let s = scratch(GATE, &[RIGHT]);
    s.git(&["checkout", "--quiet", "--detach"]);
    s.start("right", &[]);
    s.wait("1");
    refused(&s, "--branch");
}

#[test]
fn the_winner_goes_to_the_branch_that_the_task_started_from() {
    let s = ready(GATE);
    s.git(&["checkout", "--quiet", "-b", "elsewhere"]);
    s.ok(&["pick", "1a"]);
    assert_eq!(
        (s.git(&["show", "main:answer.txt"]), s.read("answer.txt")),
        ("42".into(), "41\n".into())
    );
}

#[test]
fn land_does_not_outlast_the_run_that_it_was_said_of() {
    let s = scratch(&format!("{GATE}[loop]\nrounds = 1\nescalate = []"), &[RIGHT, WRONG, ENDLESS]);
    s.start("right,endless", &["--land"]);
    s.until_state("1a", "ready");
    s.ok(&["kill", "1"]);
    s.ok(&["restore", "1a"]);
    assert_eq!(s.wait("1"), 0);

    s.start("wrong", &["--land"]);
    assert_eq!(s.wait("2"), 1);
    crate::support::write(&s.worktree("2a").join("answer.txt"), "42\n");
    assert_eq!(s.wait("2"), 0, "an edit is seen by the very next command");
    assert_eq!(s.read("answer.txt"), "41\n");
}

#[test]
fn pick_sees_its_landing_through_a_crash_of_the_supervisor() {
    let s = ready(GATE);
    s.hook("pre-commit", "echo > $SCRATCH/hooked; until [ -e $SCRATCH/go ]; do sleep 0.05; done");
    std::thread::scope(|scope| {
        let pick = scope.spawn(|| s.ok(&["pick", "1a"]));
        s.until_file("hooked");
        let supervisor = s.status()["supervisor"]["pid"].to_string();
        crate::support::Ran::of(s.command("kill").args(["-9", &supervisor])).success();
        crate::support::write(&s.path("go"), "");
        assert!(pick.join().unwrap().starts_with("1a landed on main"));
    });
    assert_eq!(s.git(&["log", "--format=%s"]), "Make the answer 42\nStart");
}

#[test]
fn a_route_whose_change_the_target_already_has_is_not_ready() {
    let s = scratch(GATE, &[("a", "echo 42 > answer.txt; git commit -qam Mine")]);
    s.start("a", &[]);
    assert_eq!(s.wait("1"), 0);
    s.git(&["merge", "--quiet", "--ff-only", "photofinish/1a"]);
    assert_eq!((s.wait("1"), &s.route("1a")["reason"]), (1, &json!("no changes")));
}
