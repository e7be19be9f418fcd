//! Serves a route's snapshot to a person, from a checkout that no agent writes.

use std::convert::Infallible;

use anyhow::{Context as _, Result, bail};

use super::context::Context;
use super::proving::Proving;
use super::server::Server;
use super::shots::serve_folder;
use crate::model::{Problem, RouteId, SHOTS, SandboxError, ShotSource};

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
            let proving = checkout().await?;
            let server = Server::start(&proving, command).await?;
            let sandbox = server.sandbox.clone();
            let (server, origin) = match server.listening(shots.timeout).await {
                Ok(listening) => listening,
                Err(error) => {
                    let denials = context.denials(sandbox, format!("{error:#}"), &proving.path);
                    let Some(denial) = &denials.await?.pop() else { return Err(error) };
                    let error = SandboxError { step: SHOTS, denial, is_new: false };
                    bail!(Problem::new(error.to_string()).hint(error.hint(id.task)));
                }
            };
            context.hub.report_preview(id, Ok(origin));
            Err(server.failure().await)
        }
        _ => bail!(Problem::new("the task has no site").hint("set `serve` or `dir` under [shots]")),
    }
}
