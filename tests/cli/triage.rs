//! The inbox: triage, profiles, front matter, and what an approval is bound to.

use serde_json::{Value, json};

use crate::support::{Scratch, read, until, write};
use crate::{ENDLESS, GATE, RIGHT, scratch};

/// Answers with `$SCRATCH/answer`, once that is there, and tries to change the files.
const WRITER: (&str, &str) = (
    "writer",
    "{ cat $PHOTOFINISH_PROMPT_FILE answer.txt; } > $SCRATCH/asked; echo 0 > answer.txt
     until [ -e $SCRATCH/answer ]; do sleep 0.05; done; cat $SCRATCH/answer",
);
const TELLER: (&str, &str) =
    ("teller", "cp $PHOTOFINISH_PROMPT_FILE $SCRATCH/told; echo 42 > answer.txt");
const JUDGE: (&str, &str) = (
    "judge",
    r"cat $PHOTOFINISH_PROMPT_FILE >> $SCRATCH/judged
      printf 'DECISION: approve\nWHY: fine\nEVIDENCE: confirmed answer.txt:1\nMISSING: nothing\n'",
);

fn with_writer(more: &str) -> Scratch {
    let roles = "[roles]\nwriter = 'writer'\nbuilders = ['teller', 'right']";
    scratch(&format!("{roles}\n{GATE}\n{more}"), &[WRITER, TELLER, RIGHT, JUDGE])
}

fn answer(s: &Scratch, kind: &str, risks: &str) {
    let text = format!(
        "KIND: {kind}\nRISKS: {risks}\nREADY: yes\nBEHAVIOUR: It says 42.\nPROOF: The gate.\n"
    );
    write(&s.path("answer.new"), &text);
    std::fs::rename(s.path("answer.new"), s.path("answer")).unwrap();
}

fn triaged(s: &Scratch, id: &str) -> Value {
    until("triage ends", || Some(s.task(id)).filter(|task| task["triage"]["state"] != "running"))
}

#[test]
fn the_writer_drafts_a_spec_and_no_builder_starts_before_approval() {
    let s = with_writer("");
    answer(&s, "fix", "security: it shows the answer");
    assert_eq!(s.ok(&["add", "The answer is off"]), "1");
    let task = triaged(&s, "1");
    let risks = json!([{"area": "security", "why": "it shows the answer"}]);
    let triage = &task["triage"];
    assert_eq!(
        (&triage["kind"], &triage["risks"], &triage["ready"]),
        (&json!("fix"), &risks, &json!(true))
    );
    let drafted =
        "The answer is off\n\n## Behaviour\n\nIt says 42.\n\n## How it is proven\n\nThe gate.";
    assert_eq!((&task["state"], &task["spec"]["text"]), (&json!("inbox"), &json!(drafted)));
    assert!(s.until_file("asked").ends_with("\n41"), "the writer reads the base");
    assert!(!s.path("told").exists() && s.read("answer.txt") == "41\n");

    assert!(s.ok(&["triage", "1"]).ends_with(drafted), "a second draft replaces the first");
    assert_eq!(s.json(&["triage", "1"])["tasks"][0]["triage"]["risks"], risks);
    let shown = s.ok(&["approve", "1"]);
    assert!(shown.contains(drafted) && shown.contains("grep -qx 42"), "{shown}");
    assert_eq!(s.wait("1"), 0);
    assert!(read(&s.path("told")).starts_with(drafted));
}

#[test]
fn a_task_that_cannot_be_checked_is_not_ready_until_it_is_edited() {
    let s = with_writer("");
    write(&s.path("answer"), "KIND: refactor\nRISKS: none\nREADY: no\nLACKS: a number to reach\n");
    s.ok(&["add", "Improve performance"]);
    assert_eq!(triaged(&s, "1")["triage"]["lacks"], "a number to reach");
    s.run(&["approve", "1"]).fails(1, "not ready; it lacks: a number to reach");
    write(&s.path("spec.md"), "\u{feff}# Answer in 42 ms\r\n");
    s.ok(&["edit", "1", "-f", "../spec.md"]);
    s.ok(&["approve", "1"]);
    assert_eq!(s.task("1")["title"], "Answer in 42 ms");
}

#[test]
fn a_failed_triage_leaves_the_task_as_it_was() {
    let s = with_writer("");
    write(&s.path("answer"), "All good, go ahead.\n");
    s.ok(&["add", "Make it 42"]);
    let task = triaged(&s, "1");
    assert_eq!(
        (&task["triage"]["state"], &task["spec"]["text"]),
        (&json!("failed"), &json!("Make it 42"))
    );
    s.run(&["triage", "1"]).fails(1, "it has no READY");
    s.configure("", &[]);
    s.run(&["triage", "1"]).fails(1, "there is no writer");
}

#[test]
fn an_approval_is_bound_to_the_text_that_was_shown() {
    let s = with_writer("");
    s.ok(&["add", "Make it 42"]);
    let seen = s.task("1")["spec"]["digest"].as_str().unwrap().to_owned();
    answer(&s, "fix", "none");
    triaged(&s, "1");
    s.run(&["approve", "1", "--spec", &seen]).fails(1, "has changed since it was shown");
    assert_eq!(s.task("1")["state"], "inbox");
    s.ok(&["decline", "1", "--reason", "not this year"]);
    assert_eq!(s.task("1")["state"], "closed");
    assert!(s.ok(&["log", "1"]).contains("not this year"));
}

#[test]
fn a_draft_that_comes_after_the_approval_changes_nothing() {
    let s = with_writer("");
    s.ok(&["add", "Make it 42"]);
    s.until_file("asked");
    s.ok(&["approve", "1"]);
    answer(&s, "copy", "none");
    assert_eq!(s.wait("1"), 0);
    let task = s.task("1");
    assert_eq!((&task["spec"]["text"], &task["triage"]), (&json!("Make it 42"), &Value::Null));
}

#[test]
fn an_edit_after_approval_cancels_it_and_saves_the_work() {
    let s = scratch(GATE, &[ENDLESS]);
    s.start("endless", &[]);
    s.until_file("1a.pid");
    write(&s.path("spec.md"), "Make it 43");
    assert!(s.ok(&["edit", "1", "-f", "../spec.md"]).contains("task 2 has the new spec"));
    assert_eq!((&s.task("1")["state"], &s.task("2")["state"]), (&json!("closed"), &json!("inbox")));
    assert!(s.ok(&["diff", "1a"]).contains("+draft"));
}

#[test]
fn an_edit_after_approval_keeps_the_risks_and_so_the_profile() {
    let s = with_writer("[profiles.security]\nagents = ['right']");
    answer(&s, "copy", "security: a login text");
    s.ok(&["add", "Make it 42"]);
    let risks = triaged(&s, "1")["triage"]["risks"].clone();
    s.ok(&["approve", "1"]);
    write(&s.path("spec.md"), "Make it 42, please");
    s.ok(&["edit", "1", "-f", "../spec.md"]);
    s.ok(&["approve", "2"]);
    let task = s.task("2");
    assert_eq!((&task["triage"]["risks"], &task["profile"]), (&risks, &json!("security")));
}

#[test]
fn profiles_route_by_kind_and_a_risk_outranks_the_kind() {
    let s = with_writer(
        "[[critics]]\nagent = 'judge'\n[shots]\nrun = 'touch $SCRATCH/shot; exit 1'\nrequired = false\n\
         [profiles.security]\nagents = ['right', 'right', 'right']\nshots = false",
    );
    let run = |kind, risks| {
        answer(&s, kind, risks);
        let id = s.ok(&["add", "Make it 42"]);
        triaged(&s, &id);
        s.ok(&["approve", &id]);
        s.wait(&id);
        let task = s.task(&id);
        let count = |list: &Value| list.as_array().unwrap().len();
        let critics = count(&task["routes"][0]["critics"]);
        (task["profile"].clone(), count(&task["routes"]), critics, s.path("shot").exists())
    };
    assert_eq!(run("copy", "none"), (json!("copy"), 1, 1, false));
    assert_eq!(run("copy", "security: a login text"), (json!("security"), 3, 1, false));
    assert_eq!(run("copy", "product: a promise"), (Value::Null, 2, 1, true));
    let (profile, routes, critics, _) = run("screen", "none");
    assert!(profile == "screen" && routes == 2 && critics >= 2, "{critics} critics");
}

#[test]
fn front_matter_chooses_among_the_settings_and_no_critic_sees_it() {
    let s = with_writer("[[gates]]\nname = 'slow'\nrun = 'false'\n[[critics]]\nagent = 'judge'");
    s.write(".claude/skills/house/SKILL.md", "Use two digits.\n");
    let front = "agents: teller\nstrategy: race\ngates: [test]\nskills: [house]\nscope: answer.txt";
    write(
        &s.path("spec.md"),
        &format!("# Réponse\r\n\r\n---\r\n{front}\r\n---\r\nMake it 42.\r\n"),
    );
    s.ok(&["run", "-f", "../spec.md"]);
    let task = s.task("1");
    assert_eq!((&task["title"], &task["strategy"]), (&json!("Réponse"), &json!("race")));
    assert_eq!(task["routes"].as_array().unwrap().len(), 1);
    let (told, judged) = (read(&s.path("told")), read(&s.path("judged")));
    assert!(
        told.contains("Use two digits.") && told.contains("only these paths: answer.txt"),
        "{told}"
    );
    assert!(!told.contains("slow") && !judged.contains("teller"), "{told}{judged}");

    s.write(".env", "KEY=1\n");
    for (front, cause) in [
        ("gates: ['rm -rf .']", "there is no such gate"),
        ("skills: .env", "not in the repository"),
        ("skills: ../spec.md", "not in the repository"),
        ("pages: /", "nothing serves them"),
        ("profile: cpy", "did you mean `copy`"),
        ("strategy: fast", "unknown variant `fast`"),
    ] {
        s.run(&["run", "--", &format!("---\n{front}\n---\nGo")]).fails(2, cause);
    }
    assert_eq!(s.status()["tasks"].as_array().unwrap().len(), 1);
}
