//! The program is replaced, or the repository moved, under running agents.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::net::UnixListener;

use super::sh;
use crate::support::processes::kill_9;
use crate::support::{is_alive, write, write_program};
use crate::{ENDLESS, GATE, RIGHT, scratch};

#[test]
fn a_replacement_that_does_not_run_takes_no_agent_down() {
    let mut s = scratch(GATE, &[ENDLESS]);
    let (built, installed) = (s.binary.clone(), s.path("photofinish"));
    fs::hard_link(&built, &installed).or_else(|_| fs::copy(&built, &installed).map(drop)).unwrap();
    s.binary = installed.clone();
    s.start("endless", &[]);
    let (agent, supervisor) = (s.until_file("1a.pid"), s.supervisor());
    s.binary = built;

    fs::remove_file(&installed).unwrap();
    write(&installed, "half copied");
    assert_eq!(s.supervisor(), supervisor);
    // With no program to start from, the keeper starts a supervisor of its own version.
    kill_9(supervisor);
    let supervisor = s.supervisor();
    write_program(&installed, "exit 1");
    assert_eq!(s.supervisor(), supervisor);

    // As after a package manager has put the new version elsewhere.
    fs::remove_file(&installed).unwrap();
    let successor = s.supervisor();
    assert_eq!(fs::read_link(format!("/proc/{successor}/exe")).unwrap(), s.binary);
    assert!(successor != supervisor && is_alive(&agent));
    assert_eq!(s.route("1a")["state"], "working");
}

#[test]
fn a_client_offers_its_program_to_an_older_protocol_and_yields_to_a_newer() {
    let s = scratch(GATE, &[]);
    s.ok(&["add", "A task"]);
    s.ok(&["stop"]);
    let (socket, program) = (s.state_folder().join("socket"), s.state_folder().join("program"));
    fs::remove_file(&program).unwrap();
    std::os::unix::fs::symlink("/bin/true", &program).unwrap();
    // Held as by a keeper, so that the client cannot simply start its own.
    let lock = fs::File::open(s.state_folder().join("lock")).unwrap();
    lock.lock().unwrap();
    let listener = UnixListener::bind(&socket).unwrap();
    let greet = |version: u32| {
        let (mut client, _) = listener.accept().unwrap();
        client.write_all(&version.to_be_bytes()).unwrap();
        client.read_to_end(&mut Vec::new()).unwrap();
    };
    std::thread::scope(|scope| {
        scope.spawn(|| greet(u32::MAX));
        s.run(&["status"]).fails(1, "use that version, which is /bin/true");
    });
    std::thread::scope(|scope| {
        let status = scope.spawn(|| s.ok(&["status"]));
        greet(0);
        let (next, _) = listener.accept().unwrap();
        assert_eq!(program.read_link().unwrap(), s.binary);
        fs::remove_file(&socket).unwrap();
        drop((next, lock));
        assert!(status.join().unwrap().contains("A task"));
    });
}

#[test]
fn a_repository_that_is_moved_keeps_its_tasks_and_agents() {
    let mut s = scratch(GATE, &[RIGHT, ENDLESS]);
    s.start("right,endless", &[]);
    s.until_state("1a", "ready");
    let (agent, old) = (s.until_file("1b.pid"), s.repo.clone());
    s.repo = s.path("else where/renamed");
    fs::create_dir(s.path("else where")).unwrap();
    fs::rename(&old, &s.repo).unwrap();
    // Another repository has come to the old place, and is used first.
    sh(&s, &format!("git clone -q . '{0}'; cp -a . ../copy", old.display()));
    let new = std::mem::replace(&mut s.repo, old.clone());
    assert_eq!(s.ok(&["add", "Of the clone"]), "1");
    s.ok(&["stop"]);
    s.repo = new.clone();

    assert_eq!(s.route("1b")["state"], "working");
    assert!(is_alive(&agent));
    assert_eq!(s.git(&["-C", s.worktree("1b").to_str().unwrap(), "status", "-s"]), "?? draft.txt");
    s.repo = s.path("else where/copy");
    assert_eq!(s.status()["tasks"], serde_json::json!([]));
    s.ok(&["stop"]);
    s.repo = new;
    s.ok(&["pick", "1a"]);
    assert_eq!(s.read("answer.txt"), "42\n");
    assert_eq!(fs::read_to_string(old.join("answer.txt")).unwrap(), "41\n");
}
