//! The supervisor and the keeper: coming, going, dying, and what they store.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::processes::kill_9;
use crate::support::{BINARY, Ran, Scratch, is_alive, until, write};
use crate::{ENDLESS, GATE, RIGHT, scratch};

fn parent(pid: i32) -> i32 {
    let ran = Ran::of(Command::new("ps").args(["-o", "ppid=", "-p", &pid.to_string()]));
    ran.success().trim().parse().unwrap()
}

#[test]
fn supervisor_and_keeper_exit_when_nothing_runs() {
    let s = scratch(GATE, &[RIGHT]);
    s.start("right", &[]);
    s.wait("1");
    let supervisor = s.supervisor();
    let both = [supervisor, parent(supervisor)].map(|pid| pid.to_string());
    until("both are gone", || both.iter().all(|pid| !is_alive(pid)).then_some(()));
    assert_eq!(s.route("1a")["state"], "ready");
}

#[test]
fn commands_that_start_at_once_share_one_supervisor() {
    let s = Scratch::new();
    let add = |_| s.command(BINARY).args(["add", "A task"]).stdout(Stdio::piped()).spawn().unwrap();
    let adds: Vec<_> = (0..6).map(add).collect();
    let mut ids: Vec<_> =
        adds.into_iter().map(|add| add.wait_with_output().unwrap().stdout).collect();
    ids.sort();
    assert_eq!(ids.concat(), b"1\n2\n3\n4\n5\n6\n");
}

#[test]
fn a_new_supervisor_adopts_the_same_agent_and_keeps_its_environment() {
    let agent = "echo $$ >> $SCRATCH/pids; until [ -e $SCRATCH/go ]; do sleep 0.05; done; echo 42 > answer.txt";
    let mut s = scratch(
        "[[gates]]\nname = 'env'\nrun = 'test $MARK = first'",
        &[("patient", agent), ENDLESS],
    );
    // The supervisor is started, and kept up, by a command that has no such variable.
    s.start("endless", &[]);
    s.env.insert("MARK".into(), "first".into());
    s.start("patient", &[]);
    s.env.remove("MARK");
    let (agent, old) = (s.until_file("pids"), s.supervisor());
    kill_9(old);
    assert_ne!(s.supervisor(), old);
    assert!(is_alive(&agent));
    write(&s.path("go"), "");
    assert_eq!((s.wait("2"), s.until_file("pids")), (0, agent));
}

#[test]
fn when_the_keeper_dies_its_agents_end_and_their_work_is_saved() {
    let s = scratch(GATE, &[ENDLESS]);
    s.start("endless", &[]);
    let agent = s.until_file("1a.pid");
    kill_9(parent(s.supervisor()));
    until("the agent is gone", || (!is_alive(&agent)).then_some(()));
    let route = s.until_state("1a", "killed");
    assert_eq!(route["diff"], json!({"files": 1, "added": 1, "removed": 0}));
}

#[test]
fn no_value_of_the_environment_is_stored() {
    let agent =
        "[agents.keyed]\nextends = 'inner'\nenv = { A = '${MADE_UP_KEY}', B = 'literal-key-2' }\n";
    let inner = ("inner", "[ $A$B = $MADE_UP_KEY'literal-key-2' ] && echo 42 > answer.txt");
    let mut s = scratch(&format!("{GATE}{agent}"), &[inner]);
    s.env.insert("MADE_UP_KEY".into(), "made-up-key-1".into());
    s.start("keyed", &[]);
    assert_eq!(s.wait("1"), 0);
    s.ok(&["stop"]);
    let search = ["-rl", "-e", "made-up-key-1", "-e", "literal-key-2"];
    let found = Ran::of(Command::new("grep").args(search).arg(s.state_folder()));
    assert_eq!((found.code, found.out), (1, String::new()));
}

#[test]
fn a_newer_ledger_is_refused_untouched() {
    let s = Scratch::new();
    s.ok(&["add", "A task"]);
    s.ok(&["stop"]);
    let path = s.state_folder().join("ledger.sqlite");
    let ledger = rusqlite::Connection::open(&path).unwrap();
    assert_eq!(ledger.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
    ledger.pragma_update(None, "user_version", 99).unwrap();
    drop(ledger);
    let before = std::fs::read(&path).unwrap();
    s.run(&["status"]).fails(1, "format 99");
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn a_data_folder_with_a_long_path_works() {
    let mut s = Scratch::new();
    s.env.insert("XDG_DATA_HOME".into(), s.path(&"deep ".repeat(30)).into());
    assert_eq!(s.ok(&["add", "A task"]), "1");
}
