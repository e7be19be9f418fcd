//! Brings up the site of a proving checkout, and shoots each page at each viewport.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::{StreamExt, stream};

use super::context::Context;
use super::proving::{Proving, tail, without_path};
use super::server::Server;
use crate::model::{CameraFault, Denial, Run, SHOTS, Shot, ShotSource, Shots};
use crate::supervisor::browser::{Browser, MAX_TABS};
use crate::workers::camera::{BrokenPage, StaticSite, collect, find_browser};
use crate::workers::process::Launch;
use crate::workers::process::channel::Wiring;

/// For a browser to print its version, on a machine that is busy building.
const VERSION_LIMIT: Duration = Duration::from_secs(30);

/// The versions of photofinish and of the browser, which decide the pixels and the findings as
/// much as the settings do. A browser that is missing or fails is reported by [`take`].
pub async fn equipment(context: &Context, run: &Run) -> Result<String> {
    let mut equipment = env!("CARGO_PKG_VERSION").to_owned();
    let env = context.common_env();
    let needs_browser =
        run.plan.shots.as_ref().is_some_and(|shots| !matches!(shots.source, ShotSource::Run(_)));
    if let Some(browser) = needs_browser.then(|| find_browser(&env)).flatten() {
        let ask = Launch::new(browser, "/".as_ref(), env).args(["--version"]);
        if let Ok(asked) = context.capture(ask, Wiring::Merged) {
            let said = asked.finish(VERSION_LIMIT).await?.streams.concat();
            // A wrapper script may print warnings first.
            equipment += &format!(" {}", said.trim().lines().last().unwrap_or_default());
        }
    }
    Ok(equipment)
}

pub async fn take(
    proving: &Proving<'_>,
    settings: &Shots,
    report: impl FnMut(Shot),
) -> Result<(), CameraFault> {
    let site_fault = |error: anyhow::Error| {
        CameraFault::Site(without_path(&format!("{error:#}"), &proving.path))
    };
    let (hub, env) = (&proving.context.hub, proving.context.common_env());
    let browser = async || hub.browser.get(hub, &env).await.map_err(browser_fault);
    match &settings.source {
        ShotSource::Run(command) => {
            let ran = run_tool(proving, settings, command).await.map_err(site_fault)?;
            ran?.into_iter().for_each(report);
            Ok(())
        }
        ShotSource::Dir(dir) => {
            let browser = browser().await?;
            let site = serve_folder(proving, dir).await.map_err(site_fault)?;
            shoot(proving, settings, &browser, &site.origin(), report).await
        }
        ShotSource::Serve(command) => {
            let server = Server::start(proving, command).await.map_err(browser_fault)?;
            // It starts while the server does.
            let browser = browser().await?;
            let sandbox = server.sandbox.clone();
            let (fault, said) = match server.listening(settings.timeout).await {
                Err(error) => (site_fault(error), String::new()),
                Ok((server, origin)) => {
                    match shoot(proving, settings, &browser, &origin, report).await {
                        Ok(()) => return Ok(()),
                        Err(fault) => (fault, tail(&server.stop().await)),
                    }
                }
            };
            let CameraFault::Site(text) = fault else { return Err(fault) };
            let denials =
                proving.context.denials(sandbox, format!("{text}\n{said}"), &proving.path);
            Err(explained(text, denials.await.unwrap_or_default()))
        }
    }
}

pub async fn serve_folder(proving: &Proving<'_>, dir: &str) -> Result<StaticSite> {
    let folder = proving.path.join(dir);
    let inside = folder.canonicalize().ok().zip(proving.path.canonicalize().ok());
    let is_inside = inside.is_some_and(|(folder, checkout)| folder.starts_with(checkout));
    ensure!(is_inside, "the snapshot has no folder `{dir}`");
    StaticSite::serve(&folder).await
}

async fn run_tool(
    proving: &Proving<'_>,
    settings: &Shots,
    command: &str,
) -> Result<Result<Vec<Shot>, CameraFault>> {
    let folder = proving.records.join("shots");
    std::fs::create_dir_all(&folder)?;
    let env = proving.env()?.0.with("PHOTOFINISH_SHOTS_DIR", &folder);
    let (outcome, _) = proving.run(SHOTS, command, env, settings.timeout, "shots").await?;
    if !outcome.passed() {
        let text = format!("`[shots] run` failed ({})\n{}", outcome.exit, outcome.tail);
        return Ok(Err(explained(text, outcome.denials)));
    }
    proving.context.blocking(move || collect(&folder)).await.map(Ok)
}

/// A site's failure, which is the sandbox's if that has refused it something.
fn explained(text: String, mut denials: Vec<Denial>) -> CameraFault {
    match denials.pop() {
        Some(denial) => CameraFault::Sandbox(text, denial),
        None => CameraFault::Site(text),
    }
}

/// A page that fails does not keep the others from being shot.
async fn shoot(
    proving: &Proving<'_>,
    settings: &Shots,
    browser: &Browser,
    origin: &str,
    mut report: impl FnMut(Shot),
) -> Result<(), CameraFault> {
    // Steps can change what the server holds, so those shots come last and one at a time.
    let (acted, plain): (Vec<_>, Vec<_>) =
        settings.takes().into_iter().partition(|take| !take.state.steps.is_empty());
    let expose = |take| async move {
        let shot = browser.shoot(origin, &take, &proving.records).await;
        (take, shot)
    };
    let plain = stream::iter(plain).map(expose).buffered(MAX_TABS);
    let mut shots = pin!(plain.chain(stream::iter(acted).then(expose)));
    let mut broken = Vec::new();
    while let Some((take, shot)) = shots.next().await {
        match shot {
            Ok(shot) => report(shot),
            Err(error) => match error.downcast_ref::<BrokenPage>() {
                Some(fault) => {
                    broken.push(format!("{} at {}: {fault}", take.label(), take.viewport))
                }
                None => return Err(browser_fault(error)),
            },
        }
    }
    if broken.is_empty() { Ok(()) } else { Err(CameraFault::Site(broken.join("\n"))) }
}

fn browser_fault(error: anyhow::Error) -> CameraFault {
    CameraFault::Browser(format!("{error:#}"))
}
