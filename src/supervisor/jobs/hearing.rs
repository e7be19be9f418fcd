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
            bail!(
                "{role} {agent}: {fault}{}",
                login.map(|how| format!("; {how}")).unwrap_or_default()
            );
        }
        Ok(answer.map_err(|fault| fault.detail))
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
        let child = context.capture(launch.await?, Wiring::Split)?;
        let output = child.finish(self.critic.timeout).await?;
        let (own, log) = (agent.clone(), self.log());
        let read = context.blocking(move || {
            let mut log = File::options().create(true).append(true).open(log)?;
            log.write_all(output.streams.concat().as_bytes())?;
            Ok(critic::outcome(&own, &output))
        });
        let (answer, usage) = read.await?;
        used(usage);
        Ok(answer)
    }
}
