//! The ledger says who decided what, why and on what evidence, after the worktrees are gone.

use serde_json::{Value, json};

use crate::{GATE, RIGHT, WRONG, scratch};

#[test]
fn decisions_keep_their_names_reasons_and_evidence() {
    let settings =
        format!("[loop]\nrounds = 1\nescalate = []\n[[critics]]\nagent = 'judge'\n{GATE}");
    let judge =
        ("judge", "echo 'DECISION: approve\nWHY: right\nEVIDENCE: answer.txt:1\nMISSING: nothing'");
    let s = scratch(&settings, &[RIGHT, WRONG, judge]);
    assert_eq!(s.ok(&["log", "--json"]), r#"{"entries":[]}"#);
    s.run(&["log", "1"]).fails(2, "there is no task 1");
    s.git(&["config", "user.name", "Zoë Test"]);
    s.wait(&s.start("right,wrong", &[]));
    let (snapshot, worktree) = (s.route("1b")["snapshot"].clone(), s.worktree("1b"));
    s.ok(&["kill", "1a", "--reason", "too `dear` @all\n\x1b[2J"]);
    s.ok(&["pick", "1b", "--override", "the gate is wrong"]);
    s.ok(&["add", "Another"]);
    s.ok(&["kill", "2", "--reason", "not needed"]);
    s.ok(&["stop"]);
    assert!(!worktree.exists());

    let log = s.json(&["log"]);
    let find =
        |kind| log["entries"].as_array().unwrap().iter().find(|it| it["kind"] == kind).unwrap();
    for kind in ["approved", "kill", "picked", "override", "declined"] {
        assert_eq!(
            (&find(kind)["by"], &find(kind)["name"]),
            (&json!("person"), &json!("Zoë Test"))
        );
    }
    assert_eq!(
        (&find("leads")["by"], &find("leads")["name"]),
        (&json!("supervisor"), &Value::Null)
    );
    assert_eq!(
        (&find("declined")["task"], &find("declined")["why"]),
        (&json!("2"), &json!("not needed"))
    );
    assert_eq!(find("kill")["evidence"][0]["critics"][0]["decision"], "approve");
    let picked = &find("picked")["evidence"];
    assert_eq!(
        (&picked[0]["snapshot"], &picked[0]["gates"][0]["result"]),
        (&snapshot, &json!("fail"))
    );
    assert_eq!((&picked[1]["route"], &picked[1]["state"]), (&json!("1a"), &json!("killed")));

    let text = s.ok(&["log", "1", "--decisions"]);
    for part in [
        "1a   Zoë Test  kill\n",
        "why: the gate is wrong",
        "gates: test pass · critic judge: approve",
    ] {
        assert!(text.contains(part), "{part}:\n{text}");
    }
    assert!(!text.contains("supervisor") && !text.contains("not needed") && !text.contains('\x1b'));
    let markdown = s.ok(&["log", "--markdown"]);
    assert!(
        markdown.contains("`Zoë Test` **kill** 1a\n  - why: `` too `dear` @all ``\n"),
        "{markdown}"
    );
    assert!(markdown.contains("## Task 2"));
}
