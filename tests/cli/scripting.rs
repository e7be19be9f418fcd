//! What scripts rely on: JSON, the stream of statuses, and the guide's own example.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};

use serde_json::{Value, json};

use crate::support::processes::kill_9;
use crate::support::{BINARY, Ran, have, read};
use crate::{ENDLESS, GATE, RIGHT, scratch};

#[test]
fn the_guide_s_race_puts_the_winner_on_a_branch() {
    if !have(&["jq"]) {
        return;
    }
    let mut s = scratch("[roles]\nbuilders = ['endless', 'right']", &[ENDLESS, RIGHT]);
    s.write(".photofinish.toml", GATE);
    s.write("task.md", "Make the answer 42");
    s.commit("Add a task");
    s.link("jq");
    std::os::unix::fs::symlink(BINARY, s.path("bin/photofinish")).unwrap();
    s.env.insert("RUNNER_TEMP".into(), s.path("").into());
    let guide = include_str!("../../docs/scripting.md");
    let script = guide.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    Ran::of(s.command("sh").args(["-c", script])).success();
    assert_eq!(
        (&*s.git(&["show", "photofinish-1:answer.txt"]), &*s.read("answer.txt")),
        ("42", "41\n")
    );
    assert!(read(&s.path("report.html")).contains("Make the answer 42"));
}

#[test]
fn commands_that_read_print_json() {
    let agent = r"echo 42 > answer.txt; printf 'caf\351\n' > 'a b.txt'; printf '\0' > blob";
    let s = scratch(GATE, &[("latin", agent), RIGHT]);

    s.start("latin,right", &[]);
    assert_eq!(s.json(&["wait", "1"])["tasks"][0]["routes"][1]["state"], "ready");

    let patch = s.run(&["diff", "1b"]).out;
    let files = json!([{"path": "answer.txt", "added": 1, "removed": 1}]);
    assert_eq!(
        s.json(&["diff", "1b"]),
        json!({"files": files, "patch": patch, "patch_base64": null})
    );
    let latin = s.json(&["diff", "1b", "1a"]);
    let files = json!([
        {"path": "a b.txt", "added": 1, "removed": 0},
        {"path": "blob", "added": null, "removed": null},
    ]);
    assert_eq!((&latin["files"], &latin["patch"]), (&files, &Value::Null));
    let exact = s.command(BINARY).args(["diff", "1b", "1a"]).output().unwrap().stdout;
    assert_eq!(BASE64_STANDARD.decode(latin["patch_base64"].as_str().unwrap()).unwrap(), exact);
    assert_eq!(s.json(&["diff", "1a", "1a"])["files"], json!([]));

    assert!(read(s.json(&["report", "1"])["file"].as_str().unwrap().as_ref()).contains("<html"));
    assert!(read(s.json(&["export", "1a"])["file"].as_str().unwrap().as_ref()).contains("round 1"));
    s.run(&["export", "1", "-o", "-", "--json"]).fails(2, "cannot both");
    let ran = s.run(&["doctor", "--json"]);
    let doctor: Value = ran.out.parse().unwrap();
    let failed = doctor["checks"].as_array().unwrap().iter().find(|it| it["result"] == "wrong");
    assert_eq!(
        (ran.code, &doctor["ok"], &failed.unwrap()["subject"]),
        (1, &json!(false), &json!("roles"))
    );
}

#[test]
fn a_followed_status_tells_of_new_tasks_outlasts_a_crash_and_ends_with_its_task() {
    let waiter = "until [ -e $SCRATCH/go ]; do sleep 0.05; done; echo 42 > answer.txt";
    let s = scratch(GATE, &[("waiter", waiter)]);
    let follow = |args: &[&str]| {
        let mut child = s.command(BINARY).args(args).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        (child, lines.map(|line| line.unwrap().parse::<Value>().unwrap()))
    };
    let is =
        |state: &'static str| move |line: &Value| line["tasks"][0]["routes"][0]["state"] == state;
    let (mut all, mut every_line) = follow(&["status", "--follow"]);
    assert_eq!(every_line.next().unwrap()["tasks"], json!([]));
    s.start("waiter", &[]);
    every_line.find(is("working")).unwrap();

    let (mut one, mut lines) = follow(&["status", "1", "--follow"]);
    lines.find(is("working")).unwrap();
    kill_9(s.supervisor());
    crate::support::write(&s.path("go"), "");
    lines.find(is("ready")).unwrap();
    s.ok(&["pick", "1a"]);
    assert_eq!(lines.last().unwrap()["tasks"][0]["state"], "landed");
    assert!(one.wait().unwrap().success());

    every_line.find(is("landed")).unwrap();
    all.kill().unwrap();
    all.wait().unwrap();
}

#[test]
fn a_followed_status_has_the_whole_of_a_long_spec_and_its_digest() {
    let s = scratch("", &[]);
    s.ok(&["add", &"A long spec. ".repeat(500)]);
    let mut follow = s.command(BINARY);
    let mut child = follow.args(["status", "--follow"]).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(line.parse::<Value>().unwrap()["tasks"][0]["spec"], s.task("1")["spec"]);
}
