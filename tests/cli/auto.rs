//! `auto`: a person's label approves an issue, as it was when they gave it.

use serde_json::{Value, json};

use crate::services::{Reply, Service, github_issue};
use crate::support::{have, read};
use crate::{GATE, scratch};

/// Each issue's title says what is special about it.
const TITLES: [&str; 9] =
    ["plain", "simple", "usual", "risky", "vague", "edited", "bot", "withdrawn", "marked"];
const WRITER: &str = "risks=none ready=yes
grep -q '^# risky' $PHOTOFINISH_PROMPT_FILE && risks='cost: a paid service'
grep -q '^# vague' $PHOTOFINISH_PROMPT_FILE && ready=no
printf 'KIND: fix\\nRISKS: %s\\nREADY: %s\\nPROOF: The gate.\\n' \"$risks\" $ready";
/// Waits until two have started, and notes how many others are at work.
const BUILDER: &str =
    "cd $SCRATCH; mkdir -p busy; touch busy/$PHOTOFINISH_ROUTE; ls busy | wc -l >> crowd
until [ $(wc -l < crowd) -ge 2 ]; do sleep 0.05; done
rm busy/$PHOTOFINISH_ROUTE; cd - ; echo 42 > answer.txt";

fn history(title: &str) -> Value {
    let labels = match title {
        "withdrawn" => json!([]),
        "marked" => json!([{"name": "ready"}, {"name": "area/security"}]),
        _ => json!([{"name": "ready"}]),
    };
    let actor =
        json!({"__typename": if title == "bot" { "Bot" } else { "User" }, "login": "octocat"});
    let labelled = json!({
        "__typename": "LabeledEvent", "createdAt": "2026-03-02T10:00:00Z", "label": {"name": "ready"}, "actor": actor,
    });
    json!({"data": {"repository": {"issue": {
        "state": "OPEN", "title": title, "body": "Make it 42",
        "lastEditedAt": if title == "edited" { "2026-03-03T10:00:00Z" } else { "2026-03-01T10:00:00Z" },
        "labels": {"nodes": labels}, "timelineItems": {"nodes": [labelled]},
    }}}})
}

#[test]
fn only_issues_that_a_person_labelled_as_they_are_and_with_no_risk_start() {
    if !have(&["gh"]) {
        return;
    }
    let settings = format!("[roles]\nwriter = 'writer'\nbuilders = ['builder']\n{GATE}");
    let mut s = scratch(&settings, &[("writer", WRITER), ("builder", BUILDER)]);
    let github =
        Service::start(&mut s, |request| match request.body["variables"]["number"].as_u64() {
            Some(number) => Reply::json(200, history(TITLES[number as usize - 1])),
            None => Reply::json(
                200,
                (1..).zip(TITLES).map(|(n, it)| github_issue(n, it, "Make it 42")).collect(),
            ),
        });
    let said = s.ok(&["auto", "--label", "ready", "--concurrency", "2"]);
    for outcome in [
        "#1  1a is ready for your pick",
        "#2  2a is ready for your pick",
        "#3  3a is ready for your pick",
        "#4  waits for approval: it has a named risk: cost",
        "#5  waits for approval: it is not ready",
        "#6  waits for approval: its issue was edited after octocat labelled it",
        "#7  waits for approval: no person gave it the label",
        "#8  waits for approval: its issue is no longer open and labelled",
        "#9  waits for approval: it has a named risk: security",
    ] {
        assert!(said.contains(outcome), "{outcome}: {said}");
    }
    let crowds = read(&s.path("crowd"));
    assert_eq!((crowds.lines().count(), crowds.lines().max()), (3, Some("2")));
    assert!(s.ok(&["log", "1"]).contains("octocat labelled it ready"));
    assert_eq!(s.read("answer.txt"), "41\n", "nothing lands unasked");

    let again = s.ok(&["auto", "--label", "ready"]);
    assert!(
        !again.contains("started") && s.status()["tasks"].as_array().unwrap().len() == 9,
        "{again}"
    );
    assert!(github.seen().iter().all(|it| it.method == "GET" || it.path.ends_with("/graphql")));
}

#[test]
fn nothing_starts_whose_triage_was_stopped() {
    if !have(&["gh"]) {
        return;
    }
    let settings = format!("[roles]\nwriter = 'writer'\nbuilders = ['right']\n{GATE}");
    let mut s =
        scratch(&settings, &[("writer", "echo > $SCRATCH/asked; exec sleep 600"), crate::RIGHT]);
    let _github = Service::start(&mut s, |request| match request.body.is_null() {
        true => Reply::json(200, json!([github_issue(1, "plain", "Make it 42")])),
        false => Reply::json(200, history("plain")),
    });
    let said = std::thread::scope(|scope| {
        let auto = scope.spawn(|| s.run(&["auto", "--label", "ready"]));
        s.until_file("asked");
        s.ok(&["stop"]);
        auto.join().unwrap()
    });
    assert_eq!(s.task("1")["state"], "inbox", "{said:?}");
}
