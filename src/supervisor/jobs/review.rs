//! Asks one critic about a route's snapshot.

use std::fs;

use anyhow::{Context as _, Result};

use super::context::Context;
use super::proving::tail;
use crate::model::{Event, Exit, Report, Review, RouteId, one_line};
use crate::workers::agents::launch;
use crate::workers::process::channel::Wiring;
use crate::workers::prompts;

pub async fn review(context: &Context, id: RouteId, index: usize, asked: u8) -> Result<()> {
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    let critic = run.plan.lane(route).critics.get(index).context("there is no such critic")?;
    let snapshot = route.snapshot.clone().context("it has no snapshot")?;
    let cited = snapshot.clone();
    let slot = context.lease(&context.hub.pool.reading, usize::MAX).await;
    let checkout = context.hub.home.proving(&format!("review-{slot}"));
    let records = context.records(&format!("critic-{}-{asked}", index + 1))?;
    let (prompt_file, log) = (records.join("prompt.md"), records.join("report.log"));

    let (repo, of, path, file) =
        (context.repo(run), task.clone(), checkout.clone(), prompt_file.clone());
    let prepare = move || {
        // Not the snapshot itself: its history holds the builder's own account, in commit messages.
        let commit = repo.squashed(&snapshot.tree, &snapshot.fork)?;
        repo.prove(&path, &commit)?;
        repo.clear_ignored(&path)?;
        let patch = repo.readable_patch(&snapshot.fork, &commit)?;
        Ok(fs::write(file, prompts::critic(&of, id, index, &patch)?)?)
    };
    context.blocking(prepare).await?;

    let env = context.hub.environment(id.task).for_agent(&critic.agent)?;
    let env = context.child_env(env, Some(route), &checkout, context.free_port()?);
    let child =
        context.capture(launch(&critic.agent, &prompt_file, &checkout, env), Wiring::Split)?;
    let output = child.finish(critic.timeout).await?;
    let (repo, earlier) = (context.repo(run), route.earlier_concerns(index).to_vec());
    let review = context.blocking(move || {
        fs::write(&log, output.streams.concat())?;
        let mut report = match output.exit {
            Exit::Code(0) => {
                Report::parse_review(output.streams.first().map_or("", String::as_str), &earlier)
            }
            // Whatever it printed, a critic that crashed has approved nothing.
            exit => {
                let said = tail(&output.streams.concat());
                let last = one_line(said.lines().last().unwrap_or("no output"), 160);
                Err(format!("the critic failed ({exit}): {last}"))
            }
        };
        if let Ok(report) = &mut report {
            repo.check_citations(&cited, &mut report.claims)?;
        }
        Ok(Review { report, log, asked })
    });
    context.report(Event::Reviewed(review.await?));
    Ok(())
}
