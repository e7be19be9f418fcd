//! Arguments and steps that several commands have in common.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::output::note;
use crate::client::{self, Client, Updates};
use crate::config::{Choices, Project, Proposal};
use crate::model::{Assessment, Order, Problem, Spec, Strategy, Task, TaskId};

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

#[derive(Clone, Copy)]
pub enum Target {
    Task(TaskId),
    Route(crate::model::RouteId),
}

impl std::str::FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let target = text.parse().map(Self::Task).or_else(|_| text.parse().map(Self::Route));
        target.map_err(|_| "give a route, such as 1a, or a task, such as 1")
    }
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

pub async fn start(client: &Client, id: TaskId, proposal: Proposal) -> Result<Arc<Task>> {
    Ok(client.order(id, Order::Approve(Box::new(proposal.plan)), proposal.environment).await?)
}

/// The task as it is now.
pub async fn fetch(client: &Client, id: TaskId) -> Result<Arc<Task>> {
    Ok(client.status(Some(id)).await?.tasks.pop().ok_or_else(|| Task::unknown(id))?)
}

/// Where there has never been a task, it refuses without starting or making anything.
pub async fn connect_for(project: &Project, id: TaskId) -> Result<(Client, Updates)> {
    if !project.home.folder().exists() {
        bail!(Task::unknown(id));
    }
    client::connect(project).await
}

pub async fn give(project: &Project, id: TaskId, order: Order) -> Result<Arc<Task>> {
    loop {
        let (client, _) = connect_for(project, id).await?;
        match client.order(id, order.clone(), project.environment()).await {
            // The next supervisor carries on, and killing twice does no harm.
            Err(gone)
                if gone == Client::gone() && matches!(order, Order::Kill(..) | Order::Close(_)) => {
            }
            outcome => return Ok(outcome?),
        }
    }
}

/// Fails if a worktree could not be saved, removed or brought back.
pub fn ensure_no_trouble(task: &Task, route: Option<crate::model::RouteId>) -> Result<()> {
    let concerned = task.routes().iter().filter(|each| route.is_none_or(|id| id == each.id));
    let troubles: Vec<_> = concerned.filter_map(|route| route.trouble.as_deref()).collect();
    if !troubles.is_empty() {
        bail!(
            Problem::new(troubles.join("\n")).hint("no file was removed; mend that and try again")
        );
    }
    Ok(())
}
