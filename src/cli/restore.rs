//! `photofinish restore`

use anyhow::{Result, bail};

use super::orders::{ensure_no_trouble, give};
use super::output::say;
use crate::config::Project;
use crate::model::{Order, Phase, RouteId};

#[derive(clap::Args)]
pub struct Args {
    route: RouteId,
}

pub async fn run(project: &Project, Args { route: id }: Args) -> Result<()> {
    let task = give(project, id.task, Order::Restore(id)).await?;
    ensure_no_trouble(&task, Some(id))?;
    let (_, route) = task.route(id)?;
    match (&route.place, &route.phase) {
        (place, Phase::Failed(why)) if place.as_ref().is_none_or(|place| !place.set_up) => {
            bail!("{id} could not be restored: {why}")
        }
        (Some(place), _) => {
            say(format!("{id} is {}, in {}", route.state(), place.worktree.display()))?
        }
        (None, _) => say(format!("{id} is {}", route.state()))?,
    }
    Ok(())
}
