//! Turns the settings and a person's choices into the plan that they are asked to approve.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::Result;

use super::agents::Catalogue;
use super::detect::{Found, TopFiles, detect, is_read};
use super::project::{Project, Untrusted};
use super::settings::Settings;
use crate::model::{
    Agent, CommitId, Critic, Lane, MAX_ROUTES, Origin, Plan, Problem, Rung, Strategy,
};
use crate::workers::process::Environment;

const FIRST_ROUNDS: u32 = 3;
const ESCALATED_ROUNDS: u32 = 2;
const CRITIC_TIMEOUT: Duration = Duration::from_mins(10);

/// What the command line or the approval screen says, over the settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    /// Empty: those of the settings.
    pub agents: Vec<String>,
    pub strategy: Option<Strategy>,
    pub base: Option<String>,
    pub land: bool,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub plan: Plan,
    pub environment: Environment,
    /// While this is set the plan may be shown, but must not be approved.
    pub untrusted: Option<Untrusted>,
}

impl Project {
    pub fn propose(&self, choices: &Choices) -> Result<Proposal> {
        let (settings, untrusted) = self.settings()?;
        let catalogue = self.catalogue(&settings);
        let start = self.repo.start(choices.base.as_deref())?;
        let found = self.detect(&start.commit)?;
        if let Some((file, writer)) = settings.find(|content| content.roles.writer.as_ref()) {
            catalogue.named_in(file, writer)?;
        }
        let builders = builders(&settings, &catalogue, &choices.agents)?;
        let lanes = builders.into_iter().map(|agent| lane(&settings, &catalogue, agent));
        let setup = settings.value(|content| content.worktree.setup.clone());
        let plan = Plan {
            origin: Origin {
                checkout: self.repo.checkout().into(),
                base: start.commit,
                target: start.target,
                uncommitted: start.uncommitted,
            },
            strategy: choices.strategy.or(settings.value(|c| c.strategy)).unwrap_or_default(),
            lanes: lanes.collect::<Result<_, _>>()?,
            copy: settings.value(|content| content.worktree.copy.clone()).unwrap_or_default(),
            setup: Some(setup.unwrap_or(found.setup.join(" && "))).filter(|s| !s.trim().is_empty()),
            gates: settings.gates()?.unwrap_or(found.gates),
            shots: settings.shots()?,
            limits: settings.limits(),
            land: choices.land,
        };
        Ok(Proposal { plan, environment: catalogue.environment(), untrusted })
    }

    fn detect(&self, base: &CommitId) -> Result<Found> {
        let mut files = TopFiles::new();
        for name in self.repo.top_files(base)? {
            let bytes = if is_read(&name) { self.repo.read(base, &name)? } else { None };
            files.insert(name, String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned());
        }
        Ok(detect(&files))
    }
}

fn builders(
    settings: &Settings,
    catalogue: &Catalogue,
    chosen: &[String],
) -> Result<Vec<Agent>, Problem> {
    let builders: Result<Vec<_>, _> = match settings.find(|c| c.roles.builders.as_ref()) {
        Some((file, names)) if chosen.is_empty() => {
            names.iter().map(|name| catalogue.named_in(file, name)).collect()
        }
        _ => chosen.iter().map(|name| catalogue.agent(name)).collect(),
    };
    match builders? {
        none if none.is_empty() => Err(Problem::usage("no agent is named to build this")
            .hint("pass --agents, or list `builders` under [roles] in .photofinish.toml")),
        many if many.len() > MAX_ROUTES => {
            Err(Problem::usage(format!("a task takes at most {MAX_ROUTES} agents")))
        }
        builders => Ok(builders),
    }
}

fn lane(settings: &Settings, catalogue: &Catalogue, agent: Agent) -> Result<Lane, Problem> {
    let escalate = match settings.find(|content| content.fix_loop.escalate.as_ref()) {
        None => vec![Rung { agent: catalogue.stronger(&agent)?, rounds: ESCALATED_ROUNDS }],
        Some((file, entries)) => (entries.iter())
            .map(|entry| {
                let rounds = entry.rounds.map_or(ESCALATED_ROUNDS, NonZeroU32::get);
                Ok(Rung { agent: catalogue.named_in(file, &entry.agent)?, rounds })
            })
            .collect::<Result<_, Problem>>()?,
    };
    let critics = match settings.find(|content| content.critics.as_ref()) {
        None => Vec::new(),
        Some((file, entries)) => (entries.iter())
            .map(|entry| {
                let timeout = entry.timeout.map_or(CRITIC_TIMEOUT, |timeout| *timeout);
                Ok(Critic {
                    agent: catalogue.named_in(file, &entry.agent)?,
                    asks: entry.asks,
                    timeout,
                })
            })
            .collect::<Result<_, Problem>>()?,
    };
    let rounds = settings.value(|c| c.fix_loop.rounds).map_or(FIRST_ROUNDS, NonZeroU32::get);
    Ok(Lane { first: Rung { agent, rounds }, escalate, critics })
}
