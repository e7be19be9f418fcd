//! The stored state of format 1, which every later version must open whole.
//!
//! Once a format is released its fixture stays as it is. Until then, this writes it anew:
//! `cargo test --test cli -- --ignored write_the_fixture`

use std::fs;
use std::path::{Path, PathBuf};

use photofinish::model::{Entry, Task, TaskSummary};
use photofinish::protocol::screen::Size;
use photofinish::workers::pty::{Recording, TapeEvent, Terminal};
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{Scratch, read, use_browser};
use crate::{ENDLESS, GATE, scratch};

const BUILDER: &str = r#"echo "at work in round $PHOTOFINISH_ROUND"
    echo $((40 + PHOTOFINISH_ROUND * PHOTOFINISH_ROUND / 2)) > answer.txt; echo noted > notes.txt"#;
const CRITIC: &str = r"printf 'DECISION: approve\nWHY: it is 42\nEVIDENCE: confirmed answer.txt:1\nMISSING: nothing\n'";
const CHECKS: &str = "[[critics]]\nagent = 'critic'\n[shots]\ndir = '.'\nviewports = ['390x844']\n";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures/format-1").join(name)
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
    let agents = [("builder", BUILDER), ("critic", CRITIC), ENDLESS];
    let mut s = scratch(&format!("{GATE}{CHECKS}"), &agents);
    assert!(use_browser(&mut s));
    let viewport = "<meta name=viewport content='width=device-width'><link rel=icon href='data:,'>";
    s.write(
        "index.html",
        &format!("{viewport}<p style='width: 900px; background: tan'>Too wide</p>"),
    );
    s.commit("Add a page");
    s.start("builder,endless", &[]);
    s.until_state("1a", "ready");
    s.ok(&["pick", "1a"]);
    s.start("endless", &[]);
    s.until_file("2a.pid");
    s.ok(&["kill", "2"]);
    s.ok(&["add", "A task that waits"]);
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
    let dump =
        paths(&s).iter().fold(dump.join(";\n"), |text, [real, stored]| text.replace(real, stored));
    fs::create_dir_all(fixture("")).unwrap();
    fs::write(fixture("ledger.sql"), dump + ";\n").unwrap();
    s.git(&[
        "bundle",
        "create",
        "--quiet",
        fixture("repository.bundle").to_str().unwrap(),
        "--branches",
        "--glob=refs/photofinish",
    ]);

    // Filled until it starts anew, so that it holds a checkpoint as well as every other event.
    let tape = s.state_folder().join("terminals/1a");
    let terminal = Terminal::open(&tape).unwrap();
    terminal.resize(Size { cols: 40, rows: 3 });
    terminal.play(TapeEvent::Output("\x1b[1;32mgreen 漢字\x1b[m\r\n".into()));
    while !tape.with_extension("previous").exists() {
        terminal.play(TapeEvent::Output([0; 256].as_slice().into()));
    }
    terminal.resize(Size { cols: 50, rows: 4 });
    terminal.banner("round 3");
    terminal.play(TapeEvent::Output("the end".into()));
    fs::copy(tape, fixture("tape")).unwrap();
}

/// Reading and writing again drops or changes no value. It may add some.
fn survives<T: Serialize + DeserializeOwned>(db: &Connection, sql: &str) {
    fn holds(new: &Value, old: &Value) -> bool {
        match (new, old) {
            (_, Value::Object(old)) => old.iter().all(|(key, old)| holds(&new[key], old)),
            (Value::Array(new), Value::Array(old)) => {
                new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
            }
            _ => new == old,
        }
    }
    let rows = column(db, sql);
    assert!(rows.len() >= 3);
    for row in rows {
        let again = serde_json::to_value(serde_json::from_str::<T>(&row).unwrap()).unwrap();
        assert!(holds(&again, &serde_json::from_str(&row).unwrap()), "{row}\nhas become\n{again}");
    }
}

#[test]
fn the_ledger_and_the_snapshots_of_format_1_open_whole() {
    let s = scratch("", &[ENDLESS]);
    let bundle = fixture("repository.bundle");
    s.git(&["fetch", "--quiet", "--update-head-ok", bundle.to_str().unwrap(), "+refs/*:refs/*"]);
    s.git(&["reset", "--quiet", "--hard"]);
    s.status();
    s.ok(&["stop"]);
    let path = s.state_folder().join("ledger.sqlite");
    for ending in ["sqlite", "sqlite-wal", "sqlite-shm"] {
        let _ = fs::remove_file(path.with_extension(ending));
    }
    let dump = read(&fixture("ledger.sql"));
    let dump = paths(&s).iter().fold(dump, |text, [real, stored]| text.replace(stored, real));
    let db = Connection::open(&path).unwrap();
    db.execute_batch(&dump).unwrap();
    survives::<Task>(&db, "SELECT state FROM tasks");
    survives::<TaskSummary>(&db, "SELECT summary FROM tasks");
    survives::<Entry>(&db, "SELECT entry FROM entries");
    drop(db);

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
fn a_tape_of_format_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape");
    let length = fs::copy(fixture("tape"), &path).unwrap();
    let recording = Recording::read(&path).unwrap();
    assert!(matches!(recording.entries().next().unwrap().event, TapeEvent::Checkpoint(_)));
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
