//! `photofinish stats`, over tasks that really ran.

use serde_json::json;

use crate::support::Scratch;

const SETTINGS: &str = "[loop]\nrounds = 2\nescalate = []\n[[critics]]\nagent = 'judge'\n\
                        [[gates]]\nname = 'answer'\nrun = 'grep 42 answer.txt'";
const AGENTS: [(&str, &str); 4] = [
    ("sure", "echo 42 > answer.txt"),
    ("slow", "echo 4$PHOTOFINISH_ROUND. > answer.txt"),
    ("wrong", "echo no $PHOTOFINISH_ROUND > answer.txt"),
    (
        "judge",
        "printf 'DECISION: approve\\nWHY: it is 42\\nEVIDENCE: gate answer\\nMISSING: nothing\\n'",
    ),
];

#[test]
fn counts_stand_beside_the_rates() {
    let scratch = Scratch::new();
    assert_eq!(scratch.ok(&["stats"]), "No task has run yet");
    scratch.configure(SETTINGS, &AGENTS);
    scratch.wait(&scratch.start("sure,slow,wrong", &[]));
    scratch.ok(&["pick", "1c", "--override", "I know better"]);
    scratch.wait(&scratch.start("sure", &[]));
    scratch.run(&["waive", "1", "answer"]).fails(1, "the task is over");
    scratch.run(&["waive", "2", "anser"]).fails(1, "hint: the task has answer");
    // The second changes nothing, and is not counted.
    scratch.ok(&["waive", "2", "answer"]);
    scratch.ok(&["waive", "2", "answer"]);

    let stats = scratch.json(&["stats"]);
    let (agents, rate) = (&stats["agents"], |count, of| json!({"count": count, "of": of}));
    assert_eq!((&stats["tasks"], &stats["landed"]), (&json!(2), &json!(1)));
    assert_eq!(agents["sure"]["wins"], rate(0, 1));
    assert_eq!(agents["wrong"]["wins"], rate(1, 1));
    assert_eq!(agents["sure"]["first_round_passes"], rate(2, 2));
    assert_eq!(agents["slow"]["first_round_passes"], rate(0, 1));
    assert_eq!(agents["slow"]["rounds"], json!({"total": 2, "routes": 1}));
    let check = |ran, failed, overridden| json!({"planned": 4, "ran": ran, "failed": failed, "no_verdict": 0, "overridden": overridden});
    assert_eq!(stats["gates"]["answer"], check(6, 3, 2));
    assert_eq!(stats["critics"]["judge"], check(3, 0, 0));
    assert!(scratch.ok(&["stats"]).contains("3/6  50%"));
}

#[test]
fn a_pipeline_counts_for_the_agent_that_began_it() {
    let s = crate::scratch(SETTINGS, &[AGENTS[0], ("second", "touch notes"), AGENTS[3]]);
    assert_eq!(s.wait(&s.start("sure,second", &["--strategy", "pipeline"])), 0);
    let agents = &s.json(&["stats"])["agents"];
    assert_eq!(json!([agents["sure"]["routes"], agents["second"]]), json!([1, null]));
}
