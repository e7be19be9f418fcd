//! Who builds and who judges, for how many rounds, and within which limits.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use humantime_serde::Serde;
use serde::Deserialize;
use toml::Spanned;

use super::agents::Catalogue;
use super::settings::Settings;
use crate::model::{Agent, Critic, Lane, Limits, MAX_ROUTES, Problem, Question, Rung};

const AGENTS_AT_ONCE: usize = 16;
const FIRST_ROUNDS: u32 = 3;
const ESCALATED_ROUNDS: u32 = 2;
const CRITIC_TIMEOUT: Duration = Duration::from_mins(10);

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Roles {
    pub builders: Option<Vec<Spanned<String>>>,
    pub writer: Option<Spanned<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CriticEntry {
    pub agent: Spanned<String>,
    #[serde(default)]
    pub asks: Question,
    pub timeout: Option<Serde<Duration>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoopEntry {
    pub rounds: Option<NonZeroU32>,
    pub escalate: Option<Vec<RungEntry>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RungEntry {
    pub agent: Spanned<String>,
    pub rounds: Option<NonZeroU32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LimitsEntry {
    pub agents: Option<NonZeroUsize>,
    pub checks: Option<NonZeroUsize>,
}

impl Settings {
    pub fn limits(&self) -> Limits {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Limits {
            agents: self.value(|c| c.limits.agents).map_or(AGENTS_AT_ONCE, NonZeroUsize::get),
            checks: self.value(|c| c.limits.checks).map_or((cores / 2).max(2), NonZeroUsize::get),
        }
    }
}

/// One for each of the `chosen` agents, or else for each builder of the settings.
pub fn lanes(
    settings: &Settings,
    catalogue: &Catalogue,
    chosen: &[String],
) -> Result<Vec<Lane>, Problem> {
    if let Some((file, writer)) = settings.find(|content| content.roles.writer.as_ref()) {
        catalogue.named_in(file, writer)?;
    }
    let builders = builders(settings, catalogue, chosen)?;
    builders.into_iter().map(|agent| lane(settings, catalogue, agent)).collect()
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
