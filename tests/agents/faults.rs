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
    let route = rig.ends("failed", 1);
    assert_eq!(route["fault"], "login", "{route:#}");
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
