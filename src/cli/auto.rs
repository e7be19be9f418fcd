//! `photofinish auto`

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use futures::{StreamExt, stream};

use super::arguments::PlanArgs;
use super::follow::Follower;
use super::orders::start;
use super::output::{note, say};
use crate::client::{self, Import, import};
use crate::config::Project;
use crate::model::{Problem, Task, TaskId, TaskState, Triage};
use crate::workers::sources::{Sources, Tracker};

#[derive(clap::Args)]
pub struct Args {
    /// Take the open GitHub issues to which a person has given this label
    #[arg(long)]
    label: String,
    /// How many tasks run at once
    #[arg(long, value_name = "N", default_value = "1")]
    concurrency: NonZeroUsize,
    #[command(flatten)]
    plan: PlanArgs,
}

struct Shift<'a> {
    project: &'a Project,
    args: &'a Args,
    has_writer: bool,
    /// A person has run `stop`, so nothing more may start.
    stopped: Cell<bool>,
}

pub async fn run(project: &Project, args: Args) -> Result<ExitCode> {
    let brief = project.brief()?;
    if brief.is_none() {
        note("there is no writer, so only an issue's labels can name a risk");
    }
    let Import { tasks, skipped, failure } =
        import(project, Tracker::Github, &args.label, |line| note(line)).await;
    skipped.iter().for_each(|problem| note(format!("skipped {problem}")));
    let mut tasks = Vec::from_iter(tasks.into_iter().map(|(task, _)| task));
    tasks.retain(|task| matches!(task.state(), TaskState::Inbox | TaskState::Running));
    // Those that an earlier run left under way take up their places first.
    tasks.sort_by_key(|task| task.run().is_none());
    if tasks.is_empty() && failure.is_none() {
        note(format!("no open issue labelled {} is left to do", args.label));
    }

    let (client, _) = client::connect(project).await?;
    let untriaged = tasks.iter().filter(|task| {
        task.run().is_none() && matches!(task.triage, None | Some(Triage::Failed(_)))
    });
    if let Some(brief) = &brief {
        let untriaged = Vec::from_iter(untriaged.map(|task| task.id));
        client.triage(&untriaged, brief, &project.environment()).await?;
    }
    let shift =
        Shift { project, args: &args, has_writer: brief.is_some(), stopped: Cell::new(false) };
    let work = stream::iter(&tasks).map(|task| async {
        let outcome = see_through(&shift, task.id).await;
        outcome.inspect_err(|error| note(format!("task {}: {error:#}", task.id))).unwrap_or(false)
    });
    let outcomes: Vec<bool> = work.buffer_unordered(args.concurrency.get()).collect().await;
    match failure {
        Some(failure) => Err(failure.into()),
        None if outcomes.contains(&false) => Ok(ExitCode::FAILURE),
        None => Ok(ExitCode::SUCCESS),
    }
}

/// False if the task ran, and ended with no route that is ready.
async fn see_through(shift: &Shift<'_>, id: TaskId) -> Result<bool> {
    if shift.stopped.get() {
        return Ok(false);
    }
    let mut follower = Follower::quiet(shift.project, id);
    let task = follower.until(|task| !task.is_in_triage()).await?;
    let report = |what: String| {
        let name = task.source.as_ref().map_or("", |source| &source.name);
        say(format!("{id:<3} {name}  {what}"))
    };
    if task.state() == TaskState::Inbox {
        match begin(shift, &task).await? {
            Ok(mandate) => report(format!("started, as {mandate}"))?,
            Err(why) => {
                report(format!("waits for approval: {why}"))?;
                return Ok(true);
            }
        }
    }
    let task = follower.until(Task::is_settled).await?;
    shift.stopped.update(|was| was || task.run().is_some_and(|run| run.stopped));
    let leader = task.run().and_then(|run| run.leader);
    report(match (task.state(), leader) {
        (TaskState::Deciding, Some(route)) => format!("{route} is ready for your pick"),
        (TaskState::Deciding, None) => "no route is ready".into(),
        (state, _) => state.to_string(),
    })?;
    Ok(leader.is_some() || task.state() != TaskState::Deciding)
}

/// The issue is asked about only now, so that a label that was taken off meanwhile starts nothing.
async fn begin(shift: &Shift<'_>, task: &Task) -> Result<Result<String, String>> {
    let Shift { project, args, has_writer, .. } = *shift;
    let source = task.source.as_ref().ok_or_else(|| Problem::new("it has no issue"))?;
    let sources = Sources { repo: &project.repo, env: &project.env, say: |line| note(line) };
    let verdict =
        sources.endorsement(source, &args.label).await?.covers(task, &args.label, has_writer);
    if let Ok(mandate) = &verdict {
        let mut proposal = args.plan.clone().propose(project, &task.spec, task.assessment())?;
        proposal.plan.mandate = Some(format!("{mandate}, and `auto` was run"));
        start(&client::connect(project).await?.0, task.id, proposal).await?;
    }
    Ok(verdict)
}
