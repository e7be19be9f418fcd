//! Reaches the supervisor about one task, and gives it orders.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::client::{self, Client, Updates};
use crate::config::{Project, Proposal};
use crate::model::{Order, Problem, RouteId, Task, TaskId};

pub async fn start(client: &Client, id: TaskId, proposal: Proposal) -> Result<Arc<Task>> {
    Ok(client.order(id, Order::Approve(Box::new(proposal.plan)), proposal.environment).await?)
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
pub fn ensure_no_trouble(task: &Task, route: Option<RouteId>) -> Result<()> {
    let concerned = task.routes().iter().filter(|each| route.is_none_or(|id| id == each.id));
    let troubles: Vec<_> = concerned.filter_map(|route| route.trouble.as_deref()).collect();
    if !troubles.is_empty() {
        bail!(
            Problem::new(troubles.join("\n")).hint("no file was removed; mend that and try again")
        );
    }
    Ok(())
}
