//! Critics: what they are given, and what their reports do.

use serde_json::json;

use crate::support::read;
use crate::{GATE, RIGHT, WRONG, scratch};

const APPROVE: &str = r"printf 'DECISION: approve\nWHY: it is 42\nEVIDENCE: confirmed answer.txt:1\nMISSING: nothing\n'";

fn settings() -> String {
    format!("{GATE}[[critics]]\nagent = 'judge'\n")
}

#[test]
fn a_critic_gets_the_spec_the_diff_and_the_logs_but_not_the_builders_account() {
    let boaster = "echo 42 > answer.txt; echo TRUST-ME; git commit -qam TRUST-ME";
    let judge = format!(
        "{{ cat $PHOTOFINISH_PROMPT_FILE; git log; env; }} > $SCRATCH/seen; echo 0 > answer.txt; {APPROVE}"
    );
    let s = scratch(&settings(), &[("boaster", boaster), ("judge", &judge)]);
    s.start("boaster", &[]);
    assert_eq!(s.wait("1"), 0);
    let seen = s.until_file("seen");
    for given in ["Make the answer 42", "-41\n+42", "the answer is 42"] {
        assert!(seen.contains(given), "{given}: {seen}");
    }
    assert!(!seen.contains("TRUST-ME") && !seen.contains("boaster"), "{seen}");
    let critic = &s.route("1a")["critics"][0];
    let fields = ["agent", "decision", "why", "evidence", "missing"]
        .map(|name| critic[name].as_str().unwrap());
    assert_eq!(fields, ["judge", "approve", "it is 42", "confirmed answer.txt:1", "nothing"]);
    assert_eq!(
        read(&s.worktree("1a").join("answer.txt")),
        "42\n",
        "a critic cannot alter the route"
    );
}

#[test]
fn a_rejection_goes_back_to_the_agent() {
    let judge = format!(
        r"if [ -e notes.txt ]; then {APPROVE}; else
        printf 'DECISION: reject\nWHY: unexplained\nEVIDENCE: none\nMISSING: write notes\nSTOP RULE: noted\n'; fi"
    );
    let agent = "echo 42 > answer.txt; if grep -q 'MISSING: write notes' $PHOTOFINISH_PROMPT_FILE; then touch notes.txt; fi";
    let s = scratch(&settings(), &[("a", agent), ("judge", &judge)]);
    s.start("a", &[]);
    assert_eq!(s.wait("1"), 0);
    assert_eq!(s.route("1a")["round"], 2);
}

#[test]
fn the_same_tree_gets_no_second_opinion() {
    let judge = format!(
        r"if [ -e $SCRATCH/asked ]; then {APPROVE}; else touch $SCRATCH/asked
        printf 'DECISION: reject\nWHY: no\nEVIDENCE: none\nMISSING: all\n'; fi"
    );
    let s = scratch(&settings(), &[RIGHT, ("judge", &judge)]);
    s.start("right", &[]);
    assert_eq!(s.wait("1"), 1);
    assert_eq!(s.route("1a")["critics"][0]["decision"], "reject");
}

#[test]
fn an_echo_or_a_crash_is_asked_once_more_and_never_approves() {
    for judge in ["cat $PHOTOFINISH_PROMPT_FILE".into(), format!("{APPROVE}; exit 3")] {
        let s =
            scratch(&settings(), &[RIGHT, ("judge", &format!("echo >> $SCRATCH/asked; {judge}"))]);
        s.start("right", &[]);
        assert_eq!(s.wait("1"), 1);
        let route = s.route("1a");
        assert_eq!((&route["state"], &route["round"]), (&json!("flagged"), &json!(1)));
        assert_eq!(route["critics"][0]["decision"], "unreadable");
        assert_eq!(read(&s.path("asked")), "\n\n");
    }
}

#[test]
fn no_approval_outranks_a_failed_gate() {
    let s =
        scratch(&(settings() + "[loop]\nrounds = 1\nescalate = []"), &[WRONG, ("judge", APPROVE)]);
    s.start("wrong", &[]);
    assert_eq!(s.wait("1"), 1);
    assert_eq!(s.route("1a")["critics"], json!([]));
}
