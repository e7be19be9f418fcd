//! Agents, and the parts that they play in a route.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Plan, Route};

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
    pub rounds: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    /// Its name in the settings.
    pub name: String,
    pub model: Option<String>,
    /// The program and its arguments, with `{prompt_file}` and `{model}` still to be filled in.
    pub command: Vec<String>,
    /// The names of its own variables. Their values may be keys, so a plan never holds them.
    pub variables: Vec<String>,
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
    pub asks: Question,
    pub timeout: Duration,
}

/// What a critic is asked about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
        &self.lanes[usize::from(route.id.index)]
    }

    /// The agent that has the route now.
    pub fn agent(&self, route: &Route) -> &Agent {
        let lane = self.lane(route);
        &lane.rung(route.rung).unwrap_or(&lane.first).agent
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Routes under way at once, over all tasks.
    pub agents: usize,
    /// Proving checkouts in use at once, over all tasks.
    pub checks: usize,
}
