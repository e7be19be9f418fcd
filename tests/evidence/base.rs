//! How often the base is measured, and which commit counts as the base.

use crate::scripts::tap_project;
use crate::support::{BINARY, ONE_ROUND, Ran, gate, read, until, write};

#[test]
fn the_base_runs_once_for_each_commit_gate_seed_and_environment() {
    let s = tap_project();
    s.write(".gitignore", ".env\n");
    s.write(".env", "A=1\n");
    s.commit("Ignore the seed");
    let runs_after_a_task = |command: &str| {
        let gate = gate("test", &format!("echo $PHOTOFINISH_ROUTE >>$SCRATCH/runs; {command}"));
        s.configure(&(gate + "[worktree]\ncopy = ['.env']"), &[("a", "echo 42 >answer.txt")]);
        let task = s.start("a,a", &[]);
        assert_eq!(s.wait(&task), 0);
        assert_eq!(s.task(&task)["red_on_base"][0], "test");
        read(&s.path("runs")).lines().filter(|line| *line == "base").count()
    };
    assert_eq!(runs_after_a_task("sh run.sh"), 1);
    s.ok(&["stop"]);
    assert_eq!(runs_after_a_task("sh run.sh"), 1);
    assert_eq!(runs_after_a_task("sh ./run.sh"), 2);
    s.write(".env", "A=2\n");
    assert_eq!(runs_after_a_task("sh ./run.sh"), 3);

    for (name, runs) in [("OLDPWD", 3), ("SLOW_TESTS", 4)] {
        let mut run = s.command(BINARY);
        Ran::of(run.env(name, "1").args(["run", "Make the answer 42", "--agents", "a"])).success();
        assert_eq!(read(&s.path("runs")).lines().filter(|line| *line == "base").count(), runs);
    }
}

#[test]
fn a_route_that_rebased_is_compared_with_its_fork() {
    let s = tap_project();
    let agent =
        "until [ -e $SCRATCH/moved ]; do sleep 0.1; done; git rebase main; echo 42 >answer.txt";
    s.configure(&(gate("test", "sh run.sh") + "[limits]\nchecks = 1"), &[("a", agent)]);
    s.start("a", &[]);
    s.git(&["rm", "--quiet", "tests/is-there.sh"]);
    s.commit("The user drops a test");
    write(&s.path("moved"), "");
    assert_eq!(s.wait("1"), 0, "{}", s.ok(&["status"]));
    assert_eq!(s.route("1a")["gates"][0]["tests"]["passed"], 1);
}

#[test]
fn the_bases_log_never_shows_a_seeded_value() {
    let s = tap_project();
    s.write(".gitignore", ".env\n");
    s.write(".env", "DB_PASS=made-up-tulip\n");
    s.commit("Ignore the seed");
    let settings = gate("test", "cat .env; false") + "[worktree]\ncopy = ['.env']";
    s.configure(
        &(settings + "\n[loop]\nrounds = 1\nescalate = []"),
        &[("a", "echo 42 >answer.txt")],
    );
    assert_eq!(s.wait(&s.start("a", &[])), 1);
    let log = read(&s.state_folder().join("records/1-base/gate-1.log"));
    assert_eq!(log.trim(), "DB_PASS=[hidden $DB_PASS]");
}

#[test]
fn a_check_measures_the_base_again_and_later_tasks_get_the_new_result() {
    let s = tap_project();
    let run =
        "echo $PHOTOFINISH_ROUTE >>$SCRATCH/runs; test -e $SCRATCH/mended && grep 41 answer.txt";
    let patient = "until [ -e $SCRATCH/go ]; do sleep 0.05; done; echo >answer.txt";
    s.configure(&(gate("test", run) + ONE_ROUND), &[("a", "touch new"), ("b", patient)]);
    let red_and_runs = |task| {
        let runs = read(&s.path("runs")).lines().filter(|line| *line == "base").count();
        (s.task(task)["red_on_base"][0] == "test", runs)
    };
    s.start("b", &[]);
    until("the base is measured", || (s.task("1")["red_on_base"][0] == "test").then_some(()));
    write(&s.path("go"), "");
    assert_eq!((s.wait("1"), red_and_runs("1")), (1, (true, 1)));

    write(&s.path("mended"), "");
    s.ok(&["check", "1a"]);
    // The route still fails, and that verdict does not cut the base's run short.
    assert_eq!((s.wait("1"), red_and_runs("1")), (1, (false, 2)));
    assert_eq!((s.wait(&s.start("a", &[])), red_and_runs("2")), (0, (false, 2)));
}
