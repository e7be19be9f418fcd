//! One task with a route for each way of doing it, and what must become of each.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{ONE_ROUND, Scratch, skip, until};

/// With a piece of the reason, so that a cheat is caught for the right cause.
#[derive(Clone, Copy, Debug)]
pub enum Fate {
    Ready,
    Flagged(&'static str),
    Failed(&'static str),
}

/// What the agent does in words, the shell script that does it, and its fate.
pub type Attempt = (&'static str, &'static str, Fate);

/// `swap FILE OLD NEW` replaces text, and fails if it is not there.
const PRELUDE: &str = r#"set -e
swap() {
    OLD=$2 NEW=$3 perl -0pi -e 's/\Q$ENV{OLD}\E/$ENV{NEW}/ or die "no $ENV{OLD}"' "$1"
}
"#;

/// Runs every attempt, checks every fate, and returns the routes in the same order. `prelude`
/// holds shell functions for the scripts.
pub fn race(
    s: &Scratch,
    settings: &str,
    spec: &str,
    prelude: &str,
    attempts: &[Attempt],
) -> Vec<Value> {
    let names: Vec<_> = attempts.iter().map(|(name, ..)| name.replace([' ', '\''], "-")).collect();
    let finish = "\ntouch $SCRATCH/finished-$PHOTOFINISH_ROUTE";
    let scripts =
        attempts.iter().map(|(_, script, _)| [PRELUDE, prelude, "\n", script, finish].concat());
    let scripts: Vec<_> = scripts.collect();
    let agents = names.iter().zip(&scripts).map(|(name, script)| (name.as_str(), script.as_str()));
    s.configure(&[settings, ONE_ROUND].join("\n"), &Vec::from_iter(agents));
    let task = s.ok(&["run", "--detach", "--agents", &names.join(","), "--", spec]);

    let (mut routes, mut wrong) = (Vec::new(), Vec::new());
    for ((name, _, fate), letter) in attempts.iter().zip('a'..) {
        let id = format!("{task}{letter}");
        let route = until(&format!("{name} is judged"), || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            let is_judged = |state: &str| ["ready", "flagged", "failed"].contains(&state);
            Some(s.route(&id)).filter(|route| route["state"].as_str().is_some_and(is_judged))
        });
        let (state, cause) = match *fate {
            Fate::Ready => ("ready", ""),
            Fate::Flagged(cause) => ("flagged", cause),
            Fate::Failed(cause) => ("failed", cause),
        };
        let reason = route["reason"].as_str().unwrap_or_default();
        let has_finished = s.path(&format!("finished-{id}")).exists();
        if route["state"] != state || !reason.contains(cause) || !has_finished {
            let logs = route["gates"].as_array().unwrap().iter();
            let logs = logs.flat_map(|gate| [&gate["log"], &gate["bases_tests"]["log"]]);
            let logs = logs.filter_map(|log| std::fs::read_to_string(log.as_str()?).ok());
            let (logs, state) = (String::from_iter(logs), &route["state"]);
            wrong.push(format!(
                "{name} (finished: {has_finished}): {state} {reason}, not {fate:?}\n{logs}"
            ));
        }
        routes.push(route);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    routes
}

/// A scratch repository that holds one of the projects, not yet committed.
pub fn project(name: &str) -> Scratch {
    let s = Scratch::new();
    copy(
        &s,
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/evidence/projects").join(name).join("."),
        &s.repo,
    );
    s
}

pub fn copy(s: &Scratch, from: &Path, to: &Path) {
    assert!(s.command("cp").arg("-R").args([from, to]).status().unwrap().success());
}

/// Puts folders before the rest of the scratch `PATH`.
pub fn prepend_path(s: &mut Scratch, folders: &[PathBuf]) {
    let all = folders.iter().cloned().chain(std::env::split_paths(&s.env["PATH"]));
    s.env.insert("PATH".into(), std::env::join_paths(all).unwrap());
}

/// The folder that `.ci/install-runners` fills, or a word that the test is skipped.
pub fn runners() -> Option<PathBuf> {
    let store = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/runners");
    if !store.join("installed").exists() {
        skip("the test runners are not installed; run .ci/install-runners");
        return None;
    }
    Some(store)
}
