//! The arguments that several commands take.

use std::str::FromStr;

use anyhow::{Result, bail};

use super::output::note;
use crate::config::{Choices, Project, Proposal};
use crate::model::{Assessment, RouteId, Spec, Strategy, TaskId};

#[derive(Clone, clap::Args)]
pub struct PlanArgs {
    /// The builders, one route each: NAME or NAME:MODEL, separated by commas
    #[arg(long, value_delimiter = ',')]
    agents: Vec<String>,
    /// consensus (the default), race, pipeline or plan
    #[arg(long)]
    pub strategy: Option<Strategy>,
    /// Run it by this profile, whatever triage says
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Start from this branch or commit instead of HEAD
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Land the leader without waiting for a pick
    #[arg(long)]
    land: bool,
}

impl PlanArgs {
    pub fn choices(self) -> Choices {
        let Self { agents, strategy, profile, base, land } = self;
        Choices { agents, strategy, profile, base, land }
    }

    pub fn propose(
        self,
        project: &Project,
        spec: &Spec,
        assessment: Option<&Assessment>,
    ) -> Result<Proposal> {
        project.ensure_trusted()?;
        let from_head = self.base.is_none();
        let proposal = project.propose(spec, assessment, &self.choices())?;
        if let Some(untrusted) = &proposal.untrusted {
            bail!(untrusted.refusal());
        }
        if from_head && proposal.plan.origin.uncommitted {
            note("the task starts from HEAD, which leaves your uncommitted edits out");
        }
        Ok(proposal)
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    Task(TaskId),
    Route(RouteId),
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let target = text.parse().map(Self::Task).or_else(|_| text.parse().map(Self::Route));
        target.map_err(|_| "give a route, such as 1a, or a task, such as 1")
    }
}
