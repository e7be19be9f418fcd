//! Agents that cannot work: the cause is named, and no round is spent.

use crate::model::Step::{Fail, Write};
use crate::rig::{Cli, GATE, Rig, TASK, isolated};

crate::for_each_cli!(
    http_401_is_a_login_problem,
    http_429_is_a_rate_limit,
    a_missing_key_is_a_login_problem,
);

fn http_401_is_a_login_problem(rig: Rig) {
    rig.model.on(TASK, [Fail(401)]);
    rig.build();
    let route = rig.ends("failed", 1);
    assert_eq!(route["fault"], "login", "{route:#}");
    assert!(route["reason"].as_str().unwrap().contains(&format!("run `{}", rig.cli.name())));

    rig.model.on(TASK, [Write("one.txt"), Write("two.txt")]);
    rig.ok(&["restore", "1a"]);
    assert!(rig.ends("ready", 1)["fault"].is_null());
}

fn http_429_is_a_rate_limit(rig: Rig) {
    // The files would pass, but a turn that was cut off is no result.
    rig.model.on(TASK, [Write("one.txt"), Write("two.txt"), Fail(429)]);
    rig.build();
    let route = rig.ends("failed", 1);
    assert_eq!(route["fault"], "rate_limit", "{route:#}");
    assert!(route["diff"]["files"] == 2 && route["gates"][0]["result"] == "not_run", "{route:#}");
}

fn a_missing_key_is_a_login_problem(mut rig: Rig) {
    rig.scratch.env.retain(|name, value| value != "made-up" && !name.starts_with("KIMI_MODEL"));
    if rig.cli == Cli::Opencode {
        // Without a key it calls its provider all the same.
        rig.model.on(TASK, [Fail(401)]);
    }
    rig.build();
    assert_eq!(rig.ends("failed", 1)["fault"], "login");
    // The agent itself is tried now, whatever it said before.
    rig.ok(&["restore", "1a"]);
    let route = rig.ends("failed", 1);
    assert!(route["fault"] == "login" && route["worktree"].is_string(), "{route:#}");
}

#[test]
fn a_missing_login_is_found_before_a_worktree_is_made() {
    let name = "agents::faults::a_missing_login_is_found_before_a_worktree_is_made";
    isolated(name, &[Cli::Claude, Cli::Codex], |mut rig| {
        let settings = rig.path("home/.codex/config.toml");
        assert_eq!(rig.run(&["doctor"]).code, 0);
        rig.scratch.env.remove("ANTHROPIC_AUTH_TOKEN");
        std::fs::rename(&settings, rig.path("aside")).unwrap();
        let doctor = rig.run(&["doctor"]);
        let told = doctor.out.matches("it is not logged in").count();
        assert!(doctor.code == 1 && told == 2, "{doctor:#?}");

        rig.start("codex,claude", &[]);
        rig.ends("failed", 1);
        for (id, how) in [("1a", "run `codex login`"), ("1b", "run `claude`")] {
            let route = rig.route(id);
            assert!(route["fault"] == "login" && route["worktree"].is_null(), "{route:#}");
            assert!(route["reason"].as_str().unwrap().contains(how), "{route:#}");
        }
        // A route's worktree is on a branch. The checkout in which the base is measured is not.
        assert_eq!(rig.git(&["for-each-ref", "refs/heads"]).lines().count(), 1);

        std::fs::rename(rig.path("aside"), settings).unwrap();
        rig.model.on(TASK, [Write("one.txt"), Write("two.txt")]);
        rig.ok(&["restore", "1a"]);
        rig.ends("ready", 1);
        assert_eq!(rig.git(&["for-each-ref", "refs/heads"]).lines().count(), 2);
    });
}

#[test]
fn a_key_in_the_projects_settings_is_a_login() {
    let name = "agents::faults::a_key_in_the_projects_settings_is_a_login";
    isolated(name, &[Cli::Claude], |mut rig| {
        rig.scratch.env.remove("ANTHROPIC_AUTH_TOKEN");
        rig.write(".claude/settings.json", r#"{"env": {"ANTHROPIC_AUTH_TOKEN": "made-up"}}"#);
        rig.commit("Add a key");
        rig.model.on(TASK, [Write("one.txt"), Write("two.txt")]);
        rig.build();
        rig.ends("ready", 1);
    });
}

#[test]
fn a_fallback_takes_over_the_same_round() {
    let name = "agents::faults::a_fallback_takes_over_the_same_round";
    isolated(name, &[Cli::Claude, Cli::Codex], |mut rig| {
        rig.scratch.env.remove("ANTHROPIC_AUTH_TOKEN");
        rig.configure(&format!("critics = []\nroles.fallback = 'codex'\n{GATE}"), &[]);
        rig.model.on(TASK, [Write("one.txt"), Write("two.txt")]);
        rig.build();
        assert_eq!(rig.ends("ready", 1)["agent"], "codex");
    });
}
