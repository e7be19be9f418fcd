//! Follows a task to its rest, across restarts of the supervisor.

use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use regex::Regex;

use super::orders::connect_for;
use super::output::{note, say};
use crate::client::{Client, Update};
use crate::config::Project;
use crate::model::{Entry, RouteState, Task, TaskId, one_line, pattern};
use crate::protocol::{Interest, Notice};

const MAX_LINE_CHARS: usize = 200;
/// The ledger has whole ids, and a person needs only their start.
static COMMIT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b([0-9a-f]{7})(?:[0-9a-f]{33}|[0-9a-f]{57})\b"));

pub struct Follower<'a> {
    project: &'a Project,
    id: TaskId,
    /// How many ledger entries have been printed. `None` prints none.
    printed: Option<usize>,
}

impl<'a> Follower<'a> {
    pub fn quiet(project: &'a Project, id: TaskId) -> Self {
        Self { project, id, printed: None }
    }

    pub fn printing(project: &'a Project, id: TaskId) -> Self {
        Self { project, id, printed: Some(0) }
    }

    pub async fn until(&mut self, holds: impl Fn(&Task) -> bool) -> Result<Arc<Task>> {
        loop {
            match self.listen(&holds).await {
                Err(error) if error.downcast_ref() == Some(&Client::gone()) => {}
                outcome => return outcome,
            }
        }
    }

    async fn listen(&mut self, holds: impl Fn(&Task) -> bool) -> Result<Arc<Task>> {
        // Updates come over a connection of their own, so that they cannot hold up a call.
        let (client, _) = connect_for(self.project, self.id).await?;
        let (watcher, mut updates) = connect_for(self.project, self.id).await?;
        // A script may have edited a worktree an instant ago.
        client.refresh(self.id).await?;
        watcher.tell(Notice::Watch(Interest { task: Some(self.id), ..Interest::default() }));
        while let Some(update) = updates.recv().await {
            let Update::Task(task) = update else { continue };
            if let Some(printed) = &mut self.printed {
                // It can take minutes, in which there is nothing else to print.
                if let (0, Some(setup)) =
                    (*printed, task.run().and_then(|run| run.plan.setup.as_ref()))
                {
                    note(format!(
                        "each checkout is first set up with `{}`",
                        one_line(setup, MAX_LINE_CHARS)
                    ));
                }
                for entry in client.ledger(self.id, *printed).await? {
                    say(progress(&entry, &task))?;
                    *printed += 1;
                }
            }
            if holds(&task) {
                return Ok(task);
            }
        }
        Err(Client::gone().into())
    }
}

fn progress(entry: &Entry, task: &Task) -> String {
    let seconds = entry.at.since(task.run().map_or(task.added, |run| run.started)).as_secs();
    let subject = entry.route.map_or(task.id.to_string(), |route| route.to_string());
    let detail = one_line(&COMMIT.replace_all(&entry.detail, "$1"), MAX_LINE_CHARS);
    let line =
        format!("{:>3}:{:02} {subject:<4} {:<9} {detail}", seconds / 60, seconds % 60, entry.kind);
    line.trim_end().into()
}

/// 0 if a route is ready or has landed, else 1.
pub fn exit_code(task: &Task) -> ExitCode {
    if let Some(refusal) = task.run().and_then(|run| run.refusal.as_ref()) {
        note(format!("the landing was refused: {refusal}"));
    }
    task.run().iter().flat_map(|run| &run.disturbed).for_each(|change| {
        note(format!("while agents were at work, {change}"));
    });
    if let Some(error) = task.run().and_then(|run| run.sandbox_error()) {
        note(format!("the sandbox has stopped {}: {}", error.step, error.hint(task.id)));
    }
    let is_good = |state| matches!(state, RouteState::Ready | RouteState::Landed);
    if task.routes().iter().any(|route| is_good(route.state())) {
        return ExitCode::SUCCESS;
    }
    for route in task.routes() {
        note(format!("{} is {}: {}", route.id, route.state(), route.reason().unwrap_or_default()));
        route.last_output().iter().for_each(|line| note(format!("{} said: {line}", route.id)));
    }
    ExitCode::FAILURE
}
