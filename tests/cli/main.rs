//! The real binary, on real repositories, with shell scripts as agents.

mod alerts;
mod auto;
mod bad_input;
mod callers;
mod clean;
#[cfg(target_os = "linux")]
mod crashes;
mod critics;
mod demo;
mod first_run;
mod fix_loop;
mod gates;
mod git_settings;
mod grafts;
mod guards;
mod importing;
mod isolation;
mod killing;
mod landing;
mod limits;
mod log;
mod pipelines;
mod plans;
mod pull_requests;
mod ranking;
mod recovery;
mod references;
mod report;
mod running;
mod sandbox;
mod scripting;
mod secrets;
mod services;
mod shots;
mod sources;
mod stats;
mod stored;
#[path = "../support/mod.rs"]
mod support;
mod triage;

/// Passes once the answer is right, and says what it found.
const GATE: &str = r#"
[[gates]]
name = "test"
run = 'echo "in $PWD/answer.txt the answer is $(cat answer.txt)"; grep -qx 42 answer.txt'
"#;

const RIGHT: (&str, &str) = ("right", "echo 42 > answer.txt");
/// Wrong in another way each round.
const WRONG: (&str, &str) = ("wrong", "echo \"wrong$PHOTOFINISH_ROUND\" > answer.txt");
/// Writes a file, says its pid in `$SCRATCH/ROUTE.pid`, and never ends.
const ENDLESS: (&str, &str) = (
    "endless",
    "echo draft > draft.txt; echo $$ > $SCRATCH/$PHOTOFINISH_ROUTE.pid; exec sleep 600",
);

/// A message as it travels.
fn framed(message: &photofinish::protocol::ToSupervisor) -> Vec<u8> {
    let body = postcard::to_vec(message).unwrap();
    [&u32::try_from(body.len()).unwrap().to_be_bytes()[..], &body].concat()
}

fn scratch(settings: &str, agents: &[(&str, &str)]) -> support::Scratch {
    let scratch = support::Scratch::new();
    scratch.configure(settings, agents);
    scratch
}
