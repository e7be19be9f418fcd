//! What will run for a task: the settings as they were when a person approved it.

use std::ffi::OsString;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{CommitId, Viewport};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub origin: Origin,
    pub strategy: Strategy,
    /// One for each route.
    pub lanes: Vec<Lane>,
    /// Patterns of ignored paths to seed.
    pub copy: Vec<String>,
    pub setup: Option<String>,
    pub gates: Vec<Gate>,
    pub shots: Option<Shots>,
    pub limits: Limits,
    /// The person typed `--land`.
    pub land: bool,
}

/// Where a task starts, and where its winner goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The user's checkout. An `OsString`, because a path need not be UTF-8.
    pub checkout: OsString,
    pub base: CommitId,
    /// The branch to land on.
    pub target: Option<String>,
    /// The checkout has edits that the base leaves out.
    pub uncommitted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// Wait until every route is at rest, then rank the ready ones.
    #[default]
    Consensus,
    /// The first ready route leads, and the others are killed.
    Race,
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Consensus => "consensus",
            Self::Race => "race",
        })
    }
}

impl FromStr for Strategy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Consensus, Self::Race]
            .into_iter()
            .find(|strategy| strategy.to_string() == text)
            .ok_or_else(|| "the strategies are consensus and race".into())
    }
}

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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    pub name: String,
    pub run: String,
    pub timeout: Duration,
    /// An advisory gate is run and shown, but fails no route.
    pub required: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shots {
    pub source: ShotSource,
    pub pages: Vec<String>,
    pub viewports: Vec<Viewport>,
    /// For the server to start, or for the user's tool to finish.
    pub timeout: Duration,
    /// A route whose pictures could not be taken is flagged.
    pub required: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ShotSource {
    /// A command that serves the site on `$PORT`.
    Serve(String),
    /// A folder of static files.
    Dir(String),
    /// A command that writes PNGs into `$PHOTOFINISH_SHOTS_DIR`.
    Run(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Routes under way at once, over all tasks.
    pub agents: usize,
    /// Proving checkouts in use at once, over all tasks.
    pub checks: usize,
}
