//! A person at the real dashboard, with real agents, gates and git behind it.

use std::os::unix::fs::PermissionsExt;

use photofinish::protocol::screen::{CursorShape, Input};
use rustix::process::{Pid, Signal, kill_process};
use terminput::{KeyCode, KeyEvent, KeyModifiers};

use crate::screens::{LARGE, SMALL};
use crate::support::{Ran, Scratch, is_alive, use_browser, write};
use crate::window::Window;

const SETTINGS: &str = "[roles]\nbuilders = ['asker', 'idler']\n\
                        [[gates]]\nname = 'answer'\nrun = 'grep -x 42 answer.txt || grep 41 answer.txt'";
const ASKER: &str = "printf 'What is the answer? '; read answer; echo $answer > answer.txt";
const IDLER: &str = "echo draft > notes.txt; echo idling; echo $$ > $SCRATCH/idler; exec sleep 600";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.configure(SETTINGS, &[("asker", ASKER), ("idler", IDLER)]);
    scratch
}

#[test]
fn a_task_is_written_approved_typed_to_killed_restored_and_landed() {
    let scratch = scratch();
    let mut window = Window::open(&scratch, LARGE, &[]);
    window
        .sees("No tasks yet")
        .sees("asker")
        .press("\rMake it 42\r")
        .sees("grep -x 42 answer.txt")
        .press("a");
    window.sees("What is the answer?").sees("+ draft");
    let idler = scratch.until_file("idler");

    window.press("\r42\r\x11").sees("READY").sees("+ 42");
    window.press("2x").sees("KILLED").sees("1a leads");
    window.until("the title", |window| window.terminal.title().starts_with("▲ 1a leads"));
    assert!(!is_alive(&idler));
    window.press("u").sees("WORKING");
    assert_eq!(scratch.route("1b")["state"], "working");

    window.press("1p").sees("Land 1a on main?").press("\r").sees("Landed 1a on main");
    assert_eq!(scratch.read("answer.txt"), "42\n");

    window.press("L").sees("restored").press("q");
    assert!(window.exits());
    window.is_given_back();
}

#[test]
fn a_gate_that_the_sandbox_stops_is_freed_with_one_key() {
    if !crate::support::have_sandbox() {
        return;
    }
    let scratch = Scratch::new();
    let gate = "[[gates]]\nname = 'noting'\nrun = 'echo > ~/note'";
    scratch.configure(gate, &[("right", "echo 42 > answer.txt")]);
    scratch.wait(&scratch.start("right", &[]));
    let window = Window::open(&scratch, LARGE, &["open", "1"]);
    window.sees("FLAGGED").sees("sandbox error: noting");
    assert!(!scratch.path("home/note").exists());
    window.press("F").sees("READY");
    assert!(scratch.path("home/note").exists());
    window.press("F").sees("The sandbox has stopped nothing");
}

#[test]
fn a_missing_program_and_input_that_is_lost_are_told_of() {
    let scratch = Scratch::new();
    let deaf = "stty raw -echo; echo deaf; exec sleep 600";
    scratch.configure("[[gates]]\nname = 'lint'\nrun = 'no-such-linter'", &[("a", deaf)]);
    scratch.start("a", &[]);
    let window = Window::open(&scratch, SMALL, &["open", "1"]);
    window.sees("cannot run on the base: a program is missing").sees("no-such-linter");

    // In two halves, since this window's own queue has the same limit.
    let half = Input::Paste("x".repeat(1_200_000));
    window.sees("deaf").press("\r").send(&half);
    window.until("room for the second half", |window| window.terminal.input(&half));
    window.sees("1a did not get that input");
    window.press("\x11?").until("the notice goes", |it| !it.text().contains("did not get"));
}

#[test]
fn agents_outlive_the_dashboard_however_it_ends() {
    let scratch = scratch();
    scratch.start("idler", &[]);
    let idler = scratch.until_file("idler");
    let endings: [fn(&mut Window); 4] = [
        |window| window.close(),
        |window| window.signal(Signal::KILL),
        |window| {
            window.signal(Signal::TERM);
            window.is_given_back();
        },
        |window| window.press("q").is_given_back(),
    ];
    for end in endings {
        let mut window = Window::open(&scratch, SMALL, &["open", "1"]);
        window.sees("idling").sees("WORKING");
        end(&mut window);
        window.exits();
        assert!(is_alive(&idler));
    }
}

#[test]
fn the_dashboard_finds_a_restarted_supervisor_and_leaves_after_stop() {
    let scratch = scratch();
    scratch.start("asker", &[]);
    let mut window = Window::open(&scratch, SMALL, &["open", "1"]);
    window.sees("What is the answer?");
    let supervisor = scratch.status()["supervisor"]["pid"].as_i64().unwrap();
    kill_process(Pid::from_raw(supervisor as i32).unwrap(), Signal::KILL).unwrap();
    crate::support::until("it is gone", || (!is_alive(&supervisor.to_string())).then_some(()));
    scratch.ok(&["add", "Another task"]);
    window.sees("#2 awaits approval").press("\r42\r").sees("READY");

    scratch.ok(&["stop"]);
    assert!(!window.exits());
    window.sees("the supervisor has stopped").is_given_back();
}

#[test]
fn keys_typed_before_the_first_frame_are_not_lost() {
    let scratch = scratch();
    scratch.start("asker", &[]);
    let window = Window::open(&scratch, SMALL, &["open", "1"]);
    window.press("x").sees("KILLED");
}

#[test]
fn an_agents_terminal_follows_the_window() {
    let scratch = Scratch::new();
    scratch.configure("", &[("sizer", "while sleep 0.1; do echo size $(stty size); done")]);
    scratch.start("sizer,sizer", &[]);
    let window = Window::open(&scratch, LARGE, &["open", "1"]);
    window.sees("size 39 96").resize(SMALL).sees("size 14 76").press("z").sees("size 17 76");
}

#[test]
fn an_agent_gets_shift_enter_a_paste_and_the_real_cursor() {
    let scratch = Scratch::new();
    let script = r"stty raw -echo; printf '\033[>1u\033[?2004h\033[6 qready>'
                   head -c 22 > $SCRATCH/part; echo >> $SCRATCH/part; mv $SCRATCH/part $SCRATCH/typed
                   exec sleep 600";
    scratch.configure("", &[("reader", script)]);
    scratch.start("reader", &[]);
    let window = Window::open(&scratch, SMALL, &["open", "1"]);
    window.sees("ready>").press("\r").until("a bar after the prompt", |window| {
        let cursor = window.terminal.screen(None).cursor;
        cursor.is_some_and(|cursor| (cursor.col, cursor.shape) == (8, CursorShape::Bar))
    });
    window.send(&KeyEvent::new(KeyCode::Enter).modifiers(KeyModifiers::SHIFT).into());
    window.send(&Input::Paste("xq".into())).press("q");
    assert_eq!(scratch.until_file("typed"), "\x1b[13;2u\x1b[200~xq\x1b[201~q");
}

#[test]
fn settings_are_trusted_and_a_commit_hook_is_answered() {
    let scratch = scratch();
    scratch.write(".photofinish.toml", "[worktree]\nsetup = 'echo preparing'\n");
    let hook = scratch.repo.join(".git/hooks/pre-commit");
    write(&hook, "#!/bin/sh\nprintf 'Passphrase: '; read word < /dev/tty; test $word = quixote\n");
    std::fs::set_permissions(hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    scratch.ok(&["add", "Make it 42"]);

    let window = Window::open(&scratch, SMALL, &["open", "1"]);
    window.sees("echo preparing").press("a").sees("the settings file is not trusted");
    window.press("t").sees("starts 2 routes").press("A\x17\x17\x17asker\r").sees("starts 1 route");
    window.press("a").sees("What is the answer?").press("\r42\r\x11").sees("1a leads");
    window.press("p\r").sees("Passphrase:").press("quixote\r").sees("Landed 1a on main");
    assert_eq!(scratch.read("answer.txt"), "42\n");
}

#[test]
fn the_demo_lands_its_winner_in_five_keys() {
    let mut scratch = Scratch::new();
    if !use_browser(&mut scratch) {
        return;
    }
    let folder = scratch.path("demo");
    let mut window = Window::open(&scratch, LARGE, &["demo", "--dir", folder.to_str().unwrap()]);
    window.sees("Approve this task?").press("a").sees("WORKING").press("3x");
    window.sees("★ 1a leads").sees("▀").press("p\r").sees("Landed 1a on main");
    let mut show = scratch.command("git");
    let landed = Ran::of(show.current_dir(folder.join("site")).args(["show", "main"])).success();
    assert!(landed.contains("+  overflow-wrap: anywhere"), "{landed}");
    window.press("q");
    assert!(window.exits());
}

#[test]
fn a_changed_expectation_is_shown_and_accepted_and_its_test_exposes_a_rival() {
    let scratch = Scratch::new();
    let gate = r#"[[gates]]
        name = "test"
        run = 'n=0 s=0; for t in tests/*; do n=$((n+1)); sh $t || { s=1; printf "not "; }; echo "ok $n - ${t#*/}"; done; echo 1..$n; exit $s'"#;
    let changer = "echo 42 > answer.txt; sed -i.old s/41/42/ tests/answer.sh; rm tests/*.old";
    let adder = "echo hi > greeting.txt; echo 'grep -q hi greeting.txt' > tests/greets.sh";
    scratch.configure(gate, &[("changer", changer), ("adder", adder)]);
    scratch.write("tests/answer.sh", "grep -qx 41 answer.txt\n");
    scratch.commit("Add a test");
    scratch.start("changer,adder", &[]);
    scratch.wait("1");

    let window = Window::open(&scratch, LARGE, &["open", "1"]);
    window.sees("FLAGGED").sees("✗ base's tests 0/1").sees("+ greets.sh fails on the base");
    window.press("1A").sees("What 1a changed in the tests");
    let is_beside = |row: &str| row.contains("grep -qx 41") && row.contains("│ grep -qx 42");
    assert!(window.text().lines().any(is_beside), "{}", window.text());
    window.press("A").sees("accepted:");
    assert_eq!(scratch.route("1a")["state"], "ready");

    window.press("m").until("the matrix", |window| {
        window.text().lines().any(|row| {
            row.contains("greets.sh") && row.contains("✗ fail") && row.contains("its own")
        })
    });
}

#[test]
fn slow_commands_tell_a_terminal_what_they_are_doing() {
    let scratch = Scratch::new();
    let stubborn = "trap '' TERM; echo $$ > $SCRATCH/pid; exec sleep 600";
    scratch.configure("", &[("stubborn", stubborn)]);
    scratch.start("stubborn", &[]);
    scratch.until_file("pid");
    let waiting = Window::open(&scratch, LARGE, &["wait", "1"]);
    waiting.sees("approved");
    Window::open(&scratch, SMALL, &["kill", "1"]).sees("saving the work").sees("task 1 is closed");
    waiting.sees("1a is killed");
}
