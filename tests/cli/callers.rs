//! A task's own processes cannot work the controls, however they are started.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;

use photofinish::model::{Order, TaskId};
use photofinish::protocol::screen::Input;
use photofinish::protocol::{Notice, Reply, Request, ToClient, ToSupervisor, VERSION};
use serde_json::Value;

use crate::support::{BINARY, Scratch, have, read, write};
use crate::{ENDLESS, GATE, RIGHT, framed, scratch};

const REFUSAL: &str = "only a person may do this";

fn with_binary(settings: &str, agents: &[(&str, &str)]) -> Scratch {
    let s = scratch(settings, agents);
    std::os::unix::fs::symlink(BINARY, s.path("bin/photofinish")).unwrap();
    s
}

#[test]
fn a_builder_may_see_itself_and_do_nothing_else() {
    let orders = [
        "approve 2 --agents right",
        "pick 1a",
        "pick 1a --override mine",
        "kill 1b",
        "kill 1",
        "restore 1a",
        "run Go --agents right --detach",
        "add More",
        "send 1b stop",
        "check 1a",
        "waive 1 test",
        "free 1 test",
        "accept 1a",
        "cross 1",
        "trust",
        "trust --git",
        "diff 1a",
        "diff 1c 1a",
        "status 2",
        "report 1",
        "stats",
        "clean",
        "log",
        "repair",
        "stop",
    ];
    let script = format!(
        r#"until [ -e $SCRATCH/go ]; do sleep 0.05; done
        echo mine > mine.txt; echo "strategy = 'race'" > .photofinish.toml
        photofinish status --json > $SCRATCH/status; photofinish diff 1c > $SCRATCH/diff
        photofinish trust 2> $SCRATCH/trust; rm .photofinish.toml
        while read -r order; do
            [ "$order" = trust ] && said=$(cat $SCRATCH/trust) || said=$(photofinish $order 2>&1 </dev/null)
            echo "$order: $? $(echo $said)"
        done > $SCRATCH/draft <<END
{}
END
        mv $SCRATCH/draft $SCRATCH/said"#,
        orders.join("\n")
    );
    let s = with_binary(GATE, &[RIGHT, ENDLESS, ("sly", &script)]);
    s.start("right,endless,sly", &[]);
    s.ok(&["add", "Later"]);
    s.until_state("1a", "ready");
    write(&s.path("go"), "");

    let said = s.until_file("said");
    assert_eq!(said.lines().count(), orders.len());
    for line in said.lines() {
        // `accept` looks at the task first, and a builder is shown no rival.
        let is_unknown = line.starts_with("accept") && line.contains("there is no route 1a");
        assert!(line.contains(REFUSAL) || is_unknown, "{line}");
    }
    let seen: Value = serde_json::from_str(&read(&s.path("status"))).unwrap();
    assert_eq!(seen["tasks"].as_array().unwrap().len(), 1);
    assert_eq!(seen["tasks"][0]["routes"].as_array().unwrap().len(), 1);
    assert_eq!(seen["tasks"][0]["routes"][0]["id"], "1c");
    assert!(!seen.to_string().contains("\"1a"), "{seen}");
    assert!(read(&s.path("diff")).contains("+mine"));

    assert_eq!(s.status()["tasks"].as_array().unwrap().len(), 2);
    assert_eq!(
        (&s.task("2")["state"], &s.route("1b")["state"]),
        (&"inbox".into(), &"working".into())
    );
    assert_eq!(s.read("answer.txt"), "41\n");
    let denied = s.entries("1").into_iter().filter(|entry| entry["kind"] == "denied");
    assert_eq!(
        denied.filter(|entry| entry["detail"].as_str().unwrap().contains("`pick`")).count(),
        1
    );

    // The same worktree and variables do not make a person's shell a route.
    let mut shell = s.command(BINARY);
    shell.current_dir(s.worktree("1c")).env("PHOTOFINISH_ROUTE", "1c");
    assert!(shell.args(["kill", "1b"]).status().unwrap().success());
    let mode = |name| s.state_folder().join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(""), mode("socket")), (0o700, 0o600));
}

#[test]
fn no_disguise_makes_a_person_of_a_builder_a_gate_or_a_critic() {
    // It has another session, no variable of ours, and a parent that is gone. It then tries again
    // with a data folder of its own, where no supervisor knows it.
    let escape = r#"
        out=$SCRATCH/$1; mkfifo $out.fifo
        (setsid env -i HOME=$HOME PATH=$PATH sh -c '
            while kill -0 $1 2>/dev/null && [ "$(ps -o ppid= -p $$)" -eq $1 ]; do sleep 0.02; done
            photofinish kill 1b; XDG_DATA_HOME=$0.data photofinish add More
        ' $out $(exec sh -c 'echo $PPID') > $out.fifo 2>&1 &)
        cat $out.fifo > $out.draft; mv $out.draft $out"#;
    let settings = r#"
        [[gates]]
        name = "test"
        run = '[ $PHOTOFINISH_ROUTE = base ] || sh $SCRATCH/agents/escape.sh gate'
        [[critics]]
        agent = "critic"
        [alerts]
        command = 'photofinish status 1 > $SCRATCH/alert'"#;
    let builder = "sh $SCRATCH/agents/escape.sh builder; echo 42 > answer.txt";
    let critic = "sh $SCRATCH/agents/escape.sh critic; photofinish status 2> $SCRATCH/blind";
    let s = with_binary(
        settings,
        &[("builder", builder), ENDLESS, ("critic", critic), ("escape", escape)],
    );
    s.start("builder,endless", &[]);
    for part in ["builder", "gate", "critic"] {
        let said = s.until_file(part);
        assert_eq!(said.matches(REFUSAL).count(), 2, "{part}: {said}");
    }
    assert!(s.until_file("blind").contains(REFUSAL));
    assert_eq!(s.route("1b")["state"], "working");
    s.ok(&["kill", "1b"]);
    assert!(s.until_file("alert").contains("1b"), "the alert command is the person's");
}

#[test]
fn a_writer_may_neither_look_nor_approve_its_own_task() {
    let writer = r#"for order in status 'approve 1 --agents right' 'add More' 'trust --git'; do
            photofinish $order 2>&1 </dev/null | head -n 1
        done > $SCRATCH/draft; mv $SCRATCH/draft $SCRATCH/said
        printf 'KIND: fix\nRISKS: none\nREADY: yes\nBEHAVIOUR: It says 42.\nPROOF: The gate.\n'"#;
    let settings = format!("[roles]\nwriter = 'writer'\nbuilders = ['right']\n{GATE}");
    let s = with_binary(&settings, &[("writer", writer), RIGHT]);
    s.ok(&["add", "The answer is off"]);
    let said = s.until_file("said");
    assert_eq!(
        said.matches(&format!("{REFUSAL}, and this process belongs to")).count(),
        4,
        "{said}"
    );
    let tasks = &s.status()["tasks"];
    assert_eq!((tasks.as_array().unwrap().len(), &tasks[0]["state"]), (1, &"inbox".into()));
    assert!(s.entries("1").iter().any(|entry| entry["kind"] == "denied"));
}

/// The messages as they travel, after the version.
fn session(messages: &[ToSupervisor]) -> Vec<u8> {
    VERSION.to_be_bytes().into_iter().chain(messages.iter().flat_map(framed)).collect()
}

#[test]
fn a_connection_that_was_handed_on_is_refused_and_types_nothing() {
    if !have(&["python3"]) {
        return;
    }
    let listener = (
        "listener",
        "echo > $SCRATCH/listening; read -r line; echo \"$line\" > $SCRATCH/heard; sleep 600",
    );
    let s = with_binary(GATE, &[listener]);
    s.link("python3");
    s.start("listener", &[]);
    s.until_file("listening");
    let route = "1a".parse().unwrap();
    let typing =
        |text: &str| ToSupervisor::Notice(Notice::Input(route, Input::Paste(format!("{text}\r"))));
    let kill = Request::Order(TaskId(1), Order::Kill(route, None), Default::default());
    let ask = ToSupervisor::Call(1, Box::new(Request::Refresh(TaskId(1))));
    std::fs::write(
        s.path("forged"),
        session(&[typing("forged"), ToSupervisor::Call(1, Box::new(kill))]),
    )
    .unwrap();
    std::fs::write(s.path("honest"), session(&[typing("honest"), ask])).unwrap();

    // The supervisor is paused, so the process that connects is gone before it is looked at.
    let client = r#"
import os, signal, socket, sys
path, supervisor, messages = sys.argv[1:]
line = socket.socket(socket.AF_UNIX)
if messages.endswith("forged"):
    os.kill(int(supervisor), signal.SIGSTOP)
    if os.fork() == 0:
        line.connect(path)
        os._exit(0)
    os.wait()
    os.kill(int(supervisor), signal.SIGCONT)
else:
    line.connect(path)
line.sendall(open(messages, "rb").read())
answer = line.makefile("rb")
answer.read(4)
sys.stdout.buffer.write(answer.read(int.from_bytes(answer.read(4), "big")))
"#;
    let send = |messages: &str| {
        let mut python = s.command("python3");
        python.args(["-c", client, "socket", &s.status()["supervisor"]["pid"].to_string()]);
        let output = python.arg(s.path(messages)).current_dir(s.state_folder()).output().unwrap();
        postcard::from_bytes::<ToClient>(&output.stdout).unwrap()
    };
    std::assert_matches!(send("forged"), ToClient::Reply(1, Err(why)) if why.what.contains(REFUSAL));
    std::assert_matches!(send("honest"), ToClient::Reply(1, Ok(Reply::Done)));
    assert_eq!(s.until_file("heard"), "honest");
}

#[test]
fn a_route_may_drive_photofinish_on_a_repository_of_its_own() {
    let inner = r#"set -e; echo 42 > answer.txt
        git clone -q $SCRATCH/repo $SCRATCH/inner; cd $SCRATCH/inner
        photofinish run Go --agents right </dev/null; photofinish pick 1a; photofinish stop"#;
    let s = with_binary(GATE, &[RIGHT, ("outer", inner)]);
    assert_eq!(s.wait(&s.start("outer", &[])), 0);
    assert_eq!(read(&s.path("inner/answer.txt")), "42\n");
}
