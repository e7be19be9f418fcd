//! `photofinish free`

use anyhow::Result;

use super::orders::give;
use super::output::say;
use crate::config::Project;
use crate::model::{Order, TaskId};

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    /// A gate's name, `setup` or `shots`
    gate: String,
}

pub async fn run(project: &Project, Args { task, gate }: Args) -> Result<()> {
    give(project, task, Order::Free(gate.clone())).await?;
    Ok(say(format!("{gate} runs outside the sandbox in task {task}"))?)
}
