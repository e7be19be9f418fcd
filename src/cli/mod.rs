//! The command line: one file for each command.

mod accept;
mod add;
mod approve;
mod arguments;
mod auto;
mod check;
mod clean;
mod cross;
mod decline;
mod demo;
mod diff;
mod doctor;
mod edit;
mod export;
mod follow;
mod free;
mod given;
mod import;
mod init;
mod kill;
mod log;
mod open;
mod orders;
mod output;
mod pick;
mod references;
mod repair;
mod replay;
mod report;
mod restore;
mod run;
mod send;
mod stats;
mod status;
mod stop;
mod triage;
mod trust;
mod wait;
mod waive;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::config::{Home, Project};
use crate::model::{Problem, ProblemKind, plain};
use crate::{keeper, supervisor};

const MOMENT: Duration = Duration::from_millis(700);

/// Run several coding agents on one task, and pick the winner on measured evidence.
///
/// With no command, opens the dashboard for this repository.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Try a whole task on a scratch site, with scripted stand-in agents
    Demo(demo::Args),
    /// Check git, the agents, the browser, the terminal and the settings
    Doctor(doctor::Args),
    /// Play a recorded task in the dashboard. It needs no repository, and runs nothing
    Replay(replay::Args),
    #[command(flatten)]
    InProject(InProject),
    /// List the dashboard's commands, with the keys that they have under your settings
    Keys(references::KeysArgs),
    /// Print the completion script for a shell
    Completions(references::ShellArgs),
    /// Print the man page
    Man,
    /// Print the JSON Schema of the settings
    Schema,
    #[command(hide = true)]
    Keeper { home: PathBuf, common_dir: PathBuf },
    #[command(hide = true)]
    Supervisor { home: PathBuf, common_dir: PathBuf },
}

#[derive(Subcommand)]
enum InProject {
    /// Approve and start a task, then open the dashboard
    Run(run::Args),
    /// Put a task in the inbox and print its id; nothing is built
    Add(add::Args),
    /// Put every open issue with a label in the inbox, each only once
    Import(import::Args),
    /// Work through the issues that a person has labelled as ready
    Auto(auto::Args),
    /// Have the writer classify a task, name its risks and draft its spec, and print that
    Triage(triage::Args),
    /// Edit a task's spec. This cancels an approval
    Edit(edit::Args),
    /// Close a task in the inbox without building it
    Decline(decline::Args),
    /// Start a task from the inbox, or the next stage of a pipeline
    Approve(approve::Args),
    /// Open the dashboard on a task
    Open(open::Args),
    /// Show tasks, routes and their evidence
    Status(status::Args),
    /// Wait until a task is at rest. Exit 0: a route is ready or landed; 1: none is; 3: timed out
    Wait(wait::Args),
    /// Print a route's change, or that from one route to another, as a patch
    Diff(diff::Args),
    /// Write a task's comparison as one HTML file, and print its path
    Report(report::Args),
    /// Print the ledger: who decided what, why, and on what evidence
    Log(log::Args),
    /// Write a task's recording as one file, or a route's terminal as asciicast, and print its path
    Export(export::Args),
    /// Show how each agent, gate and critic has done in this repository
    Stats(stats::Args),
    /// Send a route's agent a follow-up, which starts a round
    Send(send::Args),
    /// Run a route's checks again, and the base's
    Check(check::Args),
    /// Run each route's new tests on the other routes' code, and print the matrix
    Cross(cross::Args),
    /// Make one of a task's gates advisory
    Waive(waive::Args),
    /// Run one of a task's gates, its setup or its shots outside the sandbox
    Free(free::Args),
    /// Print a route's changes to existing tests, old beside new, and accept them
    Accept(accept::Args),
    /// Save a route's work and end its processes, or close a whole task
    Kill(kill::Args),
    /// Bring back a killed route's files, and its agent if it was at work
    Restore(restore::Args),
    /// Land a route as one commit, and archive the others
    Pick(pick::Args),
    /// Write the agents, gates and site that were found as a .photofinish.toml
    Init(init::Args),
    /// Accept the present content of the repository's .photofinish.toml
    Trust(trust::Args),
    /// Show the disk that each task uses, and free what finished tasks no longer need
    Clean(clean::Args),
    /// Make a new ledger from a damaged one, which is kept
    Repair,
    /// Save and kill every route that is under way, and end the supervisor
    Stop,
}

pub fn main() -> ExitCode {
    let error = match dispatch(Cli::parse().command) {
        Ok(code) => return code,
        Err(error) => error,
    };
    // The reader has seen enough, as `head` does.
    if error.downcast_ref().is_some_and(|io: &std::io::Error| io.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::FAILURE;
    }
    let problem = Problem::from(error);
    let hint = problem.hint.map_or_default(|hint| format!("hint: {hint}\n"));
    let _ = write!(std::io::stderr(), "{}", plain(&format!("error: {}\n{hint}", problem.what)));
    ExitCode::from(if problem.kind == ProblemKind::Usage { 2 } else { 1 })
}

fn dispatch(command: Option<Command>) -> Result<ExitCode> {
    match command {
        // It forks, so it must not have a runtime or any other thread.
        Some(Command::Keeper { home, common_dir }) => {
            keeper::run(&Home::at(home), &common_dir).map(|()| ExitCode::SUCCESS)
        }
        Some(Command::Supervisor { home, common_dir }) => {
            block_on(supervisor::run(Home::at(home), &common_dir)).map(|()| ExitCode::SUCCESS)
        }
        Some(Command::Demo(args)) => block_on(demo::run(args)),
        Some(Command::Doctor(args)) => block_on(doctor::run(args)),
        Some(Command::Keys(args)) => references::keys(args).map(|()| ExitCode::SUCCESS),
        Some(Command::Completions(args)) => {
            references::completions(args).map(|()| ExitCode::SUCCESS)
        }
        Some(Command::Man) => references::man().map(|()| ExitCode::SUCCESS),
        Some(Command::Schema) => references::schema().map(|()| ExitCode::SUCCESS),
        Some(Command::Replay(args)) => block_on(replay::run(args)).map(|()| ExitCode::SUCCESS),
        Some(Command::InProject(command)) => block_on(with_progress(Project::here()?, command)),
        None => block_on(open::dashboard(Project::here()?, None)).map(|()| ExitCode::SUCCESS),
    }
}

/// A command that is not done in a moment says what it is doing.
async fn with_progress(project: Project, command: InProject) -> Result<ExitCode> {
    let doing = match command {
        InProject::Kill(_) | InProject::Stop => "saving the work, and ending its processes",
        InProject::Restore(_) => "bringing its files back",
        InProject::Pick(_) => "landing it",
        InProject::Export(_) => "gathering the recording, and hiding its secrets",
        InProject::Report(_) => "writing the report",
        InProject::Cross(_) => "running each route's new tests on the others' code",
        InProject::Clean(_) => "going through the tasks' files",
        _ => return in_project(project, command).await,
    };
    let mut work = pin!(in_project(project, command));
    if let Ok(outcome) = tokio::time::timeout(MOMENT, &mut work).await {
        return outcome;
    }
    output::progress(doing);
    work.await
}

async fn in_project(project: Project, command: InProject) -> Result<ExitCode> {
    match command {
        InProject::Run(args) => return run::run(project, args).await,
        InProject::Auto(args) => return auto::run(&project, args).await,
        InProject::Wait(args) => return wait::run(&project, args).await,
        InProject::Add(args) => add::run(&project, args).await,
        InProject::Import(args) => import::run(&project, args).await,
        InProject::Triage(args) => triage::run(&project, args).await,
        InProject::Edit(args) => edit::run(&project, args).await,
        InProject::Decline(args) => decline::run(&project, args).await,
        InProject::Approve(args) => approve::run(&project, args).await,
        InProject::Open(args) => open::run(project, args).await,
        InProject::Status(args) => status::run(&project, args).await,
        InProject::Diff(args) => diff::run(&project, args).await,
        InProject::Report(args) => report::run(&project, args).await,
        InProject::Log(args) => log::run(&project, args).await,
        InProject::Export(args) => export::run(&project, args).await,
        InProject::Stats(args) => stats::run(&project, args).await,
        InProject::Send(args) => send::run(&project, args).await,
        InProject::Check(args) => check::run(&project, args).await,
        InProject::Cross(args) => cross::run(&project, args).await,
        InProject::Waive(args) => waive::run(&project, args).await,
        InProject::Free(args) => free::run(&project, args).await,
        InProject::Accept(args) => accept::run(&project, args).await,
        InProject::Kill(args) => kill::run(&project, args).await,
        InProject::Restore(args) => restore::run(&project, args).await,
        InProject::Pick(args) => pick::run(&project, args).await,
        InProject::Init(args) => init::run(&project, args).await,
        InProject::Trust(args) => trust::run(&project, args).await,
        InProject::Clean(args) => clean::run(&project, args).await,
        InProject::Repair => repair::run(&project),
        InProject::Stop => stop::run(&project).await,
    }?;
    Ok(ExitCode::SUCCESS)
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    // Idle threads take turns, so under a trickle of work none would end in the usual ten seconds.
    // Each would gather a cache of the allocator's, and the deepest stack of any job.
    let runtime = builder.thread_keep_alive(Duration::from_millis(100)).enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A picture that is still being encoded must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
