//! Agents, and the parts that they play in a route.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cli, Cost, Plan, Review, Route};

/// Who builds one route, and who judges it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lane {
    pub first: Rung,
    pub escalate: Vec<Rung>,
    pub critics: Vec<Critic>,
}

impl Lane {
    /// Rung 0 is the first agent.
    pub fn rung(&self, index: usize) -> Option<&Rung> {
        std::iter::once(&self.first).chain(&self.escalate).nth(index)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rung {
    pub agent: Agent,
    /// Takes over when the agent cannot work.
    pub fallback: Option<Agent>,
    pub rounds: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    /// Its name in the settings.
    pub name: String,
    pub model: Option<String>,
    pub program: Program,
    /// The names of its own variables. Their values may be keys, so a plan never holds them.
    pub variables: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Program {
    /// The program and its arguments, with `{prompt_file}` and `{model}` still to be filled in.
    /// It is started again for each round.
    Command(Vec<String>),
    /// It stays between rounds, and keeps its conversation.
    Cli(Box<Cli>),
}

impl Agent {
    pub fn cli(&self) -> Option<&Cli> {
        match &self.program {
            Program::Command(_) => None,
            Program::Cli(cli) => Some(cli),
        }
    }

    /// What it runs, for a person to read. A CLI's arguments depend on the part that it plays.
    pub fn command_line(&self) -> String {
        match &self.program {
            Program::Command(words) => shlex::try_join(words.iter().map(String::as_str))
                .unwrap_or_else(|_| words.join(" ")),
            Program::Cli(cli) => cli.program.clone(),
        }
    }

    /// What to do about a login problem.
    pub fn login(&self) -> Option<&str> {
        self.cli()?.login.as_deref()
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.model {
            Some(model) => f.pad(&format!("{}:{model}", self.name)),
            None => f.pad(&self.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Critic {
    pub agent: Agent,
    /// Is asked when the agent cannot work.
    pub fallback: Option<Agent>,
    pub asks: Question,
    pub timeout: Duration,
}

/// What a critic is asked about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Spec,
    Quality,
    Visual,
    #[default]
    All,
}

impl Plan {
    pub fn lane(&self, route: &Route) -> &Lane {
        let leg = self.course.legs().get(route.leg);
        leg.map_or(&self.lanes[usize::from(route.id.index)], |leg| &leg.lane)
    }

    /// The agent that has the route now.
    pub fn agent(&self, route: &Route) -> &Agent {
        let lane = self.lane(route);
        let rung = lane.rung(route.rung).unwrap_or(&lane.first);
        rung.fallback.as_ref().filter(|_| route.seat().fallback).unwrap_or(&rung.agent)
    }

    /// The reviews of the route's present tree, each with the agent that gave it.
    pub fn reviews<'a>(
        &'a self,
        route: &'a Route,
    ) -> impl Iterator<Item = (&'a Agent, &'a Review)> {
        let reviews = route.current_evidence().into_iter().flat_map(|evidence| &evidence.reviews);
        self.reviewers(route).zip(reviews)
    }

    /// For each critic of the route's lane, the agent that gave or will give its report.
    pub fn reviewers(&self, route: &Route) -> impl Iterator<Item = &Agent> {
        self.lane(route).critics.iter().enumerate().map(|(index, critic)| {
            let fell_back =
                route.evidence.iter().flat_map(|it| it.reviews.get(index)).any(|it| it.by_fallback);
            critic.fallback.as_ref().filter(|_| fell_back).unwrap_or(&critic.agent)
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Routes under way at once, over all tasks.
    pub agents: usize,
    /// Proving checkouts in use at once, over all tasks.
    pub checks: usize,
    /// For which one route may be `working`, over all its rounds.
    pub time: Option<Duration>,
    /// Of one task, as far as its agents and critics report it.
    pub cost: Option<Cost>,
    /// A route that changes no file for this long is marked as stalled.
    pub stall: Duration,
}
