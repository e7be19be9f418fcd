//! The rows on the live diff. Every edit is to another file, and is waited for on the screen.

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::census::{Census, commands_cpu};
use crate::scratch::{BINARY, Scratch, names, source_file};
use crate::table::{Table, millis, percentile};
use crate::window::Window;

const EDITS: u32 = 50;

pub fn run(root: &Path, table: &mut Table) -> Result<()> {
    let small = Scratch::new(root, "edits", 20_000)?;
    let ((cpu, delay), git) = (live_diff(&small)?, gits_diff(&small)?);
    drop(small);
    let (large_cpu, _) = live_diff(&Scratch::new(root, "edits-large", 200_000)?)?;
    for (files, cpu) in [("20,000", cpu), ("200,000", large_cpu)] {
        let figures = vec![("", millis(cpu)), ("git at 20,000", millis(git))];
        table
            .row(&format!("CPU for each edit, {files} files"), "ms", figures)
            .times(0.1, "git at 20,000");
    }
    let work = "From a saved file to its diff on screen, 95th percentile";
    table.row(work, "ms", vec![("", millis(delay))]).at_most(50.0);
    Ok(())
}

/// Saves a file as editors and agents do. Each comes before the last in the diff, and so is in view.
fn edit(checkout: &Path, number: u32) -> Result<String> {
    let (file, mark) =
        (checkout.join(source_file((EDITS - number) as usize * 317)), format!("edit_{number}()"));
    let next = file.with_extension("tmp");
    fs::write(&next, format!("fn {mark} {{}}\n{}", fs::read_to_string(&file)?))?;
    fs::rename(next, file)?;
    Ok(mark)
}

fn live_diff(scratch: &Scratch) -> Result<(Duration, Duration)> {
    let window = Window::open(scratch, BINARY, &["run", "Work", "--agents", &names(0..1)])?;
    let _agent = scratch.greet()?;
    let worktree = scratch.project()?.home.worktree("1a".parse().map_err(anyhow::Error::msg)?);
    // The first one loads the grammar, and waits for the watch to begin.
    window.sees(&edit(&worktree, 0)?)?;
    scratch.settle()?;
    let (census, mut delays) = (Census::take(), Vec::new());
    for number in 1..=EDITS {
        let (mark, saved) = (edit(&worktree, number)?, Instant::now());
        window.sees(&mark)?;
        delays.push(saved.elapsed());
        sleep(Duration::from_millis(60));
    }
    window.sees(&format!("{} files +{0} ", EDITS + 1))?;
    Ok((census.spent().cpu / EDITS, percentile(delays, 95)))
}

fn gits_diff(scratch: &Scratch) -> Result<Duration> {
    let before = commands_cpu();
    for number in 1..=EDITS {
        let mark = edit(&scratch.repo, number)?;
        scratch.run("git", &["add", "-N", "."])?;
        ensure!(scratch.run("git", &["diff"])?.contains(&mark), "git missed an edit");
    }
    Ok((commands_cpu() - before) / EDITS)
}
