//! `photofinish decline`

use anyhow::{Result, bail};

use super::orders::{connect_for, give};
use super::output::say;
use crate::config::Project;
use crate::model::{Order, Problem, TaskId};

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    /// Why; it goes into the ledger
    #[arg(long)]
    reason: Option<String>,
}

pub async fn run(project: &Project, Args { task: id, reason }: Args) -> Result<()> {
    let (client, _) = connect_for(project, id).await?;
    if client.task(id).await?.run().is_some() {
        bail!(
            Problem::new(format!("task {id} has been approved"))
                .hint(format!("`photofinish kill {id}` closes it"))
        );
    }
    give(project, id, Order::Close(reason)).await?;
    Ok(say(format!("task {id} is declined"))?)
}
