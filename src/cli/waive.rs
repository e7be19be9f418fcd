//! `photofinish waive`

use anyhow::Result;

use super::orders::give;
use super::output::say;
use crate::config::Project;
use crate::model::{Order, TaskId};

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    gate: String,
}

pub async fn run(project: &Project, Args { task, gate }: Args) -> Result<()> {
    give(project, task, Order::Waive(gate.clone())).await?;
    Ok(say(format!("gate {gate} is advisory in task {task}"))?)
}
