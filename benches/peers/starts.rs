//! The rows on starting a task, in a repository of 20,000 files.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::scratch::{Agent, BINARY, Scratch, names, source_file};
use crate::table::Table;
use crate::window::Window;

const FILES: usize = 20_000;
const ROUTES: usize = 8;

pub fn run(root: &Path, table: &mut Table) -> Result<()> {
    let scratch = Scratch::new(root, "starts", FILES)?;
    scratch.settle()?;
    let add = |number| {
        scratch.time("git", &["worktree", "add", "--quiet", &format!("../plain-{number}")])
    };
    let git = (0..ROUTES).map(add).sum::<Result<Duration>>()?;
    let beside_git = |time: Duration| vec![("", time.as_secs_f64()), ("git", git.as_secs_f64())];

    let first = start(&scratch, 1)?;
    table
        .row("From `run` to 8 agents, first time", "s", beside_git(first.times[ROUTES - 1]))
        .times(0.7, "git");
    table.row("To the first of them", "s", vec![("", first.times[0].as_secs_f64())]);
    let closing = scratch.time(BINARY, &["kill", "1"])?;
    fs::write(scratch.repo.join(source_file(500)), "// The base has moved.\n")?;
    scratch.run("git", &["commit", "--quiet", "--all", "--message", "Move on"])?;
    let next = start(&scratch, 2)?;
    table
        .row("The same for the next task", "s", beside_git(next.times[ROUTES - 1]))
        .times(0.2, "git");
    table.row("Closing the first task", "s", vec![("", closing.as_secs_f64())]);
    Ok(())
}

struct Started {
    times: Vec<Duration>,
    _held: (Window, Vec<(usize, Agent)>),
}

/// Checks that each agent got the base and nothing else, and then leaves work in its worktree.
fn start(scratch: &Scratch, task: u32) -> Result<Started> {
    scratch.settle()?;
    let began = Instant::now();
    let window = Window::open(scratch, BINARY, &["run", "Work", "--agents", &names(0..ROUTES)])?;
    let greeted = (0..ROUTES).map(|_| Ok((scratch.greet()?, began.elapsed())));
    let (agents, times) = greeted.collect::<Result<(Vec<_>, Vec<_>)>>()?;
    for letter in ('a'..).take(ROUTES) {
        let worktree = scratch
            .project()?
            .home
            .worktree(format!("{task}{letter}").parse().map_err(anyhow::Error::msg)?);
        let check = ["-C", &worktree.to_string_lossy(), "status", "--short", "--ignored"];
        let file = |checkout: &Path| fs::read(checkout.join(source_file(500)));
        let is_base =
            scratch.run("git", &check)?.is_empty() && file(&worktree)? == file(&scratch.repo)?;
        ensure!(is_base, "{task}{letter} does not hold the base");
        for number in (0..FILES).step_by(999) {
            fs::write(worktree.join(source_file(number)), "// Work.\n")?;
            fs::write(worktree.join(source_file(number) + ".new"), "// More.\n")?;
        }
    }
    Ok(Started { times, _held: (window, agents) })
}
