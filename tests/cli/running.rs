//! Starting tasks: routes, strategies, the inbox, the loop and follow-ups.

use serde_json::json;

use crate::support::{Ran, is_alive, read, write};
use crate::{ENDLESS, GATE, RIGHT, WRONG, scratch};

#[test]
fn each_route_has_its_own_branch_worktree_seeds_setup_port_and_terminal() {
    let agent = r#"test -t 0 && echo "$PORT $PHOTOFINISH_ROUTE $PHOTOFINISH_ROUND $MARK $(stty size)" \
        "$(git branch --show-current) $(cat .env deps/made)" > $SCRATCH/$PHOTOFINISH_ROUTE
        echo changed > .env; echo 42 > answer.txt"#;
    let worktree =
        "[worktree]\ncopy = ['.env']\nsetup = 'mkdir -p deps; printf set-up > deps/made'";
    let mut s = scratch(&format!("{GATE}{worktree}"), &[("twin", agent)]);
    s.env.insert("MARK".into(), "from-run".into());
    s.write(".gitignore", ".env\ndeps/\n");
    s.commit("Ignore");
    s.write(".env", "seeded-");

    assert_eq!(s.start("twin,twin", &[]), "1");
    assert_eq!(s.wait("1"), 0);
    for id in ["1a", "1b"] {
        let route = s.route(id);
        let expected =
            format!("{} {id} 1 from-run 40 120 photofinish/{id} seeded-set-up", route["port"]);
        assert_eq!(s.until_file(id), expected);
        assert!(!s.worktree(id).starts_with(&s.repo));
        assert_eq!(route["diff"], json!({"files": 1, "added": 1, "removed": 1}));
    }
    assert_ne!(s.route("1a")["port"], s.route("1b")["port"]);
    assert_eq!((s.read(".env"), s.git(&["status", "--porcelain"])), ("seeded-".into(), "".into()));
}

#[test]
fn consensus_waits_for_all_and_ranks_the_smaller_change_first() {
    let wordy = ("wordy", "echo 42 > answer.txt; seq 9 > notes.txt");
    let s = scratch(GATE, &[wordy, RIGHT, ENDLESS]);
    s.start("wordy,right,endless", &[]);
    s.until_state("1a", "ready");
    s.until_state("1b", "ready");
    assert_eq!((&s.task("1")["state"], &s.task("1")["leader"]), (&json!("running"), &json!(null)));
    assert_eq!(s.run(&["wait", "1", "--timeout", "0.1"]).code, 3);

    s.ok(&["kill", "1c"]);
    assert_eq!(s.run(&["wait", "1", "--timeout", "0"]).code, 0);
    assert_eq!((&s.task("1")["state"], &s.task("1")["leader"]), (&json!("deciding"), &json!("1b")));
    assert_eq!(s.read("answer.txt"), "41\n", "a leader is only a nomination");
}

#[test]
fn the_first_ready_route_wins_a_race_and_the_others_are_saved_and_killed() {
    let late = ("late", "until [ -e $SCRATCH/1a.pid ]; do sleep 0.05; done; echo 42 > answer.txt");
    let s = scratch(GATE, &[ENDLESS, late]);
    s.start("endless,late", &["--strategy", "race"]);
    assert_eq!(s.wait("1"), 0);
    let loser = s.route("1a");
    assert_eq!((&loser["state"], &loser["reason"]), (&json!("killed"), &json!("1b won the race")));
    assert_eq!(
        s.git(&["show", &format!("{}:draft.txt", loser["snapshot"].as_str().unwrap())]),
        "draft"
    );
    assert!(!is_alive(&s.until_file("1a.pid")));
    assert_eq!(s.task("1")["leader"], "1b");
}

#[test]
fn an_added_task_builds_nothing_until_it_is_approved() {
    let s = scratch(
        GATE,
        &[("reader", "cp $PHOTOFINISH_PROMPT_FILE $SCRATCH/prompt; echo 42 > answer.txt")],
    );
    write(&s.path("spec.md"), "\u{feff}# Résumé $(touch pwned)\r\n\r\nSay `42`.\r\n");
    assert_eq!(s.ok(&["add", "-f", "../spec.md"]), "1");
    let task = s.task("1");
    assert_eq!(
        (&task["state"], &task["title"]),
        (&json!("inbox"), &json!("Résumé $(touch pwned)"))
    );
    assert_eq!((&task["routes"], &task["base"]), (&json!([]), &json!(null)));
    assert_eq!(s.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");

    s.ok(&["approve", "1", "--agents", "reader", "--strategy", "race"]);
    assert_eq!(s.wait("1"), 0);
    assert!(s.until_file("prompt").starts_with("# Résumé $(touch pwned)\n\nSay `42`.\n"));
    assert_eq!(s.task("1")["base"], s.git(&["rev-parse", "HEAD"]));
    s.run(&["approve", "1", "--agents", "reader"]).fails(1, "not in the inbox");
}

#[test]
fn a_failed_gates_output_reaches_the_next_round_without_the_checkouts_path() {
    let learner = r#"cp $PHOTOFINISH_PROMPT_FILE $SCRATCH/prompt$PHOTOFINISH_ROUND
        if grep -q 'the answer is 40' $PHOTOFINISH_PROMPT_FILE; then echo 42; else echo 40; fi > answer.txt"#;
    let s = scratch(GATE, &[("learner", learner)]);
    let progress = s.ok(&["run", "Make it 42", "--agents", "learner"]);
    assert!(
        progress.contains("round 1: gate test failed") && progress.contains("1a leads"),
        "{progress}"
    );
    assert_eq!((&s.route("1a")["state"], &s.route("1a")["round"]), (&json!("ready"), &json!(2)));
    assert!(s.until_file("prompt2").contains("\nin answer.txt the answer is 40\n"));
}

#[test]
fn the_loop_ends_after_three_rounds_and_two_more() {
    let s = scratch(GATE, &[WRONG]);
    s.run(&["run", "Make it 42", "--agents", "wrong"]).fails(1, "gate test failed, after 5 rounds");
    assert_eq!(s.route("1a")["gates"][0]["result"], "fail");
    assert_eq!(s.wait("1"), 1);
}

#[test]
fn escalation_hands_the_files_to_the_next_agent() {
    let ladder = "[loop]\nrounds = 2\nescalate = [{ agent = 'mender:big', rounds = 1 }]";
    let mender = (
        "mender",
        "echo $PHOTOFINISH_MODEL $(cat answer.txt) > $SCRATCH/saw; echo 42 > answer.txt",
    );
    let s = scratch(&format!("{GATE}{ladder}"), &[WRONG, mender]);
    s.start("wrong", &[]);
    assert_eq!(s.wait("1"), 0);
    assert_eq!(
        (&s.route("1a")["agent"], &s.route("1a")["round"]),
        (&json!("mender:big"), &json!(3))
    );
    assert_eq!(s.until_file("saw"), "big wrong2");
}

#[test]
fn an_agent_that_only_says_done_is_never_ready() {
    // The key lies across the place where its line is cut.
    let talker = "printf '%0190d %s\\n' 0 $API_KEY; echo 'Done! All tests pass.'; echo 'Or <b>?'";
    let mut s = scratch("[[gates]]\nname = 'ok'\nrun = 'true'", &[("talker", talker)]);
    s.env.insert("API_KEY".into(), "zq81-made-up-4471-key".into());
    let ran = s.run(&["run", "Make the answer 42", "--agents", "talker"]);
    ran.fails(1, "1a said: Or <b>?");
    let route = s.route("1a");
    assert_eq!(route["reason"], "no changes, after 2 rounds");
    let first = format!("{:0190} [hidden …", 0);
    assert_eq!(route["last_output"], json!([first, "Done! All tests pass.", "Or <b>?"]));
    assert!(ran.out.contains("Or <b>?") && s.ok(&["status"]).contains("it said: Or <b>?"));
    assert!(read(s.ok(&["report", "1"]).as_ref()).contains("All tests pass.\nOr &lt;b&gt;?"));
    s.run(&["pick", "1a", "--override", "why not"]).fails(1, "no changes to land");
}

#[test]
fn a_follow_up_starts_a_round() {
    let agent = "echo 42 > answer.txt; grep -o 'also [a-z]*' $PHOTOFINISH_PROMPT_FILE > also.txt";
    let s = scratch(GATE, &[("listener", agent)]);
    s.start("listener", &[]);
    s.wait("1");
    assert_eq!(s.ok(&["send", "1a", "- also smile"]), "1a starts round 2");
    assert_eq!(s.wait("1"), 0);
    assert_eq!(read(&s.worktree("1a").join("also.txt")), "also smile\n");
}

#[test]
fn an_agent_may_report_that_it_asks_or_is_done() {
    let agent = r#"printf '\033]7501;state=blocked:kind=question\007'
        until [ -e $SCRATCH/answered ]; do sleep 0.05; done
        echo 42 > answer.txt; printf '\033]7501;state=done\007'; exec sleep 600"#;
    let s = scratch(GATE, &[("reporter", agent)]);
    s.start("reporter", &[]);
    assert_eq!(s.until_state("1a", "asking")["reason"], "it has a question");
    write(&s.path("answered"), "");
    assert_eq!(s.wait("1"), 0);
}

#[test]
fn tasks_run_at_once_up_to_the_limit() {
    let s = scratch("[limits]\nagents = 2", &[ENDLESS]);
    assert_eq!([s.start("endless", &[]), s.start("endless,endless", &[])], ["1", "2"]);
    assert!(is_alive(&s.until_file("1a.pid")) && is_alive(&s.until_file("2a.pid")));
    assert_eq!(s.route("2b")["state"], "queued");
    s.ok(&["kill", "1"]);
    s.until_state("2b", "working");
}

#[test]
fn a_diff_is_a_patch_that_git_applies() {
    let agent = r"printf '\0\1' > 'blob é.bin'; chmod +x answer.txt; echo $PHOTOFINISH_ROUTE > who.txt
        echo done > $SCRATCH/$PHOTOFINISH_ROUTE; exec sleep 600";
    let s = scratch("", &[("odd", agent)]);
    s.start("odd,odd", &[]);
    let apply = |args: &[&str]| {
        write(&s.path("patch"), &s.run(args).out);
        Ran::of(s.command("git").args(["apply", "../patch"])).success();
    };
    s.until_file("1a");
    s.until_file("1b");
    apply(&["diff", "1a"]);
    assert_eq!((s.read("blob é.bin"), s.read("who.txt")), ("\0\x01".into(), "1a\n".into()));
    apply(&["diff", "1a", "1b"]);
    assert_eq!(s.read("who.txt"), "1b\n");
}

#[test]
fn run_says_when_it_leaves_uncommitted_edits_out() {
    let s = scratch(GATE, &[RIGHT]);
    s.ok(&["init"]);
    let run = || s.run(&["run", "Go", "--detach", "--agents", "right"]);
    assert_eq!(run().err, "", "settings count without being committed");
    s.write("unsaved.txt", "");
    let ran = run();
    assert!(ran.out == "2\n" && ran.err.contains("uncommitted edits"), "{ran:?}");
}

#[test]
fn status_of_all_tasks_is_that_of_each_however_long_and_whatever_has_changed() {
    let s = crate::support::Scratch::new();
    s.configure("", &[("a", "echo 42 >answer.txt")]);
    s.ok(&["add", "Mend it"]);
    s.ok(&["stop"]);
    let ledger = rusqlite::Connection::open(s.state_folder().join("ledger.sqlite")).unwrap();
    let copies = "WITH RECURSIVE n(i) AS (SELECT 2 UNION SELECT i + 1 FROM n WHERE i < 600)
        INSERT INTO tasks (id, open, summary, state)
        SELECT i, 0, json_set(summary, '$.id', i), json_set(state, '$.id', i) FROM n, tasks";
    ledger.execute_batch(copies).unwrap();
    drop(ledger);
    let (printed, kept) = (s.status()["tasks"].clone(), s.status()["tasks"].clone());
    assert_eq!(printed, kept);
    assert_eq!((kept.as_array().unwrap().len(), &kept[599]), (600, &s.task("600")));

    s.ok(&["kill", "300"]);
    s.ok(&["stop"]);
    assert_eq!(s.status()["tasks"][299]["state"], "closed");
}

#[test]
fn long_ids_do_not_run_into_the_next_column() {
    let s = scratch(GATE, &[RIGHT]);
    s.git(&["branch", "photofinish/999a"]);
    s.wait(&s.start("right", &[]));
    let status = s.ok(&["status"]);
    assert!(status.starts_with("1000 deciding") && status.contains("1000a right"), "{status}");
}

#[test]
fn trust_shows_the_codes_that_would_hide_a_part_of_a_command() {
    let s = scratch("", &[]);
    s.write(".photofinish.toml", r#"worktree.setup = "a\rb\u202ec""#);
    assert!(s.ok(&["trust"]).ends_with(r"a\rb\u{202e}c"));
}
