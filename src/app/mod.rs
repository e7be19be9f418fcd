//! The dashboard.

use crate::{config::Project, model::TaskId};

/// What the dashboard shows first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    /// The list of tasks.
    List,
    /// One task: its approval screen while it is in the inbox, else its routes.
    Task(TaskId),
}

/// Shows the dashboard until the person detaches.
pub async fn run(_project: Project, _opening: Opening) -> anyhow::Result<()> {
    anyhow::bail!("this build has no dashboard; use `photofinish status`")
}
