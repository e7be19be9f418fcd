//! The dashboard outlives what is behind it, and gives the terminal back however it ends.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::time::SystemTime;

use rustix::process::Signal;

use crate::screens::{LARGE, SMALL};
use crate::support::processes::{kill_9, parent, signal};
use crate::support::{Scratch, is_alive, read, write};
use crate::window::Window;

const ASKER: &str = "echo $$ >> $SCRATCH/pids; echo draft > notes.txt
    printf 'What is the answer? '; read answer; echo $answer > answer.txt";

fn scratch() -> Scratch {
    let s = Scratch::new();
    s.configure("[[gates]]\nname = 'answer'\nrun = 'grep 4 answer.txt'", &[("asker", ASKER)]);
    s
}

#[test]
fn after_an_upgrade_the_new_program_has_the_same_agent_with_its_screen() {
    let mut s = scratch();
    let (built, installed, fresh) = (s.binary.clone(), s.path("photofinish"), s.path("fresh"));
    fs::hard_link(&built, &installed).or_else(|_| fs::copy(&built, &installed).map(drop)).unwrap();
    s.binary = installed.clone();
    s.start("asker", &[]);
    let window = Window::open(&s, SMALL, &["open", "1"]);
    window.sees("What is the answer?");
    let (agent, old) = (s.until_file("pids"), s.supervisor());
    let keeper = parent(old);

    // By another process, since a test that forks meanwhile would keep our file open for writing.
    assert!(s.command("cp").args([&built, &fresh]).status().unwrap().success());
    fs::rename(fresh, &installed).unwrap();
    s.ok(&["add", "Another task"]);
    let new = s.supervisor();
    assert!(new != old && parent(new) == keeper && is_alive(&agent));
    let running = fs::metadata(format!("/proc/{new}/exe")).unwrap();
    assert_eq!(running.ino(), installed.metadata().unwrap().ino());

    Window::open(&s, SMALL, &["open", "1"]).sees("What is the answer?");
    window.sees("#2 awaits approval").press("\r42\r").sees("READY");
    assert_eq!(s.until_file("pids"), agent);
}

#[test]
fn a_dashboard_that_meets_a_newer_protocol_becomes_the_newer_program() {
    let s = scratch();
    s.start("asker", &[]);
    let window = Window::open(&s, SMALL, &["open", "1"]);
    window.sees("What is the answer?");
    let (state, newer) = (s.state_folder(), s.path("newer"));
    write(&newer, "#!/bin/sh\necho \"the newer one: $*\"; read _");
    fs::set_permissions(&newer, fs::Permissions::from_mode(0o755)).unwrap();
    window.signal(Signal::STOP);
    s.ok(&["stop"]);
    for name in ["socket", "program"] {
        let _ = fs::remove_file(state.join(name));
    }
    symlink(&newer, state.join("program")).unwrap();
    let listener = UnixListener::bind(state.join("socket")).unwrap();
    window.signal(Signal::CONT);
    let (mut client, _) = listener.accept().unwrap();
    client.write_all(&u32::MAX.to_be_bytes()).unwrap();
    window.sees("the newer one: open 1").is_given_back();
}

#[test]
fn the_dashboard_starts_a_keeper_when_that_has_died() {
    let s = scratch();
    s.start("asker", &[]);
    let window = Window::open(&s, SMALL, &["open", "1"]);
    window.sees("What is the answer?");
    kill_9(parent(s.supervisor()));
    window.sees("KILLED").press("u").sees("WORKING");
}

#[test]
fn a_route_that_lacked_a_login_is_restored_from_the_dashboard() {
    let s = Scratch::new();
    let program = s.path("bin/claude");
    write(&program, "#!/bin/sh\necho 'at work'; read _");
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    s.configure("critics = []\n[agents.claude]\nlogged_out = 'true'", &[]);
    s.start("claude", &[]);
    let window = Window::open(&s, LARGE, &["open", "1"]);
    window.sees("then restore the route").sees("u restores the selected route");
    window.press("u").sees("at work");
}

#[test]
fn a_kill_that_could_not_save_does_not_say_that_it_did() {
    let s = scratch();
    s.start("asker", &[]);
    let window = Window::open(&s, LARGE, &["open", "1"]);
    window.sees("+ draft");
    let refs = s.repo.join(".git/refs/photofinish/1a/journal/in-the-way");
    write(&refs, &s.git(&["rev-parse", "HEAD"]));
    window.press("x").sees("no file was removed");
    assert!(!window.text().contains("work is saved"), "{}", window.text());
}

#[test]
fn an_edit_whose_event_the_kernel_dropped_still_shows() {
    let s = scratch();
    s.start("asker", &[]);
    let window = Window::open(&s, LARGE, &["open", "1"]);
    window.sees("+ draft");
    let (supervisor, worktree) = (s.supervisor(), s.worktree("1a"));
    let room = read("/proc/sys/fs/inotify/max_queued_events".as_ref());
    let room: usize = room.trim().parse().unwrap();
    // In turn, since the kernel merges an event with an equal one before it.
    let files = ["answer.txt", "notes.txt"].map(|it| fs::File::open(worktree.join(it)).unwrap());

    assert!(signal(supervisor, Signal::STOP));
    let flooded = (files.iter().cycle().take(2 * room))
        .try_for_each(|file| file.set_modified(SystemTime::now()))
        .and_then(|()| fs::write(worktree.join("late.txt"), "unheard of\n"));
    assert!(signal(supervisor, Signal::CONT));
    flooded.unwrap();
    window.sees("+ unheard of");
}

#[test]
fn doctor_gives_up_on_a_terminal_that_answers_nothing() {
    let s = scratch();
    let mut window = Window::open(&s, LARGE, &["doctor"]);
    window.exits_unanswered();
    assert!(window.echoes_lines());
    window.sees("screenshots are drawn in coloured blocks");
    assert!(window.output().contains("\x1b[16t"), "it never asked");
}

#[test]
fn every_signal_that_can_be_caught_gives_the_terminal_back() {
    let s = scratch();
    for signal in [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM] {
        let mut window = Window::open(&s, SMALL, &[]);
        window.sees("No tasks yet").signal(signal);
        window.is_given_back();
        assert!(window.exits());
    }
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_stays_in_its_pane_and_any_other_gives_the_terminal_back() {
    let mut s = scratch();
    s.env.insert("PHOTOFINISH_TRIP".into(), s.path("trip").into());
    write(&s.path("trip"), "pane");
    s.start("asker", &[]);
    let mut window = Window::open(&s, LARGE, &["open", "1"]);
    window.sees("A bug keeps this from being drawn").sees("What is the answer?");
    write(&s.path("trip"), "");
    window.press("\t").sees("+ draft");

    write(&s.path("trip"), "key");
    window.press("j").sees("tripped in a key").is_given_back();
    assert!(!window.exits() && is_alive(&s.until_file("pids")));
}

#[test]
fn no_gate_or_filter_can_reach_the_persons_terminal_or_wait_for_input() {
    let s = Scratch::new();
    let probe = "! (echo INTRUDER > /dev/tty) && cat";
    let settings = format!("[[gates]]\nname = 'deaf'\nrun = '{probe}'");
    s.configure(&settings, &[("a", "echo 42 > answer.txt")]);
    s.write(".git/info/attributes", "answer.txt filter=probe\n");
    s.git(&["config", "filter.probe.smudge", &format!("echo > $SCRATCH/filtered; {probe}")]);
    s.git(&["config", "filter.probe.clean", "cat"]);
    s.git(&["config", "filter.probe.required", "true"]);
    Window::open(&s, SMALL, &["run", "Go", "--agents", "a"]).sees("READY");
    s.until_file("filtered");
}
