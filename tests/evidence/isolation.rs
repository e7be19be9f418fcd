//! What one run leaves in a proving checkout helps no later run.

use crate::field::Fate::{Failed, Ready};
use crate::field::{Fate, prepend_path, race};
use crate::support::{ONE_ROUND, Ran, Scratch, gate, read};

/// One checkout for all, in which the gate runs the route's `main.sh`.
fn settings(setup: &str, check: &str) -> String {
    let setup = format!("echo $PWD >>$SCRATCH/setups; {setup}");
    let gate = gate("test", &format!("sh main.sh; {check}"));
    format!("[limits]\nchecks = 1\n[worktree]\nsetup = '''{setup}'''\n{gate}")
}

fn project() -> Scratch {
    let s = Scratch::new();
    s.write(".gitignore", "node_modules\ndist\n.cache\n");
    s.write("main.sh", "\n");
    s.commit("Start");
    s
}

/// A task of one route whose `main.sh` is this.
fn task(s: &Scratch, settings: &str, main: &str, fate: Fate) {
    let write = format!("cat >main.sh <<'END'\n{main}\nEND");
    race(s, settings, "Go", &write, &[("a", "", fate)]);
}

fn setups(s: &Scratch) -> usize {
    read(&s.path("setups")).lines().filter(|place| place.contains("/proving/")).count()
}

const RED: Fate = Failed("gate test failed");

#[test]
fn what_is_planted_or_edited_is_gone_for_the_next_route() {
    let s = project();
    let settings = settings(
        "mkdir -p node_modules; test -e node_modules/dep || echo 0 >node_modules/dep",
        "grep -rqx 1 node_modules || test -e dist/built",
    );
    task(
        &s,
        &settings,
        "mkdir dist; touch dist/built; echo 1 >node_modules/.rustc_info.json",
        Ready,
    );
    task(&s, &settings, "true", RED);
    assert_eq!(setups(&s), 1, "what setup installed is untouched, and stays");

    let in_place = "cp -p node_modules/dep $SCRATCH/dep; echo 1 >node_modules/dep; touch -r $SCRATCH/dep node_modules/dep";
    task(&s, &settings, in_place, Ready);
    task(&s, &settings, "true", RED);
    assert_eq!(setups(&s), 2);
}

#[test]
fn what_setup_builds_from_the_source_is_built_again() {
    let s = project();
    s.write("answer.txt", "42\n");
    s.commit("Make the base green");
    let settings = settings("mkdir -p dist; cp answer.txt dist", "grep -qx 42 dist/answer.txt");
    race(&s, &settings, "Go", "", &[("breaks the source", "echo 43 >answer.txt", RED)]);
}

#[test]
fn a_build_tools_cache_stays_warm_and_a_build_serves_the_next_gate() {
    let s = project();
    let build = gate("build", "mkdir -p dist .cache; touch dist/built; echo >>.cache/runs");
    let test = gate("test", "test -e dist/built && test $(wc -l <.cache/runs) -gt 1");
    race(
        &s,
        &format!("[limits]\nchecks = 1\n{build}{test}"),
        "Go",
        "",
        &[("a", "touch new", Ready)],
    );
}

#[test]
fn the_users_search_paths_lead_into_each_checkout_and_their_agent_still_starts() {
    let mut s = Scratch::new();
    s.write("bin/answer", "#!/bin/sh\necho 42\n");
    s.write("bin/vandal", "#!/bin/sh\nperl -pi -e s/42/43/ bin/answer\n");
    Ran::of(s.command("chmod").args(["+x", "bin/answer", "bin/vandal"])).success();
    s.git(&["add", "bin/answer"]);
    s.git(&["commit", "--quiet", "--message", "Add a program"]);
    let bin = s.repo.join("bin");
    prepend_path(&mut s, &[bin]);
    let agent = "[agents.vandal]\ncommand = ['vandal']\n";
    s.configure(&[&gate("test", "test $(answer) = 42"), ONE_ROUND, agent].concat(), &[]);
    s.start("vandal", &[]);
    assert_eq!(s.wait("1"), 1);
    assert_eq!(s.route("1a")["reason"], "gate test failed, after 1 round");
}
