//! What will run for a task: the settings as they were when a person approved it.

use std::ffi::OsString;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    AlertRules, CommitId, Course, Gate, GuardRules, Lane, Limits, Rubric, SandboxRules, Shots,
    TestRules,
};

/// The settings of a repository, at the top of the user's checkout.
pub const REPOSITORY_FILE: &str = ".photofinish.toml";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The digest of the spec that was shown with it. It cannot be approved for any other.
    #[serde(default)]
    pub spec: String,
    /// Whose earlier decision approves it, if no person does so now.
    #[serde(default)]
    pub mandate: Option<String>,
    #[serde(default)]
    pub profile: Option<String>,
    pub origin: Origin,
    pub strategy: Strategy,
    /// One for each route.
    pub lanes: Vec<Lane>,
    #[serde(default)]
    pub course: Course,
    /// Patterns of ignored paths to seed.
    pub copy: Vec<String>,
    pub setup: Option<String>,
    pub gates: Vec<Gate>,
    pub tests: TestRules,
    pub guards: GuardRules,
    #[serde(default)]
    pub sandbox: SandboxRules,
    pub prompts: Prompts,
    pub rubric: Rubric,
    pub alerts: AlertRules,
    pub shots: Option<Shots>,
    pub limits: Limits,
    /// The person typed `--land`, and the run has not been cut short or ended without a winner.
    pub land: bool,
}

impl Plan {
    pub fn has_measures(&self) -> bool {
        !self.gates.is_empty() || self.shots.is_some()
    }
}

/// The text of the files that `[prompt]` names, as the user's checkout had it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompts {
    /// Templates in place of the built-in ones.
    pub builder: Option<String>,
    pub critic: Option<String>,
    /// Each with its path.
    pub included: Vec<(String, String)>,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// Wait until every route is at rest, then rank the ready ones.
    #[default]
    Consensus,
    /// The first ready route leads, and the others are killed.
    Race,
    /// The agents take one route over in turn.
    Pipeline,
    /// The spec is a plan, whose tasks are built apart and merged.
    Plan,
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Consensus => "consensus",
            Self::Race => "race",
            Self::Pipeline => "pipeline",
            Self::Plan => "plan",
        })
    }
}

impl FromStr for Strategy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Consensus, Self::Race, Self::Pipeline, Self::Plan]
            .into_iter()
            .find(|strategy| strategy.to_string() == text)
            .ok_or_else(|| "the strategies are consensus, race, pipeline and plan".into())
    }
}
