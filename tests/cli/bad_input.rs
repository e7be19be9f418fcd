//! Bad input is named, and leaves nothing behind. A repository's settings need trust.

use crate::support::{BINARY, Ran, Scratch, write};
use crate::{GATE, RIGHT, scratch};

#[track_caller]
fn assert_nothing_left(s: &Scratch) {
    assert!(!s.path("home/.local").exists());
    assert_eq!(s.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
}

#[test]
fn bad_arguments_are_named() {
    let s = scratch(GATE, &[RIGHT]);
    std::fs::write(s.path("latin1.md"), b"Caf\xe9").unwrap();
    let run = |more: &[&str]| s.run(&[&["run", "--detach"], more].concat());
    run(&["Go", "--agents", "rihgt"])
        .fails(2, "no agent named `rihgt`\nhint: did you mean `right`?");
    run(&["Go"]).fails(2, "--agents");
    run(&["Go", "--agents", "right", "--strategy", "best"])
        .fails(2, "the strategies are consensus, race");
    run(&["Go", "--agents", "right", "--base", "nowhere"]).fails(2, "`nowhere` names no commit");
    run(&["-f", "missing.md", "--agents", "right"]).fails(2, "cannot read missing.md");
    s.run(&["add", " "]).fails(2, "the spec is empty");
    s.run(&["add", "-f", "../latin1.md"]).fails(2, "latin1.md: it is not UTF-8");
    s.run(&["add", "-f", "/dev/zero"]).fails(2, "longer than");
    for command in ["kill", "pick", "diff", "restore"] {
        s.run(&[command, "7a"]).fails(2, "there is no task 7");
        s.run(&[command, "é"]).fails(2, "such as 1a");
    }
    for command in ["wait", "status", "approve", "open"] {
        s.run(&[command, "7"]).fails(2, "there is no task 7");
    }
    assert_nothing_left(&s);

    s.start("right", &[]);
    s.run(&["kill", "1z"]).fails(2, "there is no route 1z\nhint: task 1 has 1a");
    s.run(&["wait", "2"]).fails(2, "there is no task 2");
}

#[test]
fn a_missing_repository_or_commit_is_named() {
    let s = scratch(GATE, &[RIGHT]);
    let run = || {
        Ran::of(
            s.command(BINARY).args(["run", "Go", "--agents", "right"]).current_dir(s.path("bin")),
        )
    };
    run().fails(2, "not in a git repository");
    s.git(&["init", "--quiet", "../bin"]);
    run().fails(2, "no commit yet");
    assert_nothing_left(&s);
}

#[test]
fn a_fault_in_the_settings_is_named_with_its_file_and_line() {
    let s = Scratch::new();
    let agent = "[agents.a]\ncommand = ['true']\n[roles]\nbuilders = ['a']\n";
    for (fault, message) in [
        (
            "[loop]\nronds = 2",
            "config.toml:6: unknown field `ronds`, expected `rounds` or `escalate`\nhint: did you mean `rounds`?",
        ),
        ("[loop]\nrounds = 0", "config.toml:6: "),
        ("[loop", "config.toml:5: "),
        ("[[gates]]\nname = 'a'\nrun = 'b'\ntimeout = 'soon'", "config.toml:8: "),
        ("[[gates]]\nname = 'a'", "config.toml:5: missing field `run`"),
        ("[shots]\ndir = 'a'\nserve = 'b'", "config.toml:5: [shots] takes exactly one"),
        ("[shots]\ndir = 'a'\nviewports = ['wide']", "config.toml:7: `wide` is not a viewport"),
        ("[[critics]]\nagent = 'b'", "config.toml:6: there is no agent named `b`"),
        (
            "[agents.b]\ncommand = ['no-such']\n[[critics]]\nagent = 'b'",
            "config.toml:5: agent `b` cannot start: the program `no-such`",
        ),
        (
            "[agents.b]\nextends = 'b'\n[[critics]]\nagent = 'b'",
            "config.toml:5: agent `b` extends itself",
        ),
        (
            "[agents.b]\nextends = 'a'\nenv = { K = '${UNSET}' }\n[[critics]]\nagent = 'b'",
            "needs $UNSET",
        ),
    ] {
        s.configure(&format!("{agent}{fault}"), &[]);
        s.run(&["run", "Go"]).fails(2, message);
    }
    assert_nothing_left(&s);
}

#[test]
fn the_repositorys_settings_count_only_in_the_content_that_was_trusted() {
    let s = scratch("[[gates]]\nname = 'mine'\nrun = 'false'", &[RIGHT]);
    let settings =
        "[roles]\nbuilders = ['right']\n[[gates]]\nname = 'ours'\nrun = '''\ntrue\ntrue\n'''\n";
    s.write(".photofinish.toml", &format!("\u{feff}{}", settings.replace('\n', "\r\n")));
    s.run(&["run", "Go"]).fails(1, "photofinish trust");
    assert_nothing_left(&s);

    assert!(s.ok(&["trust"]).ends_with(r"gate ours  true\ntrue"));
    write(&s.repo.join("sub/file"), "");
    Ran::of(s.command(BINARY).args(["run", "Go"]).current_dir(s.repo.join("sub"))).success();
    assert_eq!(s.route("1a")["gates"][0]["name"], "ours");

    s.write(".photofinish.toml", &settings.replace("true", "rm -r x"));
    s.run(&["run", "Go"]).fails(1, "not trusted");
}
