//! `photofinish kill`

use anyhow::Result;

use super::arguments::Target;
use super::orders::{ensure_no_trouble, give};
use super::output::say;
use crate::config::Project;
use crate::model::Order;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "ROUTE|TASK")]
    target: Target,
    /// Why; it goes into the ledger
    #[arg(long)]
    reason: Option<String>,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    match args.target {
        Target::Task(id) => {
            let task = give(project, id, Order::Close(args.reason)).await?;
            say(format!("task {id} is {}", task.state()))?;
            ensure_no_trouble(&task, None)
        }
        Target::Route(id) => {
            let task = give(project, id.task, Order::Kill(id, args.reason)).await?;
            let state = task.route(id)?.1.state();
            say(format!("{id} is {state}; `photofinish restore {id}` brings it back"))?;
            ensure_no_trouble(&task, Some(id))
        }
    }
}
