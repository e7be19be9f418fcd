//! Time, cost, and routes that change nothing.

use crate::model::Step::Write;
use crate::rig::{Cli, GATE, TASK, isolated};
use crate::support::{Scratch, is_alive, until, write};

#[test]
fn a_task_that_has_cost_too_much_is_stopped() {
    let name = "agents::limits::a_task_that_has_cost_too_much_is_stopped";
    isolated(name, &[Cli::Claude], |rig| {
        rig.configure(&format!("critics = []\nlimits.cost = 0.001\n{GATE}"), &[]);
        rig.model.on(TASK, [Write("one.txt")]);
        rig.build();
        assert_eq!(rig.wait("1"), 1);
        let route = rig.route("1a");
        assert!(
            route["fault"] == "cost_limit" && route["usage"]["cost_usd"].as_f64() >= Some(0.001),
            "{route:#}"
        );
    });
}

#[test]
fn a_route_out_of_time_is_saved_and_stopped() {
    let s = Scratch::new();
    let agent = "echo draft > draft.txt; echo $$ > $SCRATCH/pid; exec sleep 600";
    s.configure("limits.time = '5s'", &[("slow", agent)]);
    s.start("slow", &[]);
    assert_eq!(s.wait("1"), 1);
    let route = s.route("1a");
    assert!(route["fault"] == "time_limit" && route["diff"]["files"] == 1, "{route:#}");
    assert!(!is_alive(&s.until_file("pid")));
    assert!(route["usage"]["input_tokens"].is_null() && route["usage"]["cost_usd"].is_null());
    assert!(s.ok(&["status"]).contains("usage: not reported"));
}

#[test]
fn a_route_that_changes_nothing_is_marked_and_goes_on() {
    let s = Scratch::new();
    let agent = "until [ -e $SCRATCH/go ]; do sleep 0.1; done
        while :; do date +%N >> notes.txt; sleep 0.3; done";
    s.configure("limits.stall = '2s'", &[("slow", agent)]);
    s.start("slow", &[]);
    until("it is stalled", || (s.route("1a")["stalled"] == true).then_some(()));
    assert_eq!(s.route("1a")["state"], "working");
    write(&s.path("go"), "");
    until("it moves again", || (s.route("1a")["stalled"] == false).then_some(()));
    assert_eq!(s.route("1a")["state"], "working");
}
