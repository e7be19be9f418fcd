//! Choosing among good routes: twins, blind comparisons and the rubric.

use serde_json::json;

use crate::support::{Scratch, read};
use crate::{GATE, RIGHT, scratch};

const REPORT: &str = r"DECISION: approve\nWHY: a\nEVIDENCE: b\nMISSING: nothing\n";
const WORDY: (&str, &str) = ("wordy", "echo 42 > answer.txt; echo explained > notes.txt");

/// `1a` has the smaller change, and `compare` is the critic's part when it is shown both.
fn compared(compare: &str) -> Scratch {
    let judge = format!(
        r"if grep -q '^## Candidate A' $PHOTOFINISH_PROMPT_FILE; then
            {{ cat $PHOTOFINISH_PROMPT_FILE; echo $PHOTOFINISH_ROUTE $PHOTOFINISH_PROMPT_FILE; }} >> $SCRATCH/seen; {compare}
        else printf '{REPORT}'; fi"
    );
    let s =
        scratch(&format!("{GATE}[[critics]]\nagent = 'judge'"), &[RIGHT, WORDY, ("judge", &judge)]);
    s.start("right,wordy", &[]);
    assert_eq!(s.wait("1"), 0);
    s
}

#[test]
fn a_critic_that_agrees_with_itself_outranks_the_smaller_change() {
    let s = compared(
        r"if sed '/^## Candidate B/q' $PHOTOFINISH_PROMPT_FILE | grep -q explained; then echo 'PREFER: A'
        else echo '**Prefer:** Candidate B'; fi",
    );
    assert_eq!(
        s.task("1")["lead"],
        "1b leads: the critic, comparing blind and in both orders, puts it above 1a"
    );
    assert_eq!(s.route("1a")["compared"], json!([{"with": "1b", "result": "lost"}]));
    let seen = s.until_file("seen").replace(s.state_folder().to_str().unwrap(), "");
    assert_eq!(seen.matches("## Candidate A").count(), 2);
    for name in ["wordy", "1a ", "1b ", "/1a", "/1b"] {
        assert!(!seen.contains(name), "{name}: {seen}");
    }
}

#[test]
fn a_critic_that_favours_the_first_or_only_echoes_counts_for_nothing() {
    for (compare, result) in
        [("echo 'PREFER: A'", "disputed"), ("cat $PHOTOFINISH_PROMPT_FILE", "unanswered")]
    {
        let s = compared(compare);
        assert_eq!(s.route("1b")["compared"], json!([{"with": "1a", "result": result}]));
        let lead = "1a leads: its evidence equals that of 1b, and its change is smaller by 1 line";
        assert_eq!(s.task("1")["lead"], lead);
        let report = read(s.ok(&["report", "1"]).as_ref());
        assert!(report.contains(&format!("{result} v 1a")), "{report}");
        assert_eq!(report.contains("the answer changed with the order"), result == "disputed");
    }
}

#[test]
fn identical_trees_are_checked_once_unless_a_person_asks() {
    let settings = "[[gates]]\nname = 'count'\nrun = 'cat answer.txt >> $SCRATCH/runs'\n[[critics]]\nagent = 'judge'";
    let s = scratch(
        settings,
        &[RIGHT, ("judge", &format!("echo judged >> $SCRATCH/runs; printf '{REPORT}'"))],
    );
    let runs = || {
        assert_eq!(s.wait("1"), 0);
        ["42", "judged"].map(|line| read(&s.path("runs")).matches(line).count())
    };
    s.start("right,right,right", &[]);
    assert_eq!(runs(), [1, 1]);
    assert_eq!(
        [&s.route("1a")["state"], &s.route("1b")["state"], &s.route("1c")["state"]],
        ["ready"; 3]
    );
    s.ok(&["check", "1b"]);
    assert_eq!(runs(), [2, 2]);
}

/// `scores` is the end of the critic's script.
fn scored(minimum: &str, agents: &[(&str, &str)], scores: &str) -> Scratch {
    let settings = format!(
        "[shots]\nrun = 'cp $SCRATCH/golden.png $PHOTOFINISH_SHOTS_DIR'\n[[critics]]\nagent = 'judge'\nasks = 'visual'\n\
         [rubric]\ncriteria = ['It is tidy', 'It is explained']\n{minimum}"
    );
    let judge =
        format!("cat $PHOTOFINISH_PROMPT_FILE >> $SCRATCH/seen; printf '{REPORT}'; {scores}");
    let s = scratch(&settings, &[agents, &[("judge", &judge)]].concat());
    image::RgbImage::from_fn(30, 20, |x, _| image::Rgb([x as u8, 0, 0]))
        .save(s.path("golden.png"))
        .unwrap();
    s.start(&Vec::from_iter(agents.iter().map(|agent| agent.0)).join(","), &[]);
    s.wait("1");
    s
}

const SCORES: &str =
    "if [ -e notes.txt ]; then echo 'SCORES: 1: 2 2'; else echo 'SCORES: 1: 2 0'; fi";

#[test]
fn the_visual_critic_sees_the_base_and_its_scores_outrank_the_smaller_change() {
    let s = scored("", &[RIGHT, WORDY], SCORES);
    assert_eq!(
        (&s.task("1")["leader"], &s.route("1a")["rubric"]),
        (&json!("1b"), &json!({"points": 2, "of": 4}))
    );
    let seen = s.until_file("seen");
    assert!(
        seen.contains("- the base's golden.png at 30x20: ")
            && seen.contains("\n2. It is explained\n"),
        "{seen}"
    );
}

#[test]
fn a_minimum_sends_the_route_back_and_is_never_met_by_silence() {
    let agent = "echo 42 > answer.txt; if grep -q '^- It is explained' $PHOTOFINISH_PROMPT_FILE; then touch notes.txt; fi";
    let route = scored("minimum = 3", &[("a", agent)], SCORES).route("1a");
    assert_eq!((&route["state"], &route["round"]), (&json!("ready"), &json!(2)));
    let route = scored("minimum = 3", &[RIGHT], "").route("1a");
    assert_eq!([&route["state"], &route["critics"][0]["decision"]], ["flagged", "unreadable"]);
}

#[test]
fn a_twin_that_tries_again_is_measured_again() {
    let settings = "[[gates]]\nname = 'outside'\nrun = 'test -e $SCRATCH/up'\n[loop]\nrounds = 1\nescalate = []";
    let s = scratch(settings, &[RIGHT]);
    s.start("right,right", &[]);
    assert_eq!(s.wait("1"), 1);
    crate::support::write(&s.path("up"), "");
    s.ok(&["send", "1a", "Try again"]);
    s.wait("1");
    assert_eq!(s.route("1a")["gates"][0]["result"], "pass");
}
