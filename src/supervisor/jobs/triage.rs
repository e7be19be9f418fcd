//! Asks the writer about a task in the inbox.

use anyhow::{Result, anyhow, bail};

use super::context::Context;
use super::hearing::Hearing;
use crate::model::{Assessment, Event, Triage, Usage};
use crate::workers::agents::critic::Question;
use crate::workers::prompts;

/// An import may bring hundreds of tasks, and a provider limits the rate.
const WRITERS_AT_ONCE: usize = 2;

pub async fn triage(context: &Context) -> Result<()> {
    let task = context.task()?;
    let Some(Triage::Pending(brief)) = &task.triage else { bail!("it is not in triage") };
    let slot = context.lease(&context.hub.pool.writing, WRITERS_AT_ONCE).await;
    let checkout = context.hub.home.proving(&format!("writer-{slot}"));
    let repo = context.hub.repo_at(task.id, brief.checkout.as_ref());
    let (path, base, lookout) = (checkout.clone(), brief.base.clone(), context.hub.home.lookout());
    context
        .blocking(move || {
            let repo = repo.vetted(lookout)?;
            repo.prove(&path, &base).and_then(|()| repo.clear_ignored(&path))
        })
        .await?;

    let prompt = prompts::writer(task.spec.request(), &brief.kinds)?;
    let question = Question { prompt, images: Vec::new(), schema: Assessment::schema() };
    let (critic, records) = (&brief.writer, context.records("triage")?);
    let hearing = Hearing { context, route: None, critic, checkout, records, question };
    let mut usage = Usage::default();
    let answer = hearing.hold(|_, used| usage = usage + used.of_one_agent()).await?;
    let kinds = Vec::from_iter(brief.kinds.iter().map(|(name, _)| name.as_str()));
    let (assessment, draft) = Assessment::parse(&answer.map_err(|why| anyhow!(why))?, &kinds)
        .map_err(|why| {
            anyhow!("the writer's answer cannot be read: {why}; {} has it", hearing.log().display())
        })?;
    context.report(Event::Assessed(Assessment { usage, ..assessment }, draft));
    Ok(())
}
