//! `photofinish open`, and `photofinish` alone.

use anyhow::{Result, bail};

use super::orders::connect_for;
use super::output::has_terminal;
use crate::app::{self, Opening};
use crate::config::Project;
use crate::model::{Problem, TaskId};

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
}

pub async fn run(project: Project, args: Args) -> Result<()> {
    let (client, _) = connect_for(&project, args.task).await?;
    // It refuses a task that there is not, and unlike `status` waits for no watch.
    client.ledger(args.task, 0).await?;
    drop(client);
    dashboard(project, Some(args.task)).await
}

pub async fn dashboard(project: Project, task: Option<TaskId>) -> Result<()> {
    if !has_terminal() {
        bail!(Problem::usage("the dashboard needs a terminal").hint("try `photofinish status`"));
    }
    app::run(project, task.map_or(Opening::List, Opening::Task)).await
}
