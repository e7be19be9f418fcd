//! `photofinish status --follow`: the status as a line of JSON, and again whenever it changes.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};

use crate::cli::output::print_json;
use crate::client::{self, Client};
use crate::config::Project;
use crate::model::{TaskId, TaskState};
use crate::protocol::{Interest, Notice, document};

#[derive(Deserialize)]
struct Listed {
    id: String,
    state: TaskState,
}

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
    let (changed, mut listeners) = (Arc::new(Notify::new()), JoinSet::new());
    // A connection is told of one task, so each that can change has its own, and `None` the list.
    let mut watched = BTreeMap::<Option<TaskId>, AbortHandle>::new();
    loop {
        let document = read(client, only).await?;
        let tasks = Vec::<Listed>::deserialize(&document["tasks"])?;
        if document != *printed {
            print_json(&document)?;
            *printed = document;
        }
        let open = tasks.iter().filter(|task| !task.state.is_over()).map(|it| it.id.parse().ok());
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

/// The very document that `status --json` prints: a `Status` of all tasks has their specs cut short.
async fn read(client: &Client, only: Option<TaskId>) -> Result<Value> {
    if only.is_some() {
        return Ok(document::whole(&client.status(only).await?));
    }
    let mut text = Vec::new();
    client.document(|part| text.write_all(part.as_bytes())).await?;
    Ok(serde_json::from_slice(&text)?)
}
