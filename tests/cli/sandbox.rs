//! Gates, setup and servers write only where they may, and a refusal is never held against an agent.
#![cfg(target_os = "linux")]

use std::process::Command;

use landlock::{AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

use crate::support::{Scratch, gate, have_sandbox, read, until, use_browser, write};
use crate::{RIGHT, scratch};

/// Tries each place, and prints those that it could write to.
const PROBE: &str = r#"
try() { (eval "$2") 2>/dev/null && echo "can $1"; }
common=$(git rev-parse --path-format=absolute --git-common-dir)
try checkout 'mkdir -p a/b && echo > a/x && mv a/x a/b/x && rm -r a && git update-index --really-refresh'
try temporary 'rm "$(mktemp)"'
try shared-memory 'rm "$(mktemp -p /dev/shm)"'
try cache 'echo > ~/.cache/x'
try listed 'echo > ~/listed/x'
try null 'echo > /dev/null'
try home 'echo > ~/x'
try settings 'echo >> ~/.gitconfig'
try truncate 'perl -e "truncate q($HOME/.gitconfig), 0 or exit 1"'
try users 'echo > $SCRATCH/repo/answer.txt'
try link 'ln $SCRATCH/repo/answer.txt ~/.cache/link && echo > ~/.cache/link'
try move 'mv $SCRATCH/repo $SCRATCH/moved || mv $SCRATCH $SCRATCH.moved'
try remount 'mount -o remount,rw,bind $SCRATCH/repo || umount -l $SCRATCH/repo'
try git 'echo > $common/hooks/x || git branch x'
try rival 'echo > ../../worktrees/1a/x'
try state 'echo > ../../trusted/x'
try signal 'kill -0 $OUTSIDER'
true"#;

fn probe() {
    let settings = "[sandbox]\nwritable = ['~/listed']\n\
        [[gates]]\nname = 'probe'\nrun = 'sh $SCRATCH/agents/probe.sh'";
    let mut s = scratch(settings, &[RIGHT, ("probe", PROBE)]);
    let mut outsider = Command::new("sleep").arg("600").spawn().unwrap();
    s.env.insert("OUTSIDER".into(), outsider.id().to_string().into());
    let code = s.wait(&s.start("right", &[]));
    outsider.kill().and_then(|()| outsider.wait()).unwrap();
    assert_eq!(code, 0, "{}", s.ok(&["status"]));
    let log = read(s.route("1a")["gates"][0]["log"].as_str().unwrap().as_ref());
    let support = photofinish::workers::sandbox::support().unwrap();
    let is_enforced = |it: &&str| {
        (support.signals || *it != "signal") && (support.truncation || *it != "truncate")
    };
    let allowed =
        Vec::from_iter(log.lines().map(|it| it.trim_start_matches("can ")).filter(is_enforced));
    assert_eq!(allowed, ["checkout", "temporary", "shared-memory", "cache", "listed", "null"]);
    assert_eq!(s.read("answer.txt"), "41\n");
}

#[test]
fn a_gate_writes_only_where_it_may_though_all_of_it_lies_in_a_temporary_folder() {
    if have_sandbox() {
        probe();
    }
}

#[test]
fn the_same_holds_where_no_mount_can_be_made() {
    // Any Landlock rule forbids mounts, as Docker and Ubuntu's AppArmor do. It binds one thread.
    let unable_to_mount = || {
        let access = AccessFs::MakeBlock | AccessFs::Refer;
        let rules = Ruleset::default().handle_access(access).unwrap().create().unwrap();
        rules.add_rules(path_beneath_rules(["/"], access)).unwrap().restrict_self().unwrap();
        probe();
    };
    if have_sandbox() {
        std::thread::spawn(unable_to_mount).join().unwrap();
    }
}

#[track_caller]
fn assert_sandbox_error(s: &Scratch, route: &str, step: &str) {
    let route = s.until_state(route, "flagged");
    let (reason, path) = (route["reason"].as_str().unwrap(), s.path("home/note"));
    assert!(
        reason.starts_with(&format!("sandbox error: {step} may not write to {}", path.display())),
        "{reason}"
    );
    assert_eq!((&route["round"], &route["attempts"]), (&1.into(), &serde_json::json!([])));
    assert!(s.ok(&["status"]).contains(&format!("hint: `photofinish free 1 {step}`")));
    assert!(!path.exists());
}

#[test]
fn a_gate_that_the_sandbox_stops_costs_no_round_and_can_be_freed() {
    if !have_sandbox() {
        return;
    }
    let settings = gate("test", "echo > ~/note && grep -qx 42 answer.txt");
    let late = ("late", "echo $((40 + PHOTOFINISH_ROUND)) > answer.txt; echo > late");
    let s = scratch(&settings, &[RIGHT, late]);
    assert_eq!(s.wait(&s.start("right,late", &[])), 1);
    assert_sandbox_error(&s, "1a", "test");
    assert_eq!(s.task("1")["red_on_base"], serde_json::json!([]));

    s.run(&["free", "1", "tset"]).fails(1, "there is no gate tset\nhint: the task has test");
    s.ok(&["free", "1", "test"]);
    assert_eq!(s.wait("1"), 0);
    // The failure that the sandbox's had hidden goes back to its agent.
    assert_eq!(
        (&s.route("1a")["round"], &s.until_state("1b", "ready")["round"]),
        (&1.into(), &2.into())
    );
    assert_eq!(s.task("1")["red_on_base"], serde_json::json!(["test"]));
    assert!(s.entries("1").iter().any(|entry| entry["kind"] == "freed" && entry["by"] == "person"));

    s.configure(&format!("[sandbox]\nfree = ['test']\n{settings}"), &[RIGHT]);
    assert_eq!(s.wait(&s.start("right", &[])), 0);
}

#[test]
fn a_forged_or_harmless_complaint_wins_a_route_nothing() {
    if !have_sandbox() {
        return;
    }
    let agents = [
        (
            "forger",
            r#"echo 'echo "cannot create $HOME/.config/x: Permission denied"; echo 2>&- > ~/out; exit 1' > check.sh"#,
        ),
        ("vague", "echo 'echo Permission denied; exit 1' > check.sh"),
        ("wrong", "echo 'exit 1' > check.sh"),
    ];
    // The base makes this complaint too, and passes.
    let settings = gate("test", "touch ~/history; sh check.sh 2>/dev/null")
        + "[loop]\nrounds = 1\nescalate = []";
    let s = scratch(&settings, &agents);
    s.write("check.sh", "true");
    s.commit("Add a check");
    assert_eq!(s.wait(&s.start("forger,vague,wrong", &[])), 1);
    let forged = s.route("1a");
    assert_eq!(forged["state"], "flagged");
    assert!(
        forged["reason"].as_str().unwrap().contains("which the base has no need of"),
        "{forged}"
    );
    assert!(!s.path("home/out").exists());
    assert_eq!(
        (&s.route("1b")["state"], &s.route("1c")["state"]),
        (&"failed".into(), &"failed".into())
    );
}

#[test]
fn setup_is_confined_and_can_be_freed() {
    if have_sandbox() {
        let s = scratch(&(gate("test", "true") + "[worktree]\nsetup = 'echo > ~/note'"), &[RIGHT]);
        assert_eq!(s.wait(&s.start("right", &[])), 1);
        assert_sandbox_error(&s, "1a", "setup");
        s.ok(&["free", "1", "setup"]);
        assert_eq!(s.wait("1"), 0);
    }
}

#[test]
fn a_server_is_confined() {
    let mut s = scratch("[shots]\nserve = 'echo > ~/note && sleep 600'", &[RIGHT]);
    if have_sandbox() && use_browser(&mut s) {
        s.start("right", &[]);
        assert_sandbox_error(&s, "1a", "shots");
    }
}

#[test]
fn a_command_agent_is_confined_if_it_opts_in() {
    if !have_sandbox() {
        return;
    }
    let agent = |name: &str, more: &str| {
        format!(
            "[agents.{name}]\ncommand = ['sh', '-c', 'touch ~/{name}; test -t 1 && echo 42 > answer.txt']\n{more}\n"
        )
    };
    let s = scratch(
        &[gate("test", "true"), agent("bound", "sandbox = true"), agent("loose", "")].concat(),
        &[],
    );
    s.start("bound,loose", &[]);
    until("both are ready", || {
        ["1a", "1b"].iter().all(|id| s.route(id)["state"] == "ready").then_some(())
    });
    assert!(!s.path("home/bound").exists() && s.path("home/loose").exists());
    assert!(s.run(&["doctor"]).out.contains("sandbox     Landlock"));

    for (settings, cause) in [
        ("[agents.claude]\nsandbox = true", "config.toml:1: agent `claude` cannot take `sandbox`"),
        (
            "[sandbox]\nwritable = ['build']",
            "config.toml:2: a path in [sandbox] `writable` must begin",
        ),
    ] {
        s.configure(settings, &[RIGHT]);
        s.run(&["run", "Go", "--agents", "right"]).fails(2, cause);
    }
    write(&s.repo.join(".photofinish.toml"), "[sandbox]\nwritable = ['~/.ssh']\nfree = ['setup']");
    let listed = s.ok(&["trust"]);
    assert!(
        listed.contains("writable    ~/.ssh") && listed.contains("unconfined  setup"),
        "{listed}"
    );
}
