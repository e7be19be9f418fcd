//! Asks one critic about a route's snapshot.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};

use super::context::Context;
use crate::model::{
    Agent, AgentEvent, Critic, Event, Fault, FaultKind, Report, Review, Route, RouteId,
};
use crate::workers::agents::{Start, critic};
use crate::workers::process::channel::Wiring;
use crate::workers::prompts;

const LOG: &str = "report.log";

pub async fn review(context: &Context, id: RouteId, index: usize, asked: u8) -> Result<()> {
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    let critic = run.plan.lane(route).critics.get(index).context("there is no such critic")?;
    let snapshot = route.snapshot.clone().context("it has no snapshot")?;
    let cited = snapshot.clone();
    let slot = context.lease(&context.hub.pool.reading, usize::MAX).await;
    let checkout = context.hub.home.proving(&format!("review-{slot}"));
    let records = context.records(&format!("critic-{}-{asked}", index + 1))?;

    let (repo, of, path) = (context.repo(run), task.clone(), checkout.clone());
    let prepare = move || {
        // Not the snapshot itself: its history holds the builder's own account, in commit messages.
        let commit = repo.squashed(&snapshot.tree, &snapshot.fork)?;
        repo.prove(&path, &commit)?;
        repo.clear_ignored(&path)?;
        prompts::critic(&of, id, index, &repo.readable_patch(&snapshot.fork, &commit)?)
    };
    let prompt = context.blocking(prepare).await?;

    let hearing = Hearing { context, route, index, critic, checkout, records, prompt };
    let (mut agent, mut answer) = (&critic.agent, hearing.ask(&critic.agent, false).await?);
    if let (Err(_), Some(fallback)) = (&answer, &critic.fallback) {
        (agent, answer) = (fallback, hearing.ask(fallback, true).await?);
    }
    // Asking again would meet the same cause.
    if let Some(fault) = answer.as_ref().err().filter(|fault| fault.kind != FaultKind::Error) {
        let login = agent.login().filter(|_| fault.kind == FaultKind::Login);
        bail!("critic {agent}: {fault}{}", login.map(|how| format!("; {how}")).unwrap_or_default());
    }
    let log = hearing.records.join(LOG);
    let (repo, earlier) = (context.repo(run), route.earlier_concerns(index).to_vec());
    let review = context.blocking(move || {
        let answer = answer.map_err(|fault| fault.detail);
        let mut report = answer.and_then(|text| Report::parse_review(&text, &earlier));
        if let Ok(report) = &mut report {
            repo.check_citations(&cited, &mut report.claims)?;
        }
        Ok(Review { report, log, asked })
    });
    context.report(Event::Reviewed(review.await?));
    Ok(())
}

/// One question, which may be put to a critic and then to its fallback.
struct Hearing<'a> {
    context: &'a Context,
    route: &'a Route,
    index: usize,
    critic: &'a Critic,
    checkout: PathBuf,
    records: PathBuf,
    prompt: String,
}

impl Hearing<'_> {
    async fn ask(&self, agent: &Agent, fallback: bool) -> Result<Result<String, Fault>> {
        let Self { context, route, .. } = *self;
        let env = context.hub.environment(route.id.task).for_agent(agent)?;
        let env = context.child_env(env, Some(route), &self.checkout, context.free_port()?);
        let shots = route.current_evidence().into_iter().flat_map(|it| &it.measures.shots);
        let images: Vec<_> = shots.map(|shot| shot.file.clone()).collect();
        let (own, prompt) = (agent.clone(), self.prompt.clone());
        let (cwd, files) = (self.checkout.clone(), self.records.clone());
        let launch = context.blocking(move || {
            let prompt_file = &files.join("prompt.md");
            let start = Start { agent: &own, prompt_file, cwd: &cwd, files: &files, env };
            critic::launch(&start, &prompt, &images)
        });
        let child = context.capture(launch.await?, Wiring::Split)?;
        let output = child.finish(self.critic.timeout).await?;
        let (own, log) = (agent.clone(), self.records.join(LOG));
        let read = context.blocking(move || {
            let mut log = File::options().create(true).append(true).open(log)?;
            log.write_all(output.streams.concat().as_bytes())?;
            Ok(critic::outcome(&own, &output))
        });
        let (answer, usage) = read.await?;
        context.report(Event::Agent(AgentEvent::Judged { critic: self.index, fallback, usage }));
        Ok(answer)
    }
}
