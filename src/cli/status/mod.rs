//! `photofinish status`

mod stream;
mod text;

use anyhow::Result;

pub use self::text::{describe, steps};
use super::orders::connect_for;
use super::output::{print_json, print_json_part, say};
use crate::client;
use crate::config::Project;
use crate::model::{TaskId, TaskState};
use crate::protocol::document;

#[derive(clap::Args)]
pub struct Args {
    /// Only this task, such as 1
    task: Option<TaskId>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Print that document again, as a line, whenever it changes; for one task, until it is over
    #[arg(long)]
    follow: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let (client, _) = match args.task {
        Some(id) => connect_for(project, id).await?,
        None => client::connect(project).await?,
    };
    if args.follow {
        return stream::follow(project, client, args.task).await;
    }
    if args.json && args.task.is_none() {
        client.document(print_json_part).await?;
        return Ok(say("")?);
    }
    let status = client.status(args.task).await?;
    if args.json {
        return Ok(print_json(&document::whole(&status))?);
    }
    if let Some(trouble) = &status.trouble {
        say(format!("{trouble}\n{}\n", trouble.hint.as_deref().unwrap_or_default()))?;
    }
    if status.tasks.is_empty() {
        say("no tasks yet; start one with `photofinish run \"what should change\"`")?;
    }
    for task in &status.tasks {
        if args.task.is_none() && task.state().is_over() {
            text::headline(task)?;
        } else {
            describe(&status, task)?;
        }
        if args.task.is_some() && task.state() == TaskState::Inbox {
            say(format!("\n{}", task.spec.text))?;
        }
    }
    Ok(())
}
