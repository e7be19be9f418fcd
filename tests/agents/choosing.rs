//! Which agents the settings choose, what `trust` shows of them, and what `doctor` says.

use photofinish::config::{Choices, Project};
use photofinish::model::Lane;
use photofinish::workers::process::Env;

use crate::stand_ins::install;
use crate::support::{BINARY, Ran, Scratch};

fn with(programs: &[&str]) -> Scratch {
    let s = Scratch::new();
    programs.iter().for_each(|name| install(&s, name, "echo 1.2.3"));
    s
}

fn lanes(s: &Scratch) -> Vec<Lane> {
    let env = s.env.iter().fold(Env::default(), |env, (name, value)| env.with(name, value));
    let project = Project::at(&s.repo, &s.path("home/.config"), &s.path("data"), env).unwrap();
    project
        .propose(&photofinish::model::Spec::new("Go").unwrap(), None, &Choices::default())
        .unwrap()
        .plan
        .lanes
}

/// Each lane as its builder, the rung above and its critics.
fn cast(s: &Scratch) -> Vec<String> {
    let line = |lane: &Lane| {
        let critics: String = lane.critics.iter().map(|it| format!(" {}", it.agent)).collect();
        format!("{} {}{critics}", lane.first.agent, lane.escalate[0].agent)
    };
    lanes(s).iter().map(line).collect()
}

#[test]
fn the_defaults_follow_what_is_installed() {
    assert_eq!(
        cast(&with(&["amp", "kimi", "gemini", "claude"])),
        ["claude claude:opus gemini", "gemini gemini:pro claude", "kimi kimi claude"]
    );
    assert_eq!(cast(&with(&["codex", "amp"])), ["codex codex codex", "amp amp:high codex"]);
    assert_eq!(cast(&with(&["amp"])), ["amp amp:high"], "Amp cannot be made read-only");
    with(&[]).run(&["run", "Do it", "--detach"]).fails(2, "install one of claude, codex");
    with(&[]).run(&["run", "Do it", "--agents", "codex"]).fails(2, "`codex` was not found");
}

#[test]
fn a_built_in_agent_is_overridden_field_by_field_and_trust_shows_each() {
    let s = with(&["my-claude"]);
    s.configure("[agents.claude]\nprogram = 'my-claude'", &[]);
    let settings = "[agents.claude.builder]\nextra = ['--effort', 'very high']\nenv.A = 'b'
        files.'hook.sh' = 'touch x'\n[agents.common]\ndeny = []";
    s.write(".photofinish.toml", settings);
    let shown = s.ok(&["trust"]);
    for line in ["--effort 'very high'", "A=b", "touch x", "agent common deny"] {
        assert!(shown.contains(line), "{line}: {shown}");
    }
    let lanes = lanes(&s);
    let cli = lanes[0].first.agent.cli().unwrap();
    assert!(cli.program == "my-claude" && cli.builder.extra.len() == 2 && cli.deny.is_empty());
    assert!(cli.builder.args.contains(&"acceptEdits".into()) && cli.builder.files.len() == 2);

    s.write(".photofinish.toml", "[agents.claude.builder]\nextr = []");
    s.run(&["trust"]).fails(2, "did you mean `extra`?");
}

#[test]
fn doctor_works_anywhere_and_fails_when_something_needed_is_wrong() {
    let s = with(&[]);
    let doctor =
        |folder: &str| Ran::of(s.command(BINARY).arg("doctor").current_dir(s.path(folder)));
    let says = |ran: Ran, code, text: &str| {
        assert!(ran.code == code && ran.out.contains(text), "{text}: {ran:#?}");
    };
    says(doctor("home"), 1, "no agent is installed or named");
    install(&s, "codex", "echo codex-cli 1.2.3");
    says(doctor("home"), 0, "codex-cli 1.2.3");

    s.write(".photofinish.toml", "[agents.codex]\nprogram = 'planted'");
    install(&s, "planted", "touch $SCRATCH/ran");
    says(doctor("repo"), 1, "not trusted");
    assert!(!s.path("ran").exists());
    s.write(".photofinish.toml", "[limits]\ncost = -1");
    says(doctor("repo"), 1, ".photofinish.toml:2");

    install(&s, "codex", "echo broken >&2; exit 1");
    says(doctor("home"), 1, "broken");
}
