//! `photofinish diff`

use std::io::{IsTerminal, Write, stdout};

use anyhow::Result;

use super::shared::connect_for;
use crate::config::Project;
use crate::model::{RouteId, plain};

#[derive(clap::Args)]
pub struct Args {
    route: RouteId,
    /// Show what turns the first route into this one
    other: Option<RouteId>,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let (client, _) = connect_for(project, args.route.task).await?;
    let mut patch = client.patch(args.route, args.other).await?;
    if stdout().is_terminal() {
        patch = plain(&String::from_utf8_lossy(&patch)).into_bytes();
    }
    Ok(stdout().write_all(&patch)?)
}
