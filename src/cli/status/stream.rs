//! `photofinish status --follow`: the status as a line of JSON, and again whenever it changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};

use crate::cli::output::print_json;
use crate::client::{self, Client};
use crate::config::Project;
use crate::model::{Task, TaskId, TaskState};
use crate::protocol::{Interest, Notice, document};

/// Ends once `only` has landed or is closed. It outlasts a supervisor that is restarted.
pub async fn follow(project: &Project, mut client: Client, only: Option<TaskId>) -> Result<()> {
    let mut printed = Value::Null;
    loop {
        match stream(project, &client, only, &mut printed).await {
            Err(error) if error.downcast_ref() == Some(&Client::gone()) => {
                client = client::reconnect(project).await?.0;
            }
            ended => return ended,
        }
    }
}

async fn stream(
    project: &Project,
    client: &Client,
    only: Option<TaskId>,
    printed: &mut Value,
) -> Result<()> {
    let is_over = |task: &Task| matches!(task.state(), TaskState::Landed | TaskState::Closed);
    let (changed, mut listeners) = (Arc::new(Notify::new()), JoinSet::new());
    // A connection is told of one task, so each that can change has its own, and `None` the list.
    let mut watched = BTreeMap::<Option<TaskId>, AbortHandle>::new();
    loop {
        let status = client.status(only).await?;
        let document = document::whole(&status);
        if document != *printed {
            print_json(&document)?;
            *printed = document;
        }
        let open = status.tasks.iter().filter(|task| !is_over(task)).map(|task| Some(task.id));
        let wanted = Vec::from_iter(open.chain(only.is_none().then_some(None)));
        if wanted.is_empty() {
            return Ok(());
        }
        watched.extract_if(.., |task, _| !wanted.contains(task)).for_each(|(_, it)| it.abort());
        while listeners.try_join_next().is_some() {}
        for task in Vec::from_iter(wanted.into_iter().filter(|task| !watched.contains_key(task))) {
            let (watcher, mut updates) =
                client::connect_if_running(project).await?.ok_or_else(Client::gone)?;
            let changed = Arc::clone(&changed);
            let listener = listeners.spawn(async move {
                watcher.tell(Notice::Watch(Interest {
                    list: task.is_none(),
                    task,
                    ..Interest::default()
                }));
                while updates.recv().await.is_some() {
                    changed.notify_one();
                }
                changed.notify_one();
            });
            watched.insert(task, listener);
        }
        changed.notified().await;
    }
}
