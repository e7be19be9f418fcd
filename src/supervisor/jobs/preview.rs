//! Serves a route's snapshot to a person, from a checkout that no agent writes.

use std::convert::Infallible;

use anyhow::{Context as _, Result, bail};

use super::context::Context;
use super::proving::Proving;
use super::server::Server;
use super::shots::serve_folder;
use crate::model::{Problem, RouteId, ShotSource};

pub async fn preview(context: &Context, id: RouteId) -> Result<()> {
    let Err(error) = serve(context, id).await;
    context.hub.report_preview(id, Err(error.context(format!("no preview of {id}")).into()));
    Ok(())
}

async fn serve(context: &Context, id: RouteId) -> Result<Infallible> {
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    let snapshot = route.snapshot.as_ref().context("it has no snapshot")?;
    let checkout = async || {
        let proving = Proving::for_preview(context, run, route).await?;
        if let Some(setup) = proving.check_out(&snapshot.commit).await? {
            bail!("setup failed ({}): {}", setup.exit, setup.last_line());
        }
        Ok(proving)
    };
    match run.plan.shots.as_ref().map(|shots| (shots, &shots.source)) {
        Some((_, ShotSource::Dir(dir))) => {
            let site = serve_folder(&checkout().await?, dir).await?;
            context.hub.report_preview(id, Ok(site.origin()));
            std::future::pending().await
        }
        Some((shots, ShotSource::Serve(command))) => {
            let server = Server::start(&checkout().await?, command)?;
            let (server, origin) = server.listening(shots.timeout).await?;
            context.hub.report_preview(id, Ok(origin));
            Err(server.failure().await)
        }
        _ => bail!(Problem::new("the task has no site").hint("set `serve` or `dir` under [shots]")),
    }
}
