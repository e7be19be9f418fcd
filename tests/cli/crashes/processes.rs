//! Each of photofinish's own processes dies in turn, and none of them leaves anything behind.

use serde_json::json;

use super::ledger_kinds;
use crate::support::processes::{descendants, holdings, kill_9, parent};
use crate::support::{Scratch, is_alive, read, until, write};
use crate::{ENDLESS, GATE, RIGHT, scratch};

#[test]
fn a_check_that_was_cut_short_is_ended_and_run_again_at_no_cost() {
    let run = "test $PHOTOFINISH_ROUTE = base -o -e $SCRATCH/gate || { echo $$ > $SCRATCH/gate; sleep 600; }";
    let s = scratch(&format!("[[gates]]\nname = 'slow'\nrun = '{run}'"), &[RIGHT]);
    s.start("right", &[]);
    let gate = s.until_file("gate");
    kill_9(s.supervisor());
    assert_eq!(s.wait("1"), 0);
    let route = s.route("1a");
    assert_eq!((&route["round"], &route["gates"][0]["result"]), (&json!(1), &json!("pass")));
    assert!(!is_alive(&gate));
}

#[test]
fn an_adopted_agent_gets_no_second_answer_to_an_old_query() {
    let agent = r"stty raw -echo; printf '\033[5n'; head -c 4 > $SCRATCH/first; echo > $SCRATCH/asked
        until [ -e $SCRATCH/go ]; do sleep 0.05; done
        printf '\033[6n'; head -c 6 > $SCRATCH/second; echo >> $SCRATCH/second";
    let s = scratch(&format!("{GATE}[loop]\nrounds = 1\nescalate = []"), &[("asker", agent)]);
    s.start("asker", &[]);
    s.until_file("asked");
    kill_9(s.supervisor());
    assert_eq!(s.route("1a")["state"], "working");
    write(&s.path("go"), "");
    // The cursor is below the banner only if the screen came along.
    assert_eq!([read(&s.path("first")), s.until_file("second")], ["\x1b[0n", "\x1b[2;1R"]);
}

#[test]
fn an_exit_is_remembered_while_what_the_agent_left_is_ended() {
    let agent = r#"echo 42 > answer.txt
        setsid sh -c 'trap "echo > $SCRATCH/warned" TERM; echo > $SCRATCH/up; while :; do sleep 0.1; done' &
        until [ -e $SCRATCH/up ]; do sleep 0.05; done"#;
    let s = scratch(GATE, &[("leaver", agent)]);
    s.start("leaver", &[]);
    s.until_file("warned");
    s.kill_everything();
    s.leaves_no_process();
    assert_eq!((s.wait("1"), &s.route("1a")["round"]), (0, &json!(1)));
}

fn is_saved_and_goes_on(s: &Scratch, agent: &str) {
    let route = s.until_state("1a", "killed");
    assert!(!is_alive(agent) && route["reason"].as_str().unwrap().contains("process is gone"));
    assert_eq!(s.git(&["show", "refs/photofinish/1a/snapshot:draft.txt"]), "draft");
    s.ok(&["restore", "1a"]);
    until("it starts again", || (s.until_file("1a.pid") != agent).then_some(()));
    assert_eq!(s.route("1a")["round"], 1);
}

#[test]
fn when_a_warden_dies_its_agent_is_ended_and_saved_and_no_other() {
    let s = scratch(GATE, &[ENDLESS]);
    s.start("endless,endless", &[]);
    let [agent, sibling] = ["1a.pid", "1b.pid"].map(|name| s.until_file(name));
    kill_9(parent(agent.parse().unwrap()));
    is_saved_and_goes_on(&s, &agent);
    assert!(is_alive(&sibling));
}

#[test]
fn after_a_reboot_each_route_has_its_files() {
    let s = scratch(GATE, &[ENDLESS, RIGHT]);
    s.start("endless,right", &[]);
    let agent = s.until_file("1a.pid");
    s.until_state("1b", "ready");
    s.kill_everything();
    s.leaves_no_process();
    is_saved_and_goes_on(&s, &agent);
    s.ok(&["pick", "1b"]);
    assert_eq!(s.read("answer.txt"), "42\n");
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_in_a_job_or_a_request_fails_that_alone() {
    let mut s = scratch(GATE, &[ENDLESS, RIGHT]);
    s.env.insert("PHOTOFINISH_TRIP".into(), s.path("trip").into());
    write(&s.path("trip"), "job");
    s.start("endless,right", &[]);
    let (agent, supervisor) = (s.until_file("1a.pid"), s.supervisor());
    let route = s.until_state("1b", "flagged");
    assert!(route["reason"].as_str().unwrap().contains("an internal error"), "{route}");

    write(&s.path("trip"), "request");
    s.run(&["kill", "1a"]).fails(1, "supervisor.log describes");
    assert!(read(&s.state_folder().join("supervisor.log")).contains("tripped in a job"));
    write(&s.path("trip"), "");
    s.ok(&["check", "1b"]);
    s.until_state("1b", "ready");
    assert!(is_alive(&agent) && s.supervisor() == supervisor);
}

#[test]
fn fifty_routes_leave_no_descriptor_thread_zombie_or_watch() {
    let s = scratch("[limits]\nagents = 64", &[ENDLESS]);
    s.start("endless", &[]);
    s.until_file("1a.pid");
    let supervisor = s.supervisor();
    let keeper = parent(supervisor);
    let count = || {
        let (of_supervisor, of_keeper) = (holdings(supervisor), holdings(keeper));
        let descriptors = of_supervisor.descriptors + of_keeper.descriptors;
        [descriptors, of_supervisor.threads, of_supervisor.watches, descendants(keeper)]
    };
    let before = count();
    for _ in 0..2 {
        let task = s.start(&["endless"; 25].join(","), &[]);
        ('a'..='y').for_each(|route| drop(s.until_file(&format!("{task}{route}.pid"))));
        s.ok(&["kill", &task]);
        assert_eq!(ledger_kinds(&s, task.parse().unwrap()).last().unwrap(), "killed");
    }
    let began = std::time::Instant::now();
    until("all is given back", || {
        let now = count();
        assert!(began.elapsed().as_secs() < 90, "{before:?} have become {now:?}");
        now.iter().zip(before).all(|(now, before)| *now <= before).then_some(())
    });
}

#[test]
fn what_killed_processes_left_in_scratch_folders_is_deleted() {
    let s = scratch(GATE, &[RIGHT]);
    let project = s.project();
    project.home.create().unwrap();
    let living_guest = project.repo.vetted(project.home.lookout()).unwrap();
    let left = ["scratch/half-deleted/file", "git.guests/settings/config"];
    let [trash, guests] = left.map(|path| s.state_folder().join(path));
    [&trash, &guests].into_iter().for_each(|path| write(path, ""));
    let visit = || {
        s.wait(&s.start("right", &[]));
        s.ok(&["stop"]);
        s.leaves_no_process();
    };
    visit();
    assert_eq!([trash.exists(), guests.exists()], [false, true]);
    drop(living_guest);
    visit();
    assert!(!guests.exists());
}
