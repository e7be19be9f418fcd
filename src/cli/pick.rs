//! `photofinish pick`

use std::pin::pin;
use std::time::Duration;

use anyhow::Result;

use super::output::{note, say};
use super::shared::{ensure_no_trouble, give};
use crate::config::Project;
use crate::model::{End, Order, Pick, RouteId, Task};

/// After this a landing is either running gates or waiting for an answer.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    route: RouteId,
    /// Land on a new branch, and leave your checkout as it is
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Land a flagged or failed route; the reason goes into the ledger
    #[arg(long = "override", value_name = "REASON")]
    overridden: Option<String>,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let Args { route, branch, overridden } = args;
    let id = route.task;
    let mut landing = pin!(give(project, id, Order::Pick(Pick { route, branch, overridden })));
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

pub fn announce(task: &Task) -> Result<()> {
    if let Some(End::Landed { route, commit, branch }) = task.run().and_then(|run| run.end.as_ref())
    {
        say(format!("{route} landed on {branch} as {}", commit.short()))?;
    }
    Ok(())
}
