//! What one route's processes can reach of another's, and of the person's.

use std::collections::BTreeSet;

use crate::support::read;
use crate::{ENDLESS, GATE, scratch};

#[test]
fn no_gate_shares_a_port_or_a_build_folder_with_an_agent() {
    let say = "echo ${CARGO_TARGET_DIR-own} $PORT";
    let agent = format!("{say} > said.txt");
    let mut s = scratch(&format!("[[gates]]\nname = 'says'\nrun = '{say}'"), &[("a", &agent)]);
    s.env.insert("CARGO_TARGET_DIR".into(), s.path("shared").into());
    s.start("a,a", &[]);
    assert_eq!(s.wait("1"), 0);
    let [first, second] = ["1a", "1b"].map(|id| read(&s.worktree(id).join("said.txt")));
    for id in ["1a", "1b"] {
        let gate = read(s.route(id)["gates"][0]["log"].as_str().unwrap().as_ref());
        let said = BTreeSet::from([&first, &second, &gate]);
        assert!(said.len() == 3 && said.iter().all(|it| it.starts_with("own ")), "{said:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_background_writer_is_stopped_before_the_last_save() {
    let writer = r#"setsid sh -c 'trap "" TERM HUP; n=0; while :; do
        n=$((n + 1)); echo $n >> counted.txt; echo $n >> $SCRATCH/counted; sleep 0.02; done' &
        exec sleep 600"#;
    let s = scratch(GATE, &[("writer", writer)]);
    s.start("writer", &[]);
    s.until_file("counted");
    let worktree = s.worktree("1a");
    s.ok(&["kill", "1"]);
    let saved = s.git(&["show", "refs/photofinish/1a/snapshot:counted.txt"]);
    assert!(saved.starts_with(read(&s.path("counted")).trim_end()) && !worktree.exists());
}

#[test]
fn an_agent_whose_worktree_is_gone_is_not_started_elsewhere() {
    let agent =
        r#"pwd >> $SCRATCH/folders; [ -e answer.txt ] && echo 0 > answer.txt && rm -r "$PWD""#;
    let s = scratch(GATE, &[("vanisher", agent)]);
    s.start("vanisher", &[]);
    assert_eq!(s.wait("1"), 1);
    let folders = read(&s.path("folders"));
    assert!(folders.lines().all(|folder| folder.ends_with("worktrees/1a")), "{folders}");
}

#[test]
fn a_missing_program_is_named_before_any_worktree_is_made() {
    let s = scratch("[agents.absent]\ncommand = ['no-such-program']", &[ENDLESS]);
    s.run(&["run", "Go", "--agents", "endless,absent"]).fails(2, "`no-such-program` was not found");
    assert_eq!(s.git(&["worktree", "list"]).lines().count(), 1);
    assert!(s.status()["tasks"][0].is_null());
}
