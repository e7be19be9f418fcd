//! `photofinish approve`

use anyhow::Result;

use super::output::say;
use super::shared::{PlanArgs, connect_for, start};
use crate::config::Project;
use crate::model::TaskId;

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    #[command(flatten)]
    plan: PlanArgs,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let (client, _) = connect_for(project, args.task).await?;
    // An unknown id is the first thing to hear about.
    client.status(Some(args.task)).await?;
    let task = start(&client, args.task, args.plan.propose(project)?).await?;
    let routes: Vec<_> = task.routes().iter().map(|route| route.id.to_string()).collect();
    Ok(say(format!("task {} started: {}", task.id, routes.join(", ")))?)
}
