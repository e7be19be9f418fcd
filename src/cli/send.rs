//! `photofinish send`

use anyhow::Result;

use super::orders::give;
use super::output::say;
use crate::config::Project;
use crate::model::{Order, RouteId};

#[derive(clap::Args)]
pub struct Args {
    route: RouteId,
    #[arg(allow_hyphen_values = true)]
    text: String,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let id = args.route;
    let task = give(project, id.task, Order::Send(id, args.text)).await?;
    let (_, route) = task.route(id)?;
    Ok(if route.has_waiting_follow_up() {
        say(format!("{id} gets this when its present turn ends"))
    } else {
        say(format!("{id} starts round {}", route.round))
    }?)
}
