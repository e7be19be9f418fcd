//! Pipelines: agents take one worktree over in turn.

use serde_json::json;

use crate::support::{read, write};
use crate::{GATE, WRONG, scratch};

const PIPELINE: [&str; 2] = ["--strategy", "pipeline"];
/// Fails its first round, so that there is something that the next agent must not hear of.
const FIRST: (&str, &str) = (
    "first",
    "cp $PHOTOFINISH_PROMPT_FILE $SCRATCH/first; pwd > $SCRATCH/first.dir
     echo $((40 + PHOTOFINISH_ROUND)) > answer.txt; touch tried",
);
const SECOND: (&str, &str) = (
    "second",
    "cp $PHOTOFINISH_PROMPT_FILE $SCRATCH/second; pwd > $SCRATCH/second.dir; cp answer.txt notes.txt",
);
const STAGES: &str = "[[stages]]\nagent = 'first'\ninstruction = 'Mend the number.'
[[stages]]\nagent = 'second'\ninstruction = 'Write the notes.'";

#[test]
fn each_stage_gets_the_files_and_its_instruction_and_nothing_else() {
    let s = scratch(&format!("{GATE}{STAGES}"), &[FIRST, SECOND]);
    s.ok(&["run", "Make the answer 42", "--strategy", "pipeline", "--land"]);
    let (first, second) = (read(&s.path("first")), read(&s.path("second")));
    assert!(
        first.contains("Mend the number.") && first.contains("Round 1 did not pass"),
        "{first}"
    );
    assert!(
        second.contains("Make the answer 42") && second.contains("Write the notes."),
        "{second}"
    );
    assert!(!second.contains("Mend the number") && !second.contains("Round 1"), "{second}");
    assert_eq!(read(&s.path("first.dir")), read(&s.path("second.dir")));
    let task = s.task("1");
    assert_eq!(task["routes"].as_array().unwrap().len(), 1);
    assert_eq!((&task["routes"][0]["stage"], s.read("notes.txt")), (&json!(2), "42\n".into()));
}

#[test]
fn a_failed_stage_stops_it_and_a_later_stage_is_checked_too() {
    let s = scratch(&format!("{GATE}[loop]\nrounds = 2\nescalate = []"), &[FIRST, SECOND, WRONG]);
    s.start("wrong,second", &PIPELINE);
    assert_eq!(s.wait("1"), 1);
    s.run(&["approve", "1"]).fails(1, "no stage waits for approval");
    assert!(!s.path("second").exists());
    s.start("first,wrong", &PIPELINE);
    assert_eq!(s.wait("2"), 1);
    let route = s.route("2a");
    assert_eq!((&route["agent"], &route["round"]), (&json!("wrong"), &json!(4)));
}

#[test]
fn a_later_stage_may_change_nothing_but_not_by_crashing() {
    let s = scratch(GATE, &[crate::RIGHT, ("content", "true"), ("crashing", "exit 3")]);
    assert_eq!(s.wait(&s.start("right,content", &PIPELINE)), 0);
    assert_eq!(s.wait(&s.start("right,crashing", &PIPELINE)), 1);
    assert!(s.route("2a")["reason"].to_string().contains("the agent ended with"));
}

#[test]
fn a_stage_may_wait_for_approval_and_an_edit_meanwhile_is_checked() {
    let s = scratch(&format!("{GATE}{STAGES}\napprove = true"), &[FIRST, SECOND]);
    s.ok(&["run", "Make the answer 42", "--strategy", "pipeline", "--detach"]);
    s.until_state("1a", "asking");
    s.run(&["pick", "1a"]).fails(1, "stage 2, by second, waits");
    let answer = s.worktree("1a").join("answer.txt");
    write(&answer, "0\n");
    s.until_state("1a", "failed");
    write(&answer, "42\n");
    s.until_state("1a", "asking");
    s.ok(&["stop"]);
    s.ok(&["restore", "1a"]);
    s.until_state("1a", "asking");
    assert!(!s.path("second").exists());
    assert_eq!(s.ok(&["approve", "1"]), "task 1 goes on with stage 2");
    assert_eq!(s.wait("1"), 0);
    assert!(s.ok(&["diff", "1a"]).contains("notes.txt"));
}
