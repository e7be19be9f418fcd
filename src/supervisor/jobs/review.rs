//! Asks one critic about a route's snapshot.

use anyhow::{Context as _, Result};

use super::context::Context;
use super::hearing::Hearing;
use crate::model::{AgentEvent, Event, Report, Review, RouteId};
use crate::workers::agents::critic::Question;
use crate::workers::prompts;

pub async fn review(context: &Context, id: RouteId, index: usize, asked: u8) -> Result<()> {
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    let critic = run.plan.lane(route).critics.get(index).context("there is no such critic")?;
    let snapshot = route.snapshot.clone().context("it has no snapshot")?;
    let cited = snapshot.clone();
    let checkout = context.lease_for_reading().await;
    let records = context.records(&format!("critic-{}-{asked}", index + 1))?;

    let (repo, of, path) = (context.repo(run), task.clone(), checkout.clone());
    let mask = context.mask();
    let prepare = move || {
        // Not the snapshot itself: its history holds the builder's own account, in commit messages.
        let commit = repo.squashed(&snapshot.tree, &snapshot.fork)?;
        repo.prove(&path, &commit)?;
        repo.clear_ignored(&path)?;
        prompts::critic(&of, id, index, &mask.hide(&repo.readable_patch(&snapshot.fork, &commit)?))
    };
    let prompt = context.blocking(prepare).await?;

    let own = route.current_evidence().map_or(&[][..], |evidence| &evidence.measures.shots);
    let before = run.baseline.shots.iter().filter(|_| critic.asks.is_visual() && !own.is_empty());
    let images = own.iter().chain(before).map(|shot| shot.file.clone()).collect();
    let question = Question { prompt, images, schema: Report::schema() };
    let hearing = Hearing { context, route: Some(route), critic, checkout, records, question };
    let mut by_fallback = false;
    let judged = |fallback, usage| {
        by_fallback = fallback;
        context.report(Event::Agent(AgentEvent::Judged(usage)));
    };
    let (answer, log) = (hearing.hold(judged).await?, hearing.log());
    let (repo, earlier) = (context.repo(run), route.earlier_concerns(index).to_vec());
    let review = context.blocking(move || {
        let mut report = answer.and_then(|text| Report::parse_review(&text, &earlier));
        if let Ok(report) = &mut report {
            repo.check_citations(&cited, &mut report.claims)?;
        }
        Ok(Review { report, log, asked, by_fallback })
    });
    context.report(Event::Reviewed(review.await?));
    Ok(())
}
