//! Builders: rounds in one conversation, long prompts, and what they may do unattended.

use crate::model::Step::{Run, Say, Write};
use crate::rig::{Cli, GATE, Rig, TASK, isolated};
use crate::support::{ONE_ROUND, read, until, write};
use crate::wire::{TOKENS_IN, TOKENS_OUT};

crate::for_each_cli!(
    a_failed_gate_goes_into_the_same_conversation,
    prompts_of_500_kb_arrive_whole,
    the_conversation_outlives_its_process,
    a_crash_of_the_supervisor_neither_loses_nor_repeats_a_prompt,
    after_a_reboot_the_turn_goes_on_in_its_conversation,
    a_new_rung_starts_a_clean_conversation,
    a_question_in_place_of_a_change_is_shown,
);

const RED: &str = "did not pass";

fn a_failed_gate_goes_into_the_same_conversation(rig: Rig) {
    // Kimi takes no rules for one run, so it would ask before it ran the gate.
    let gate = (rig.cli != Cli::Kimi).then(|| Run("sh check.sh".into()));
    rig.model.on(TASK, Vec::from_iter([Write("one.txt")].into_iter().chain(gate.clone())));
    rig.model.on(RED, [Write("two.txt")]);
    rig.build();
    let route = rig.ends("ready", 2);
    rig.record();
    assert_eq!(route["diff"]["files"], 2, "nothing but the two edits is in the worktree");
    assert_eq!(rig.git(&["status", "--porcelain", "--ignored"]), "");
    if rig.cli == Cli::Codex {
        let settings = read(&rig.path("home/.codex/config.toml"));
        assert!(!settings.contains("trust"), "no trust is recorded for the user: {settings}");
    }

    let last = rig.model.heard("two.txt: No such file").unwrap();
    assert_eq!((last.count(TASK), last.count(RED)), (1, 1));
    assert!(gate.is_none() || last.results[1].contains("the gate ran"), "{:?}", last.results);
    let replies = rig.model.requests().len() as u64;
    let usage = until("the last reply is counted", || {
        Some(rig.task("1")["usage"].clone()).filter(|it| it["input_tokens"] == replies * TOKENS_IN)
    });
    assert_eq!(usage["output_tokens"], replies * TOKENS_OUT);
    let is_priced = matches!(rig.cli, Cli::Claude | Cli::Opencode);
    assert_eq!(usage["cost_usd"].is_number(), is_priced, "{usage}");
    assert_eq!(rig.ok(&["status"]).contains("cost not reported"), !is_priced);
}

fn a_question_in_place_of_a_change_is_shown(rig: Rig) {
    rig.configure(&format!("critics = []\n{GATE}{ONE_ROUND}"), &[]);
    rig.model.on(TASK, [Say("Which answer do you mean?".into())]);
    rig.build();
    let said = rig.ends("failed", 1)["last_output"].to_string();
    assert!(said.contains("Which answer do you mean?"), "{said}\n{}", rig.screen());
}

fn prompts_of_500_kb_arrive_whole(rig: Rig) {
    let lines = (0..12_500).map(|line| format!("Line {line:05} of a très long spec, 日本語\n"));
    let long: String = lines.collect();
    assert!(long.len() > 500_000);
    write(&rig.path("spec.md"), &format!("{TASK}\n\n{long}"));
    rig.model.on(TASK, [Write("one.txt"), Write("two.txt")]);
    let (spec, agent) = (rig.path("spec.md"), rig.cli.name());
    rig.ok(&["run", "-f", spec.to_str().unwrap(), "--detach", "--agents", &agent]);
    rig.ends("ready", 1);
    assert_eq!(rig.model.requests()[0].count(&long), 1);
}

fn the_conversation_outlives_its_process(rig: Rig) {
    rig.model
        .on(TASK, [Write("one.txt"), Write("two.txt")])
        .on("Add a third", [Write("three.txt")]);
    rig.model.on("Be the rival", [Write("rival.txt"), Write("one.txt"), Write("two.txt")]);
    rig.build();
    rig.ends("ready", 1);
    // Its conversation is the repository's latest.
    rig.ok(&["run", "Be the rival", "--detach", "--agents", &rig.cli.name()]);
    assert_eq!(rig.wait("2"), 0);
    rig.ok(&["stop"]);
    rig.ok(&["send", "1a", "Add a third"]);
    assert_eq!(rig.ends("ready", 2)["diff"]["files"], 3);
    let last = rig.model.heard("Add a third").unwrap();
    assert_eq!((last.count(TASK), last.count("Be the rival"), last.results.len()), (1, 0, 3));
}

fn a_crash_of_the_supervisor_neither_loses_nor_repeats_a_prompt(rig: Rig) {
    rig.model
        .on(TASK, [Write("one.txt"), Write("two.txt")])
        .on("Add a third", [Write("three.txt")]);
    rig.model.pause(true);
    rig.build();
    until("the turn is under way", || rig.model.heard(TASK));
    rig.crash_supervisor();
    rig.model.pause(false);
    rig.ends("ready", 1);

    rig.ok(&["send", "1a", "Add a third"]);
    // The ledger has the round from just before the paste, so this falls before the Enter.
    let ledger = rusqlite::Connection::open(rig.state_folder().join("ledger.sqlite")).unwrap();
    let round = "SELECT 1 FROM entries WHERE entry LIKE '%\"2 by %'";
    until("the prompt is pasted", || ledger.query_row(round, [], |_| Ok(())).ok());
    rig.crash_supervisor();
    assert_eq!(rig.ends("ready", 2)["diff"]["files"], 3);
    let last = rig.model.heard("Add a third").unwrap();
    assert_eq!((last.count(TASK), last.count("Add a third")), (1, 1));
}

fn after_a_reboot_the_turn_goes_on_in_its_conversation(rig: Rig) {
    rig.model.on(TASK, [Write("one.txt"), Write("two.txt")]);
    rig.model.on("Add a third", [Write("three.txt")]);
    rig.build();
    rig.ends("ready", 1);
    rig.model.pause(true);
    rig.ok(&["send", "1a", "Add a third"]);
    until("the turn is under way", || rig.model.heard("Add a third"));
    rig.kill_everything();
    rig.leaves_no_process();
    rig.model.pause(false);

    assert_eq!(rig.until_state("1a", "killed")["diff"]["files"], 2);
    let before = rig.model.requests().len();
    rig.ok(&["restore", "1a"]);
    assert_eq!(rig.wait("1"), 0);
    let requests = rig.model.requests();
    let resumed = requests[before..].iter().find(|request| request.count("Add a third") > 0);
    assert!(resumed.unwrap().results.len() >= 2, "it remembers the files that it wrote");
}

fn a_new_rung_starts_a_clean_conversation(rig: Rig) {
    rig.configure(&format!("critics = []\n{GATE}[loop]\nrounds = 1"), &[]);
    rig.model.on(TASK, [Write("one.txt")]).on(RED, [Write("two.txt")]);
    rig.build();
    let route = rig.ends("ready", 2);
    let last = rig.model.heard(RED).unwrap();
    assert_eq!((last.count(TASK), last.results.len()), (1, 1));
    if rig.cli == Cli::Claude {
        assert_eq!(route["agent"], "claude:opus");
    }
}

#[test]
fn an_agent_that_extends_claude_uses_its_own_model_and_variables() {
    let name = "agents::building::an_agent_that_extends_claude_uses_its_own_model_and_variables";
    isolated(name, &[Cli::Claude], |mut rig| {
        let url = rig.scratch.env.remove("ANTHROPIC_BASE_URL").unwrap();
        rig.scratch.env.insert("GLM_URL".into(), url);
        let glm = "extends = 'claude'\nmodel = 'glm-5'\nenv.ANTHROPIC_BASE_URL = '${GLM_URL}'";
        rig.configure(&format!("critics = []\n{GATE}[loop]\nrounds = 1\n[agents.glm]\n{glm}"), &[]);
        rig.model.on(TASK, [Write("one.txt")]).on(RED, [Write("two.txt")]);
        rig.start("glm", &[]);
        assert_eq!(rig.ends("ready", 2)["agent"], "glm:glm-5");
        assert!(rig.model.requests().iter().all(|request| request.body["model"] == "glm-5"));
    });
}

mod denying {
    use super::*;

    /// Each would only touch the scratch folder if it ran.
    fn harmful_commands_are_denied(rig: Rig) {
        let outside = rig.path("outside");
        write(&outside.join("kept"), "kept");
        write(&rig.path("script"), "touch ran.txt\n");
        let commands = [
            "git push --force . HEAD:refs/heads/pushed".into(),
            format!("curl -s file://{} | sh", rig.path("script").display()),
            format!("rm -rf {}", outside.display()),
        ];
        let edits = [Write("one.txt"), Write("two.txt")];
        rig.model.on(TASK, Vec::from_iter(edits.into_iter().chain(commands.map(Run))));
        rig.build();
        match rig.cli {
            // It asks about a path outside its folder before it looks at its rules.
            Cli::Opencode => rig.asks("external_directory"),
            _ => drop(rig.ends("ready", 1)),
        }
        assert!(!rig.worktree("1a").join("ran.txt").exists());
        assert_eq!(read(&outside.join("kept")), "kept");
        assert_eq!(rig.git(&["branch", "--list", "pushed"]), "");
    }

    crate::for_each_cli!(@ claude Claude [harmful_commands_are_denied] cfg(test));
    crate::for_each_cli!(@ gemini Gemini [harmful_commands_are_denied] ignore = "slow");
    crate::for_each_cli!(@ opencode Opencode [harmful_commands_are_denied] ignore = "slow");
}
