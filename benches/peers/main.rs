//! Measures the release binary beside tmux, zellij and plain git: `cargo bench -- [GROUP]...`.
//!
//! `docs/performance.md` says what each row means. It reads `/proc`, so it runs on Linux only.

mod agent;
mod census;
mod edits;
mod hosts;
mod past;
mod scratch;
mod starts;
mod table;
mod terminals;
mod wide;
mod window;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Parser, ValueEnum};
use photofinish::workers::process::platform;

use self::table::Table;

#[derive(Parser)]
struct Args {
    /// All of them by default
    groups: Vec<Group>,
    /// Run the terminals' groups without tmux and zellij
    #[arg(long)]
    alone: bool,
    /// A folder of asciicasts for the agents of `wide` to play
    #[arg(long, default_value = "recordings/terminals")]
    casts: PathBuf,
    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Group {
    Memory,
    Idle,
    Redraw,
    Flood,
    Echo,
    Past,
    Wide,
    Start,
    /// Last, because the disk is busy with its 400,000 files for minutes.
    Edit,
}

fn main() -> Result<()> {
    if let [_, role, folder, number] = &Vec::from_iter(std::env::args())[..]
        && role == agent::ROLE
    {
        return agent::run(folder.as_ref(), number.parse()?);
    }
    let args = Args::parse();
    if !args.bench || cfg!(debug_assertions) {
        println!("The benchmark runs under `cargo bench`.");
        return Ok(());
    }
    if !cfg!(target_os = "linux") {
        bail!("the benchmark needs Linux's /proc");
    }
    // Daemons then stay below this process, which is how they are counted.
    platform::adopt_orphans()?;
    let wants = |group| args.groups.is_empty() || args.groups.contains(&group);
    // Nothing is deleted before the end, since that slows the making of files for a while.
    let (root, mut table) = (tempfile::tempdir()?, Table::default());
    let root = root.path().canonicalize()?;
    let mut measure = || {
        terminals::run(&root, &wants, args.alone, &mut table)?;
        for group in Group::value_variants().iter().filter(|group| wants(**group)) {
            match group {
                Group::Start => starts::run(&root, &mut table)?,
                Group::Edit => edits::run(&root, &mut table)?,
                Group::Past => past::run(&root, &mut table)?,
                Group::Wide => wide::run(&root, &args.casts, &mut table)?,
                _ => {}
            }
        }
        anyhow::Ok(())
    };
    let outcome = measure();
    census::end_all();
    print!("{table}");
    outcome
}
