//! `photofinish check`

use anyhow::Result;

use super::orders::give;
use super::output::say;
use crate::config::Project;
use crate::model::{Order, RouteId};

#[derive(clap::Args)]
pub struct Args {
    route: RouteId,
}

pub async fn run(project: &Project, Args { route }: Args) -> Result<()> {
    give(project, route.task, Order::Check(route)).await?;
    Ok(say(format!("checking {route}"))?)
}
