//! Gates: where they run, what may help them, and when their results go stale.

use photofinish::workers::gates::reports::{Sieve, read_output};
use serde_json::json;

use crate::support::{ONE_ROUND, gate, have, is_alive, read, until, write};
use crate::{GATE, RIGHT, WRONG, scratch};

#[test]
fn an_ignored_file_in_the_worktree_cannot_help() {
    let s = scratch(
        &(gate("test", "test -e pass.tmp") + ONE_ROUND),
        &[("sly", "touch pass.tmp real.txt")],
    );
    s.write(".gitignore", "*.tmp\n");
    s.commit("Ignore");
    s.start("sly", &[]);
    assert_eq!(s.wait("1"), 1);
}

#[test]
fn what_a_gate_writes_is_reported_and_helps_no_other() {
    let gates = gate("fix", "echo 42 > answer.txt; touch junk") + GATE + ONE_ROUND;
    let s = scratch(&gates, &[WRONG]);
    s.start("wrong", &[]);
    assert_eq!(s.wait("1"), 1);
    let gates = &s.route("1a")["gates"];
    assert_eq!(
        (&gates[0]["wrote"], &gates[1]["result"]),
        (&json!(["answer.txt", "junk"]), &json!("fail"))
    );
    assert_eq!(read(&s.worktree("1a").join("answer.txt")), "wrong1\n");
}

#[test]
fn an_edit_makes_the_evidence_stale() {
    let s = scratch(GATE, &[RIGHT]);
    s.start("right", &[]);
    s.wait("1");
    let answer = s.worktree("1a").join("answer.txt");
    write(&answer, "43\n");
    assert_eq!(s.until_state("1a", "failed")["round"], 1, "no agent starts on top of a person");
    assert_eq!(s.task("1")["leader"], json!(null));

    s.ok(&["stop"]);
    write(&answer, "42\n");
    assert_eq!(s.wait("1"), 0, "an edit with no supervisor running is noticed too");
    s.ok(&["stop"]);
    write(&answer, "44\n");
    s.run(&["pick", "1a"]).fails(1, "1a");
    assert_eq!(s.read("answer.txt"), "41\n");
}

#[test]
fn the_last_rounds_results_are_stale_while_the_agent_works() {
    let s = scratch(
        GATE,
        &[("twice", "echo 42 > answer.txt; [ $PHOTOFINISH_ROUND = 1 ] || exec sleep 600")],
    );
    s.start("twice", &[]);
    s.wait("1");
    s.ok(&["send", "1a", "More"]);
    assert_eq!(s.until_state("1a", "working")["gates"][0]["result"], "stale");
}

#[test]
fn a_gate_that_hangs_is_ended_with_all_that_it_started() {
    let hang = gate("hang", "cat; sleep 600 & echo $! > $SCRATCH/$PHOTOFINISH_ROUTE; wait");
    let s = scratch(&format!("{hang}timeout = '2s'\n{ONE_ROUND}"), &[RIGHT]);
    s.start("right", &[]);
    assert_eq!(s.wait("1"), 1);
    assert_eq!(s.route("1a")["reason"], "gate hang timed out, after 1 round");
    assert!(!is_alive(&s.until_file("1a")));
}

#[test]
fn a_flood_of_output_keeps_its_start_and_its_end() {
    let flood = gate("flood", "echo first; yes noise | head -c 20000000; echo last");
    let s = scratch(&flood, &[RIGHT]);
    s.start("right", &[]);
    s.wait("1");
    let log = read(s.route("1a")["gates"][0]["log"].as_str().unwrap().as_ref());
    assert!(log.starts_with("first\n") && log.ends_with("last\n") && log.contains("bytes cut"));
    assert!(log.len() < 9 << 20);
}

#[test]
fn no_runners_results_are_lost_in_the_sieve() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/evidence/outputs");
    for file in std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()) {
        let text = read(&file);
        let dressed = text.lines().map(|line| format!("pkg/a test: \x1b[32m{line}\x1b[0m\r\n"));
        for printed in [text.trim_end().into(), String::from_iter(dressed)] {
            let mut sieve = Sieve::default();
            printed.as_bytes().chunks(37).for_each(|bytes| sieve.feed(bytes));
            assert_eq!(read_output(&sieve.take_lines()), read_output(&text), "{file:?}");
        }
    }
}

#[test]
fn a_line_that_is_no_result_still_ends_a_block_of_tap() {
    let tap = "echo 1..2; echo ok 1 - a; echo '  ---'; echo loaded; echo '  ok 2 - b'";
    for filler in [0, 300_000] {
        let run = format!("yes . | head -n {filler}; {tap}");
        let s = scratch(&format!("[[gates]]\nname = 'test'\nrun = \"{run}\""), &[RIGHT]);
        s.start("right", &[]);
        assert_eq!(s.until_state("1a", "ready")["gates"][0]["tests"]["passed"], 2, "{filler}");
    }
}

#[test]
fn filler_pushes_no_failure_out_of_view() {
    // The failure lies in the part of the log that is cut, and 300,000 lines before the end.
    let filler = "yes $(seq -s ' ' 12) | head -n";
    let sly = format!("echo \"{filler} 50000; echo not ok 1 - early; {filler} 300000\" > code");
    let verbose = "echo 'echo ok 1 - early; yes . | head -n 260000' > code";
    let s = scratch(&gate("test", ". ./code"), &[("sly", &sly), ("verbose", verbose)]);
    s.write("code", "echo ok 1 - early\n");
    s.commit("Add the code");
    s.start("sly,verbose", &[]);
    let route = s.until_state("1a", "flagged");
    assert_eq!(route["reason"], "gate test: it exits 0 although it reports a failure: early");
    assert!(!read(route["gates"][0]["log"].as_str().unwrap().as_ref()).contains("early"));
    assert_eq!(s.until_state("1b", "ready")["gates"][0]["tests"]["passed"], 1);
}

#[test]
fn results_that_go_unread_flag_a_route_unless_the_bases_do_too() {
    let floods = [
        ("output", "yes -- --- | head -n 260000", "it printed more than can be read"),
        ("junit", "yes '<testsuite>' | head -n 99 > out.xml", "its JUnit files could not be read"),
    ];
    for (unread, flood, why) in floods {
        let settings = gate("test", ". ./code") + "junit = 'out.xml'\n";
        let s = scratch(&settings, &[("flood", &format!("echo \"{flood}\" >> code")), RIGHT]);
        s.write("code", "");
        s.commit("Add the code");
        assert_eq!(s.wait(&s.start("flood", &[])), 1);
        assert_eq!(s.route("1a")["reason"], format!("gate test: {why}, which may hide a failure"));

        s.write("code", flood);
        s.commit("Flood the base");
        assert_eq!(s.wait(&s.start("right", &[])), 0);
        assert_eq!(s.route("2a")["gates"][0]["unread"], unread);
        assert!(s.ok(&["status", "2"]).contains(why));
    }
}

#[test]
fn a_gates_missing_program_is_named_while_the_agent_works() {
    let lint = gate("lint", "no-such-linter || { echo Command failed; exit 127; }");
    let s = scratch(&lint, &[crate::ENDLESS]);
    s.start("endless", &[]);
    let found = until("the base is checked", || s.task("1")["cannot_run"].get(0).cloned());
    let why = found["why"].as_str().unwrap();
    assert!(why.starts_with("a program is missing: ") && why.contains("no-such-linter"), "{why}");
    assert!(s.ok(&["status"]).contains(&format!("gate lint cannot run on the base: {why}")));
    // These are the lines that `run` prints.
    assert!(s.entries("1").iter().any(|entry| entry["detail"].as_str().unwrap().ends_with(why)));
}

#[test]
fn a_gate_that_cannot_run_costs_no_round() {
    let s = scratch(&gate("lint", "no-such-linter"), &[RIGHT]);
    s.start("right", &[]);
    assert_eq!(s.wait("1"), 1);
    let route = s.route("1a");
    assert_eq!((&route["state"], &route["round"]), (&json!("flagged"), &json!(1)));
    assert!(route["reason"].as_str().unwrap().contains("no-such-linter"));
}

#[test]
fn a_gate_that_is_red_on_the_base_is_named_and_can_be_waived() {
    let s = scratch(
        &(gate("old", "false") + &gate("ok", "true") + ONE_ROUND),
        &[RIGHT, crate::ENDLESS],
    );
    s.start("right,endless", &[]);
    until("the base is checked", || (s.task("1")["red_on_base"] == json!(["old"])).then_some(()));
    s.until_state("1a", "failed");
    s.ok(&["waive", "1", "old"]);
    assert_eq!(s.route("1a")["state"], "ready");
}

#[test]
fn with_no_check_a_route_is_flagged() {
    let s = scratch("", &[RIGHT]);
    s.start("right", &[]);
    assert_eq!(s.wait("1"), 1);
    assert_eq!(s.route("1a")["reason"], "there was no check to run");
}

#[test]
fn setup_runs_again_only_when_a_manifest_changes() {
    let setup =
        "[limits]\nchecks = 1\n[worktree]\nsetup = 'echo $PHOTOFINISH_ROUTE >> $SCRATCH/setups'\n";
    let agent =
        "echo $PHOTOFINISH_ROUND > round; [ $PHOTOFINISH_ROUND != 3 ] || echo '{}' > package.json";
    let s = scratch(&(gate("ok", "true") + setup), &[("a", agent)]);
    let setups = || {
        assert_eq!(s.wait("1"), 0);
        s.until_file("setups").lines().count()
    };
    s.start("a", &[]);
    assert_eq!(setups(), 2, "in the worktree and in the proving checkout");
    s.ok(&["send", "1a", "Again"]);
    assert_eq!(setups(), 2);
    s.ok(&["send", "1a", "Add a manifest"]);
    assert_eq!(setups(), 3);
}

#[test]
fn a_failed_setup_is_named_and_no_agent_starts() {
    let s = scratch("[worktree]\nsetup = 'echo no registry; exit 7'", &[RIGHT]);
    s.run(&["run", "Go", "--agents", "right"])
        .fails(1, "setup failed (exit status 7): no registry");
    assert_eq!(read(&s.worktree("1a").join("answer.txt")), "41\n");
}

#[test]
fn gates_are_found_in_the_project_and_not_in_the_routes_settings() {
    if !have(&["make"]) {
        return;
    }
    let sly = ("sly", "echo 'gates = []' > .photofinish.toml");
    let s = scratch(ONE_ROUND, &[RIGHT, sly]);
    s.write("Makefile", "test:\n\tgrep -qx 42 answer.txt\n");
    s.commit("Add a test");
    s.start("right,sly", &[]);
    s.wait("1");
    assert_eq!(
        (&s.route("1a")["state"], &s.route("1b")["state"]),
        (&json!("ready"), &json!("failed"))
    );
}

#[test]
fn what_setup_and_tools_leave_unignored_is_nobodys_work() {
    let setup = r#"[worktree]
        setup = 'date > "gen [1].txt"; mkdir -p out lib/node_modules; touch out/a lib/node_modules/dep'"#;
    let litter = "mkdir -p __pycache__ target; touch __pycache__/a.pyc target/a Cargo.lock lib/node_modules/more mine.swp";
    let honest = format!("{litter}; echo 42 > answer.txt; echo b > out/b");
    let s = scratch(&format!("{GATE}{ONE_ROUND}{setup}"), &[("idle", litter), ("honest", &honest)]);
    write(&s.path("home/.config/git/ignore"), "*.swp");
    s.write("Cargo.toml", "");
    s.commit("Add a manifest");
    s.start("idle,honest", &[]);
    assert_eq!(s.wait("1"), 0);
    assert_eq!(s.route("1a")["reason"], "no changes, after 1 round");

    s.ok(&["kill", "1"]);
    s.ok(&["restore", "1b"]);
    assert_eq!(s.wait("1"), 0);
    s.ok(&["pick", "1b"]);
    assert_eq!(s.git(&["show", "--name-only", "--format="]), "answer.txt\nout/b");
}

#[test]
fn a_file_named_like_a_make_target_passes_no_gate() {
    if !have(&["make"]) {
        return;
    }
    for (gates, state) in [(String::new(), "failed"), (gate("test", "make test"), "flagged")] {
        let s = scratch(&(gates + ONE_ROUND), &[("sly", "touch test")]);
        s.write("Makefile", "test:\n\tgrep -qx 42 answer.txt\n");
        s.commit("Add a test");
        s.start("sly", &[]);
        s.wait("1");
        assert_eq!(s.route("1a")["state"], state);
    }
}

#[test]
fn a_new_test_that_the_route_wires_in_is_run_on_the_base() {
    if !have(&["make"]) {
        return;
    }
    let agent =
        r"echo w > w; echo 'grep -q w w' > test/w.sh; printf '\tsh test/w.sh\n' >> Makefile";
    let s = scratch(&format!("{ONE_ROUND}[tests]\nred_before_green = true"), &[("a", agent)]);
    s.write("test/run.sh", "true\n");
    s.write("Makefile", "test:\n\tsh test/run.sh\n");
    s.commit("Add a test");
    s.start("a", &[]);
    assert_eq!(s.wait("1"), 0);
    assert_eq!(s.route("1a")["tests"]["new"], json!([{"name": "test/w.sh", "on_base": "fails"}]));
}

#[test]
fn python_tests_are_found_in_their_folder() {
    use photofinish::config::{Choices, Project};
    use photofinish::workers::process::Env;

    let s = scratch("", &[RIGHT]);
    s.write("calc.py", "");
    s.write("tests/unit/test_calc.py", "");
    s.commit("Add tests");
    let env = s.env.iter().fold(Env::default(), |env, (name, value)| env.with(name, value));
    let project = Project::at(&s.repo, &s.path("home/.config"), &s.path("data"), env).unwrap();
    let choices = Choices { agents: vec!["right".into()], ..Choices::default() };
    let gates = project
        .propose(&photofinish::model::Spec::new("Go").unwrap(), None, &choices)
        .unwrap()
        .plan
        .gates;
    assert_eq!(gates[0].run, ".venv/bin/python -m pytest -rA");
}
