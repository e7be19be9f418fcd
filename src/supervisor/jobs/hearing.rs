//! Puts one question to a critic, and to its fallback if that fails.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::context::Context;
use crate::model::{Agent, Critic, Fault, FaultKind, Job, Route, Usage};
use crate::workers::agents::Start;
use crate::workers::agents::critic::{self, Question};
use crate::workers::process::channel::Wiring;

/// A report has a few kilobytes. No part of a longer answer is believed.
const MAX_ANSWER_BYTES: usize = 1 << 20;

pub struct Hearing<'a> {
    pub context: &'a Context,
    /// `None` when the critic must not learn which.
    pub route: Option<&'a Route>,
    pub critic: &'a Critic,
    pub checkout: PathBuf,
    pub records: PathBuf,
    pub question: Question,
}

impl Hearing<'_> {
    /// All that the critic printed.
    pub fn log(&self) -> PathBuf {
        self.records.join("report.log")
    }

    /// The answer's text, or why there is none. `used` is told of each run, and whether it was the
    /// fallback's.
    pub async fn hold(&self, mut used: impl FnMut(bool, Usage)) -> Result<Result<String, String>> {
        let mut agent = &self.critic.agent;
        let mut answer = self.ask(agent, |usage| used(false, usage)).await?;
        if let (Err(_), Some(fallback)) = (&answer, &self.critic.fallback) {
            (agent, answer) = (fallback, self.ask(fallback, |usage| used(true, usage)).await?);
        }
        // Asking again would meet the same cause.
        if let Some(fault) = answer.as_ref().err().filter(|fault| fault.kind != FaultKind::Error) {
            let login = agent.login().filter(|_| fault.kind == FaultKind::Login);
            let role = if matches!(self.context.job, Job::Triage(_)) { "writer" } else { "critic" };
            bail!("{role} {agent}: {fault}{}", login.map_or_default(|how| format!("; {how}")));
        }
        Ok(answer.map_err(|fault| fault.detail).and_then(|text| match text.len() {
            ..=MAX_ANSWER_BYTES => Ok(text),
            _ => Err(format!("it is longer than {} MiB", MAX_ANSWER_BYTES >> 20)),
        }))
    }

    async fn ask(&self, agent: &Agent, used: impl FnOnce(Usage)) -> Result<Result<String, Fault>> {
        let context = self.context;
        let env = context.hub.environment(context.job.task()).for_agent(agent)?;
        let env = context.child_env(env, self.route, &self.checkout, context.free_port()?);
        let (own, question) = (agent.clone(), self.question.clone());
        let (cwd, files) = (self.checkout.clone(), self.records.clone());
        let launch = context.blocking(move || {
            let prompt_file = &files.join("prompt.md");
            critic::launch(
                &Start { agent: &own, prompt_file, cwd: &cwd, files: &files, env },
                &question,
            )
        });
        let launch = context.confine_agent(agent, launch.await?).await?;
        let child = context.capture(launch, Wiring::Split)?;
        let output = child.finish(self.critic.timeout).await?;
        let (own, log, mask) = (agent.clone(), self.log(), context.mask());
        let read = context.blocking(move || {
            let mut log = File::options().create(true).append(true).open(log)?;
            output
                .streams
                .iter()
                .try_for_each(|it| log.write_all(&mask.hide_bytes(it.as_bytes())))?;
            let (answer, usage) = critic::outcome(&own, &output);
            Ok((answer.map(|text| mask.hide(&text)).map_err(|it| mask.hide_within(it)), usage))
        });
        let (answer, usage) = read.await?;
        used(usage);
        Ok(answer)
    }
}
