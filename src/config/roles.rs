//! Who builds and who judges, and for how many rounds.

use std::num::NonZeroU32;
use std::time::Duration;

use humantime_serde::Serde;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::agents::Catalogue;
use super::definitions::built_in_names;
use super::file::File;
use crate::model::{Agent, Critic, Lane, MAX_ROUTES, Problem, Question, Rung};

const FIRST_ROUNDS: u32 = 3;
const ESCALATED_ROUNDS: u32 = 2;
const CRITIC_TIMEOUT: Duration = Duration::from_mins(10);
/// More attempts at once seldom find more, and each is paid for.
const DEFAULT_BUILDERS: usize = 3;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Roles {
    /// One route each, as NAME or NAME:MODEL. Default: up to three agents on `PATH`.
    #[schemars(with = "Option<Vec<String>>")]
    pub builders: Option<Vec<Spanned<String>>>,
    /// Takes over from a builder that cannot work.
    #[schemars(with = "Option<String>")]
    pub fallback: Option<Spanned<String>>,
    #[schemars(with = "Option<String>")]
    pub writer: Option<Spanned<String>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CriticEntry {
    #[schemars(with = "String")]
    pub agent: Spanned<String>,
    #[schemars(with = "Option<String>")]
    pub fallback: Option<Spanned<String>>,
    #[serde(default)]
    pub asks: Question,
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Serde<Duration>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoopEntry {
    /// For the first agent, its first attempt included. Default: 3.
    pub rounds: Option<NonZeroU32>,
    /// Who goes on after that. Default: two rounds afresh, on a stronger model.
    pub escalate: Option<Vec<RungEntry>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RungEntry {
    #[schemars(with = "String")]
    pub agent: Spanned<String>,
    pub rounds: Option<NonZeroU32>,
}

/// One for each of the `chosen` agents, or else for each builder of the settings.
pub fn lanes(catalogue: &Catalogue, chosen: &[String]) -> Result<Vec<Lane>, Problem> {
    let fallback = catalogue.settings.find(|content| content.roles.fallback.as_ref());
    let role = Role::new(catalogue, fallback)?;
    let builders = builders(&role, chosen)?;
    builders.into_iter().map(|agent| lane(&role, agent)).collect()
}

/// The one that is named, or else an installed agent that can be kept from writing.
pub fn writer(catalogue: &Catalogue) -> Result<Option<Critic>, Problem> {
    Ok(match catalogue.settings.find(|content| content.roles.writer.as_ref()) {
        Some((_, name)) if name.get_ref().is_empty() => None,
        Some((file, name)) => reader([catalogue.named_in(file, name)?]),
        None => reader(read_only(catalogue)?),
    })
}

/// A part to be played, and who stands in for an agent that cannot play it.
struct Role<'a> {
    catalogue: &'a Catalogue<'a>,
    fallback: Option<Agent>,
}

impl<'a> Role<'a> {
    fn new(
        catalogue: &'a Catalogue,
        fallback: Option<(&File, &Spanned<String>)>,
    ) -> Result<Self, Problem> {
        let fallback = fallback.map(|(file, name)| catalogue.named_in(file, name)).transpose()?;
        Ok(Self { catalogue, fallback })
    }

    /// The fallback, if this agent's program is not there.
    fn instead_of(&self, name: &str) -> Option<Agent> {
        self.fallback.clone().filter(|_| self.catalogue.is_missing(name))
    }

    fn cast(&self, file: &File, name: &Spanned<String>) -> Result<Agent, Problem> {
        self.instead_of(name.get_ref()).map_or_else(|| self.catalogue.named_in(file, name), Ok)
    }

    fn behind(&self, agent: &Agent) -> Option<Agent> {
        self.fallback.clone().filter(|fallback| fallback != agent)
    }

    fn rung(&self, agent: Agent, rounds: u32) -> Rung {
        Rung { fallback: self.behind(&agent), agent, rounds }
    }
}

fn builders(role: &Role, chosen: &[String]) -> Result<Vec<Agent>, Problem> {
    let builders: Result<Vec<_>, _> =
        match role.catalogue.settings.find(|c| c.roles.builders.as_ref()) {
            _ if !chosen.is_empty() => (chosen.iter())
                .map(|name| role.instead_of(name).map_or_else(|| role.catalogue.agent(name), Ok))
                .collect(),
            Some((file, names)) => names.iter().map(|name| role.cast(file, name)).collect(),
            None => Ok(role.catalogue.installed()?.into_iter().take(DEFAULT_BUILDERS).collect()),
        };
    match builders? {
        none if none.is_empty() => {
            Err(Problem::usage("no agent is installed or named to build with").hint(format!(
                "install one of {}; or pass --agents, or list `builders` under [roles]",
                built_in_names().join(", ")
            )))
        }
        many if many.len() > MAX_ROUTES => {
            Err(Problem::usage(format!("a task takes at most {MAX_ROUTES} agents")))
        }
        builders => Ok(builders),
    }
}

fn lane(role: &Role, agent: Agent) -> Result<Lane, Problem> {
    let catalogue = role.catalogue;
    let escalate = match catalogue.settings.find(|content| content.fix_loop.escalate.as_ref()) {
        None => vec![role.rung(catalogue.on_model(&agent, |it| it.stronger)?, ESCALATED_ROUNDS)],
        Some((file, entries)) => (entries.iter())
            .map(|entry| {
                let rounds = entry.rounds.map_or(ESCALATED_ROUNDS, NonZeroU32::get);
                Ok(role.rung(role.cast(file, &entry.agent)?, rounds))
            })
            .collect::<Result<_, Problem>>()?,
    };
    let critics = match catalogue.settings.find(|content| content.critics.as_ref()) {
        None => Vec::from_iter(default_critic(catalogue, &agent)?),
        Some((file, entries)) => {
            entries.iter().map(|entry| critic(catalogue, file, entry)).collect::<Result<_, _>>()?
        }
    };
    let rounds =
        catalogue.settings.value(|c| c.fix_loop.rounds).map_or(FIRST_ROUNDS, NonZeroU32::get);
    Ok(Lane { first: role.rung(agent, rounds), escalate, critics })
}

fn critic(catalogue: &Catalogue, file: &File, entry: &CriticEntry) -> Result<Critic, Problem> {
    let role = Role::new(catalogue, entry.fallback.as_ref().map(|name| (file, name)))?;
    let agent = role.cast(file, &entry.agent)?;
    let timeout = entry.timeout.map_or(CRITIC_TIMEOUT, |timeout| *timeout);
    Ok(Critic { fallback: role.behind(&agent), agent, asks: entry.asks, timeout })
}

/// Models favour their own vendor's work, so another vendor's comes first. Installed is not
/// logged in, so the next one stands behind it.
fn default_critic(catalogue: &Catalogue, builder: &Agent) -> Result<Option<Critic>, Problem> {
    let vendor = |agent: &Agent| agent.cli().map(|cli| cli.vendor.clone());
    let mut agents = read_only(catalogue)?;
    agents.sort_by_key(|agent| vendor(agent) == vendor(builder));
    Ok(reader(agents))
}

fn read_only(catalogue: &Catalogue) -> Result<Vec<Agent>, Problem> {
    let mut agents = catalogue.installed()?;
    agents.retain(|agent| agent.cli().is_some_and(|cli| cli.critic.read_only));
    Ok(agents)
}

/// The first of the agents, with the second as its fallback.
fn reader(agents: impl IntoIterator<Item = Agent>) -> Option<Critic> {
    let mut agents = agents.into_iter();
    agents.next().map(|agent| Critic {
        agent,
        fallback: agents.next(),
        asks: Question::All,
        timeout: CRITIC_TIMEOUT,
    })
}
