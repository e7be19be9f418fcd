//! `photofinish triage`, and the triage that other commands begin.

use anyhow::{Result, bail};

use super::follow::Follower;
use super::orders::connect_for;
use super::output::{note, print_json, say};
use super::status;
use crate::client::Client;
use crate::config::Project;
use crate::model::{Brief, Problem, TaskId, Triage, count};
use crate::protocol::document;

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    /// Print the task's status as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, Args { task: id, json }: Args) -> Result<()> {
    let (client, _) = connect_for(project, id).await?;
    if !client.task(id).await?.is_in_triage() {
        let brief = project.brief()?.ok_or_else(|| Brief::missing(id))?;
        client.triage(&[id], &brief, &project.environment()).await?;
    }
    let task = Follower::quiet(project, id).until(|task| !task.is_in_triage()).await?;
    if let Some(Triage::Failed(why)) = &task.triage {
        bail!(
            Problem::new(format!("triage failed: {why}"))
                .hint("the task is in the inbox, as it was")
        );
    }
    let (client, _) = connect_for(project, id).await?;
    let status = client.status(Some(id)).await?;
    if json {
        return Ok(print_json(&document::whole(&status))?);
    }
    status::describe(&status, &task)?;
    Ok(say(format!("\n{}", task.spec.text))?)
}

/// Has the writer look at tasks that were just added, if there is a writer. They are in the inbox
/// whatever happens here, so settings that cannot be used are only remarked on.
pub async fn begin(project: &Project, client: &Client, tasks: &[TaskId]) -> Result<()> {
    if tasks.is_empty() {
        return Ok(());
    }
    let brief = match project.brief() {
        Ok(Some(brief)) => brief,
        Ok(None) => return Ok(()),
        Err(error) => {
            note(format!("no triage: {}", Problem::from(error).what));
            return Ok(());
        }
    };
    if tasks.len() > 1 {
        note(format!("{} triages {}", brief.writer.agent, count(tasks.len(), "task")));
    }
    Ok(client.triage(tasks, &brief, &project.environment()).await?)
}
