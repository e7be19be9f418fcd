//! Stored states of format 1, which every later version must open whole.
//!
//! A fixture that is released stays as it is. For a new one, give [`write_the_fixture`] another
//! folder and run `cargo test --test cli -- --ignored write_the_fixture`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use photofinish::model::{Entry, Happening, Moment, Task, TaskSummary};
use photofinish::protocol::screen::Size;
use photofinish::workers::pty::{Recording, TapeEvent, Terminal};
use photofinish::workers::recording::reel;
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{Scratch, have_sandbox, read, until};
use crate::{ENDLESS, GATE, RIGHT, scratch};

/// With rounds, a critic, shots, a landing and a tape.
const FIRST: &str = "format-1";
/// With the sandbox's fields, a reel and a triaged task.
const SANDBOX: &str = "format-1-sandbox";

fn fixture(state: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures").join(state).join(name)
}

/// A scratch folder's paths with what the fixture has for them, as text and as JSON lists of bytes.
fn paths(s: &Scratch) -> Vec<[String; 2]> {
    let bytes = |path: &String| Vec::from_iter(path.bytes().map(|it| it.to_string())).join(",");
    let places = [(s.state_folder(), "/fixture/state"), (s.path(""), "/fixture/scratch/")];
    let places = places.map(|(real, stored)| [real.display().to_string(), stored.into()]);
    places.into_iter().flat_map(|pair| [pair.each_ref().map(bytes), pair]).collect()
}

fn column(db: &Connection, sql: &str) -> Vec<String> {
    let mut statement = db.prepare(sql).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
#[ignore = "writes the fixture"]
fn write_the_fixture() {
    assert!(have_sandbox());
    let settings = r#"
        [sandbox]
        writable = ["~/listed"]
        free = ["shots"]
        [agents.bound]
        command = ["sh", "-c", "echo 42 > answer.txt"]
        sandbox = true
        [[gates]]
        name = "first"
        run = "echo > ~/first"
        [[gates]]
        name = "second"
        run = "echo > ~/second""#;
    let s = scratch(settings, &[("stray", "echo 42 > answer.txt; echo > $SCRATCH/repo/stray.txt")]);
    s.wait(&s.start("bound,stray", &[]));
    s.ok(&["free", "1", "first"]);
    s.wait("1");
    s.configure(&format!("{GATE}[worktree]\nsetup = 'echo > ~/note'"), &[RIGHT]);
    s.wait(&s.start("right", &[]));
    let writer = r"printf 'KIND: fix\nRISKS: security: it shows\nREADY: yes\nBEHAVIOUR: It says 42.\nPROOF: The gate.\n'";
    s.configure("[roles]\nwriter = 'writer'", &[("writer", writer)]);
    s.ok(&["add", "The answer is off"]);
    until("it is triaged", || (s.task("3")["triage"]["kind"] == "fix").then_some(()));
    s.ok(&["stop"]);

    let db = Connection::open(s.state_folder().join("ledger.sqlite")).unwrap();
    let mut dump = column(&db, "SELECT sql FROM sqlite_schema WHERE type = 'table'");
    for table in column(&db, "SELECT name FROM sqlite_schema WHERE type = 'table'") {
        let quoted = format!("SELECT 'quote(' || name || ')' FROM pragma_table_info('{table}')");
        let values = column(&db, &quoted).join(" || ', ' || ");
        let inserts =
            format!("SELECT 'INSERT INTO {table} VALUES (' || {values} || ')' FROM {table}");
        dump.extend(column(&db, &inserts));
    }
    dump.extend(column(
        &db,
        "SELECT sql FROM sqlite_schema WHERE type != 'table' AND sql NOT NULL",
    ));
    dump.extend(column(
        &db,
        "SELECT 'PRAGMA user_version = ' || user_version FROM pragma_user_version",
    ));
    let stored = |text| paths(&s).iter().fold(text, |text: String, [a, b]| text.replace(a, b));
    let dump = stored(dump.join(";\n"));
    fs::create_dir(fixture(SANDBOX, "")).unwrap();
    fs::write(fixture(SANDBOX, "ledger.sql"), dump + ";\n").unwrap();
    s.git(&[
        "bundle",
        "create",
        "--quiet",
        fixture(SANDBOX, "repository.bundle").to_str().unwrap(),
        "--branches",
        "--glob=refs/photofinish",
    ]);
    for moment in reel::read(&s.state_folder().join("terminals/1.reel")).unwrap() {
        let moment = serde_json::from_str(&stored(serde_json::to_string(&moment).unwrap()));
        reel::append(&fixture(SANDBOX, "reel"), &moment.unwrap()).unwrap();
    }
}

/// Reading and writing again drops or changes no value. It may add some.
fn survives<T: Serialize + DeserializeOwned>(rows: &[String]) {
    fn holds(new: &Value, old: &Value) -> bool {
        match (new, old) {
            (_, Value::Object(old)) => old.iter().all(|(key, old)| holds(&new[key], old)),
            (Value::Array(new), Value::Array(old)) => {
                new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
            }
            _ => new == old,
        }
    }
    assert!(rows.len() >= 3);
    for row in rows {
        let again = serde_json::to_value(serde_json::from_str::<T>(row).unwrap()).unwrap();
        assert!(holds(&again, &serde_json::from_str(row).unwrap()), "{row}\nhas become\n{again}");
    }
}

/// A scratch folder whose repository and ledger are those of a stored state.
fn restored(state: &str) -> Scratch {
    let s = scratch("", &[ENDLESS]);
    let bundle = fixture(state, "repository.bundle");
    s.git(&["fetch", "--quiet", "--update-head-ok", bundle.to_str().unwrap(), "+refs/*:refs/*"]);
    s.git(&["reset", "--quiet", "--hard"]);
    s.status();
    s.ok(&["stop"]);
    let path = s.state_folder().join("ledger.sqlite");
    for ending in ["sqlite", "sqlite-wal", "sqlite-shm"] {
        let _ = fs::remove_file(path.with_extension(ending));
    }
    let dump = read(&fixture(state, "ledger.sql"));
    let dump = paths(&s).iter().fold(dump, |text, [real, stored]| text.replace(stored, real));
    let db = Connection::open(&path).unwrap();
    db.execute_batch(&dump).unwrap();
    survives::<Task>(&column(&db, "SELECT state FROM tasks"));
    survives::<TaskSummary>(&column(&db, "SELECT summary FROM tasks"));
    survives::<Entry>(&column(&db, "SELECT entry FROM entries"));
    s
}

#[test]
fn the_ledger_and_the_snapshots_of_format_1_open_whole() {
    let s = restored(FIRST);
    let tasks = &s.status()["tasks"];
    assert_eq!([0, 1, 2].map(|index| &tasks[index]["state"]), ["landed", "closed", "inbox"]);
    assert_eq!(tasks[0]["landed"]["commit"], s.git(&["rev-parse", "main"]));
    let (winner, killed) = (&tasks[0]["routes"][0], &tasks[1]["routes"][0]);
    assert_eq!(winner["attempts"], json!([{"round": 1, "failure": "gate test failed"}]));
    assert_eq!([&winner["gates"][0]["result"], &winner["critics"][0]["why"]], ["pass", "it is 42"]);
    assert_eq!(winner["shots"][0]["findings"][0]["kind"], "overflow");
    assert_eq!([&killed["state"], &tasks[2]["title"]], ["killed", "A task that waits"]);
    assert!(s.ok(&["stats"]).contains("builder") && s.ok(&["diff", "1a"]).contains("+noted"));
    s.ok(&["restore", "1a"]);
    assert_eq!(read(&s.worktree("1a").join("notes.txt")), "noted\n");
    assert!(s.ok(&["diff", "2a"]).contains("+draft"));
    assert_eq!(s.ok(&["add", "Another"]), "4");
}

#[test]
fn the_sandboxs_fields_a_reel_and_a_triaged_task_of_format_1_open_whole() {
    let s = restored(SANDBOX);
    let (path, bytes) = (fixture(SANDBOX, "reel"), fs::read(fixture(SANDBOX, "reel")).unwrap());
    let (mut rest, mut frames) = (bytes.strip_prefix(b"photofinish reel 1\n").unwrap(), Vec::new());
    while let Some((length, after)) = rest.split_first_chunk() {
        let (body, after) = after.split_at(u32::from_le_bytes(*length) as usize);
        let json = lz4_flex::block::decompress_size_prepended(body).unwrap();
        frames.push(String::from_utf8(json).unwrap());
        rest = after;
    }
    survives::<Moment>(&frames);
    let moments = reel::read(&path).unwrap();
    assert_eq!(moments.len(), frames.len());
    let errors = moments.iter().filter_map(|moment| match &moment.what {
        Happening::Task(task) => Some(task.run()?.sandbox_error()?.to_string()),
        _ => None,
    });
    let error =
        |gate| format!("sandbox error: {gate} may not write to /fixture/scratch/home/{gate}");
    assert_eq!(BTreeSet::from_iter(errors), ["first", "second"].map(error).into());

    let tasks = &s.status()["tasks"];
    assert_eq!(tasks[0]["disturbed"], json!(["your checkout changed: stray.txt"]));
    assert_eq!(tasks[2]["triage"]["risks"], json!([{"area": "security", "why": "it shows"}]));
    assert!(s.ok(&["log", "1"]).contains("freed") && s.ok(&["diff", "1a"]).contains("+42"));
    assert!(s.ok(&["log", "2"]).contains("setup may not write to"));
    fs::copy(path, s.state_folder().join("terminals/1.reel")).unwrap();
    s.ok(&["export", "1"]);
}

#[test]
fn a_tape_of_format_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape");
    let length = fs::copy(fixture(FIRST, "tape"), &path).unwrap();
    let recording = Recording::read(&path).unwrap();
    std::assert_matches!(recording.entries().next().unwrap().event, TapeEvent::Checkpoint(_));
    let terminal = Terminal::open(&path).unwrap();
    let text = terminal.tail(20);
    let lines = Vec::from_iter(text.lines().map(|line| line.trim_matches(['─', ' '])));
    let rounds = ["round 1", "at work in round 1", "round 2", "at work in round 2"];
    assert_eq!(lines, [&rounds[..], &["green 漢字", "round 3", "the end"]].concat());
    assert_eq!(terminal.size(), Size { cols: 50, rows: 4 });
    assert_eq!(path.metadata().unwrap().len(), length, "no entry was dropped as cut short");
}

#[test]
fn a_newer_tape_is_left_untouched_and_stops_no_agent() {
    let s = scratch(GATE, &[ENDLESS]);
    s.status();
    let tape = s.state_folder().join("terminals/1a");
    fs::write(&tape, "photofinish tape 2\nof the future").unwrap();
    s.start("endless", &[]);
    s.until_file("1a.pid");
    s.ok(&["stop"]);
    assert_eq!(read(&tape), "photofinish tape 2\nof the future");
}
