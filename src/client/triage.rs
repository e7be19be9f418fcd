//! Hands tasks to the writer.

use super::Client;
use crate::config::Project;
use crate::model::{Brief, Order, Problem, TaskId};

impl Client {
    /// With no brief there is no writer, and nothing happens.
    pub async fn triage_all(
        &self,
        project: &Project,
        brief: Option<Box<Brief>>,
        tasks: &[TaskId],
    ) -> Result<(), Problem> {
        let Some(brief) = brief.filter(|_| !tasks.is_empty()) else { return Ok(()) };
        let environment = project.environment();
        for &id in tasks {
            self.order(id, Order::Triage(brief.clone()), environment.clone()).await?;
        }
        Ok(())
    }
}
