//! Programs that are not built in, as shell scripts: ones that fail, and ones that say nothing.

use crate::support::{Scratch, write_program};

const GATE: &str = "[[gates]]\nname = 'test'\nrun = 'grep -qx 42 answer.txt'\n";
const RIGHT: (&str, &str) = ("right", "echo 42 > answer.txt");
const LIMITED: (&str, &str) = ("limited", "echo 'Error: 429 Too Many Requests' >&2; exit 7");
const APPROVE: &str = r"printf 'DECISION: approve\nWHY: a\nEVIDENCE: b\nMISSING: c\n'";

/// Puts a script on the scratch `PATH`.
pub fn install(s: &Scratch, name: &str, script: &str) {
    write_program(&s.path("bin").join(name), script);
}

#[test]
fn a_command_that_cannot_work_is_named_and_costs_no_round() {
    let s = Scratch::new();
    s.configure(GATE, &[LIMITED, ("absent", "no-such-program")]);
    s.start("limited,absent", &[]);
    assert_eq!(s.wait("1"), 1);
    s.ok(&["stop"]);
    let faults = [
        ("1a", "rate_limit", 7, "429 Too Many"),
        ("1b", "missing_program", 127, "no-such-program"),
    ];
    for (id, fault, code, said) in faults {
        let route = s.route(id);
        assert!(route["fault"] == fault && route["round"] == 1, "{route:#}");
        let reason = route["reason"].as_str().unwrap();
        assert!(
            reason.contains(&format!("exit status {code}:")) && reason.contains(said),
            "{reason}"
        );
        assert!(s.ok(&["status"]).contains(reason) && s.ok(&["log", "1"]).contains(reason));
        assert!(s.ok(&["export", id, "-o", "-"]).contains(said), "its last screen is kept");
    }
}

#[test]
fn fallbacks_stand_in_for_builders_and_critics() {
    let s = Scratch::new();
    let critics = "[[critics]]\nagent = 'limited'\nfallback = 'judge'";
    let settings = format!("roles.fallback = 'right'\n{GATE}{critics}");
    s.configure(&settings, &[RIGHT, LIMITED, ("judge", APPROVE)]);
    s.start("limited,claude", &[]);
    assert_eq!(s.wait("1"), 0);
    for route in [s.route("1a"), s.route("1b")] {
        let seen = [&route["state"], &route["agent"], &route["critics"][0]["agent"]];
        assert!(seen == ["ready", "right", "judge"] && route["round"] == 1, "{route:#}");
    }
}

#[test]
fn a_parent_agents_variables_are_not_passed_on() {
    let mut s = Scratch::new();
    let names = ["CLAUDECODE", "CODEX_THREAD_ID", "CLAUDE_CODE_MAX_RETRIES"];
    s.env.extend(names.map(|name| (name.into(), "1".into())));
    s.configure(GATE, &[("a", "env > $SCRATCH/env; echo 42 > answer.txt")]);
    s.start("a", &[]);
    assert_eq!(s.wait("1"), 0);
    let env = s.until_file("env");
    assert_eq!(names.map(|name| env.contains(name)), [false, false, true]);
}

#[test]
fn a_cli_that_signals_nothing_is_never_taken_for_finished() {
    let s = Scratch::new();
    install(
        &s,
        "mute",
        r#"echo "$@" > $SCRATCH/args-$PHOTOFINISH_ROUND; echo 42 > answer.txt; read line"#,
    );
    let builder = "{ start = ['new'], resume = ['resume'], prompt = ['{{ prompt }}'] }";
    s.configure(&format!("{GATE}[agents.mute]\nprogram = 'mute'\nbuilder = {builder}"), &[]);
    s.start("mute", &[]);
    let route = s.until_state("1a", "asking");
    assert!(route["reason"].as_str().unwrap().contains("has not said why"), "{route:#}");
    s.ok(&["check", "1a"]);
    s.until_state("1a", "ready");
    // Nothing can be pasted into it safely, so it is started again.
    s.ok(&["send", "1a", "And a note"]);
    let args = s.until_file("args-2");
    assert!(args.starts_with("resume ") && args.contains("And a note"), "{args}");
}
