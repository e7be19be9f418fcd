//! `photofinish approve`

use std::io::stdin;

use anyhow::{Result, bail};

use super::arguments::PlanArgs;
use super::orders::{connect_for, give, start};
use super::output::{has_terminal, say};
use super::status;
use crate::config::Project;
use crate::model::{Fact, Order, Plan, Problem, Task, TaskId, TaskState};

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    #[command(flatten)]
    plan: PlanArgs,
    /// Approve only if the spec still has this digest, which `status --json` gives
    #[arg(long, value_name = "DIGEST")]
    spec: Option<String>,
    /// Approve a task that triage has marked as not ready
    #[arg(long)]
    anyway: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let id = args.task;
    let (client, _) = connect_for(project, id).await?;
    let task = client.task(id).await?;
    if let Some((run, route)) = task.run().zip(task.routes().first())
        && run.next_leg(route).is_some()
    {
        give(project, id, Order::Proceed(route.id)).await?;
        return Ok(say(format!("task {id} goes on with stage {}", route.leg + 2))?);
    }
    if task.state() != TaskState::Inbox {
        bail!(task.not_in_inbox());
    }
    if let Some(lacks) = task.lacks().filter(|_| !args.anyway) {
        bail!(
            Problem::new(format!("task {id} is not ready; it lacks: {lacks}"))
                .hint(format!("add that with `photofinish edit {id}`, or pass --anyway"))
        );
    }

    let mut proposal = args.plan.propose(project, &task.spec, task.assessment())?;
    let is_own_text = task.source.is_none() && task.spec.draft_at.is_none();
    match args.spec {
        Some(digest) => proposal.plan.spec = digest,
        None if is_own_text => {}
        None => confirm(&task, &proposal.plan)?,
    }
    let task = start(&client, id, proposal).await?;
    let routes: Vec<_> = task.routes().iter().map(|route| route.id.to_string()).collect();
    Ok(say(format!("task {id} started: {}", routes.join(", ")))?)
}

/// Shows a text that the person did not write, with what will run. At a terminal it also asks.
fn confirm(task: &Task, plan: &Plan) -> Result<()> {
    say(format!("{}\n", task.spec.text))?;
    status::steps(task).iter().try_for_each(say)?;
    for facts in plan.facts(task.id) {
        for (index, fact) in facts.rows.iter().enumerate() {
            let label = if index == 0 { facts.label } else { "" };
            say(match fact {
                Fact::Named(name, detail) => format!("{label:<10}{name}  {detail}"),
                Fact::Plain(text) => format!("{label:<10}{text}"),
                Fact::Absent(text) | Fact::Warning(text) => format!("{label:<10}{text}"),
            })?;
        }
    }
    if has_terminal() {
        say("\nApprove this? [y/N]")?;
        let answer = stdin().lines().next().transpose()?.unwrap_or_default();
        if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
            bail!(Problem::new(format!("task {} was not approved", task.id)));
        }
    }
    Ok(())
}
