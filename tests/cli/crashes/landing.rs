//! A landing is killed inside git, at one system call after another, while it changes the checkout.

use std::fs;

use super::{ledger_kinds, leftovers, sh};
use crate::support::{Scratch, have, write_program};
use crate::{GATE, scratch};

const WORK: &str = "echo 42 > answer.txt; rm old/gone; chmod +x old/kept; ln -s answer.txt link
    mkdir new; seq 30000 > new/large; echo last > z.txt";
const USERS_WORK: &str = "M  mine/staged\n M mine/unstaged\n?? mine/untracked";

/// `strace` kills the first merge as it makes the `nth` of these `calls`. This script then stays,
/// so that the supervisor learns nothing before it is killed too.
fn trap(s: &Scratch, calls: &str, nth: usize) {
    let (git, strace) = (which::which("git").unwrap(), which::which("strace").unwrap());
    let (git, strace) = (git.display(), strace.display());
    let script = format!(
        r#"case " $* " in *" merge --ff-only "*) [ ! -e $SCRATCH/merged ];; *) false;; esac || exec {git} "$@"
        {strace} -o /dev/null -e inject={calls}:signal=KILL:when={nth} {git} "$@"
        echo $? > $SCRATCH/merged; exec sleep 600"#
    );
    fs::remove_file(s.path("bin/git")).unwrap();
    write_program(&s.path("bin/git"), &script);
}

/// With everything dead in the middle of the landing, and whether git was cut short.
fn crashed(calls: &str, nth: usize) -> (Scratch, bool) {
    let s = scratch(GATE, &[("a", WORK)]);
    sh(
        &s,
        "mkdir old mine; touch old/gone old/kept mine/staged mine/unstaged; git add .; git commit -qm More
         echo 1 > mine/staged; git add mine; echo 2 > mine/unstaged; echo 3 > mine/untracked",
    );
    trap(&s, calls, nth);
    s.start("a", &["--land"]);
    let was_cut = s.until_file("merged") != "0";
    s.kill_everything();
    s.leaves_no_process();
    (s, was_cut)
}

fn is_finished_after_a_kill_at(calls: &str, nth: usize) -> bool {
    let (s, was_cut) = crashed(calls, nth);
    assert_eq!(s.wait("1"), 0);
    let task = s.task("1");
    assert_eq!(task["landed"]["commit"], s.git(&["rev-parse", "main"]), "{calls} {nth}: {task:#}");
    assert_eq!(s.git(&["log", "--format=%s"]), "Make the answer 42\nMore\nStart");
    assert_eq!(s.git(&["status", "--porcelain"]), USERS_WORK, "{calls} {nth}");
    assert_eq!(sh(&s, "cat link z.txt; tail -n 1 new/large"), "42\nlast\n30000");
    assert_eq!(leftovers(&s), "", "{calls} {nth}");
    assert_eq!(ledger_kinds(&s, 1).iter().filter(|kind| *kind == "commit").count(), 1);
    was_cut
}

const RENAME: &str = "?rename,?renameat,renameat2";

#[test]
fn a_landing_killed_among_the_files_or_after_the_branch_moved_is_finished() {
    if have(&["strace"]) {
        assert!(is_finished_after_a_kill_at("write", 6));
        assert!(!is_finished_after_a_kill_at("write", 9999));
    }
}

#[test]
fn a_landing_killed_while_git_holds_the_branchs_lock_is_finished() {
    if have(&["strace"]) {
        // The first two are of `ORIG_HEAD` and the index.
        assert!(is_finished_after_a_kill_at(RENAME, 3));
    }
}

#[test]
#[ignore = "takes minutes"]
fn a_landing_killed_at_each_call_that_changes_a_file_is_finished() {
    let kinds = ["write", RENAME, "?unlink,unlinkat", "?mkdir,mkdirat", "?symlink,symlinkat"];
    for calls in kinds {
        let points = (1..).take_while(|&nth| is_finished_after_a_kill_at(calls, nth)).count();
        println!("killed at each of {points} calls of {calls}");
        assert!(points > 0);
    }
}

#[test]
fn a_file_that_the_user_edits_after_the_crash_is_kept_and_the_rest_is_put_back() {
    if !have(&["strace"]) {
        return;
    }
    let (s, _) = crashed(RENAME, 2);
    assert_eq!(s.read("z.txt"), "last\n");
    assert!(s.read(".git/index.lock").contains("photofinish"));
    s.write("answer.txt", "43\n");
    s.wait("1");
    assert!(s.task("1")["refusal"].as_str().unwrap().ends_with("answer.txt"));
    assert_eq!(s.git(&["status", "--porcelain"]), format!(" M answer.txt\n{USERS_WORK}"));
    assert_eq!((s.read("answer.txt"), leftovers(&s)), ("43\n".into(), String::new()));
    assert_eq!(s.git(&["log", "--format=%s"]), "More\nStart");
}
