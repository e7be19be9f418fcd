//! `photofinish pick`

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::follow::Follower;
use super::orders::{ensure_no_trouble, give};
use super::output::{note, progress, say};
use crate::client::{Client, PullRequest};
use crate::config::Project;
use crate::model::{Order, Pick, RouteId, Run, Task, TaskState};

/// After this a landing is either running gates or waiting for an answer.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    route: RouteId,
    /// Land on a new branch, and leave your checkout as it is
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Land on a new branch, push that, and open a pull request with gh
    #[arg(long)]
    pr: bool,
    /// Land a flagged or failed route; the reason goes into the ledger
    #[arg(long = "override", value_name = "REASON")]
    overridden: Option<String>,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let Args { route, branch, pr, overridden } = args;
    let pick = Pick { route, branch, overridden };
    if !pr {
        return land_and_announce(project, pick).await;
    }
    // An earlier try may have been killed, and left its landing under way.
    Follower::quiet(project, route.task).until(is_not_landing).await?;
    let pull_request = PullRequest::prepare(project, pick, |line| note(line)).await?;
    if let Some(pick) = pull_request.landing() {
        land_and_announce(project, pick).await?;
    }
    progress("pushing it, and opening the pull request");
    Ok(say(pull_request.open().await?)?)
}

fn is_not_landing(task: &Task) -> bool {
    task.run().is_none_or(|run| run.landing.is_none())
}

async fn land_and_announce(project: &Project, pick: Pick) -> Result<()> {
    let id = pick.route.task;
    let mut landing = pin!(land(project, pick));
    let task = match tokio::time::timeout(PATIENCE, &mut landing).await {
        Ok(task) => task,
        Err(_) => {
            note(format!(
                "still landing; if a hook or a passphrase waits, `photofinish open {id}` shows it"
            ));
            landing.await
        }
    }?;
    announce(&task)?;
    if let Err(trouble) = ensure_no_trouble(&task, None) {
        note(format!("a worktree was kept: {trouble}"));
    }
    Ok(())
}

/// A landing outlives the supervisor that began it, so the answer has to as well.
async fn land(project: &Project, pick: Pick) -> Result<Arc<Task>> {
    let id = pick.route.task;
    match give(project, id, Order::Pick(pick)).await {
        Err(error) if error.downcast_ref() == Some(&Client::gone()) => {}
        outcome => return outcome,
    }
    let task = Follower::quiet(project, id).until(is_not_landing).await?;
    match task.state() {
        TaskState::Landed => Ok(task),
        _ => {
            Err(task.run().and_then(|run| run.refusal.clone()).unwrap_or_else(Client::gone).into())
        }
    }
}

pub fn announce(task: &Task) -> Result<()> {
    Ok(task.run().and_then(Run::landed).into_iter().try_for_each(say)?)
}
