//! `photofinish edit`

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::orders::{connect_for, give};
use super::output::{has_terminal, say};
use crate::app::{Edited, edit_spec};
use crate::config::Project;
use crate::model::{MAX_SPEC_BYTES, Order, Problem, Spec, TaskId, TaskState};
use crate::workers::text_file::read_argument;

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    /// Take the new spec from a file, or from standard input with -, instead of $EDITOR
    #[arg(short, long)]
    file: Option<PathBuf>,
}

pub async fn run(project: &Project, Args { task: id, file }: Args) -> Result<()> {
    let (client, _) = connect_for(project, id).await?;
    let before = client.task(id).await?;
    if let Some(part) = before.part {
        bail!(
            Problem::new(format!("task {id} is a part of the plan in task {}", part.plan))
                .hint(format!("tell its agent with `photofinish send {id}a`, or edit the plan"))
        );
    }
    let edited = match file {
        Some(file) => Edited::from(Spec::new(&read_argument(&file, MAX_SPEC_BYTES)?)?),
        None if has_terminal() => edit_spec(project, &before).await?,
        None => bail!(
            Problem::usage("an editor needs a terminal").hint("give the new spec with --file")
        ),
    };
    if edited.spec.text == before.spec.text {
        return Ok(say(format!("task {id} is unchanged"))?);
    }
    let state = client.task(id).await?.state();
    if state == TaskState::Inbox {
        let order = Order::Edit(before.spec.digest(), Box::new(edited.spec.clone()));
        give(project, id, order).await.map_err(|error| edited.kept(error.into()))?;
        return Ok(say(format!("task {id} has a new spec, and waits for approval"))?);
    }
    // Routes belong to the text that was approved, so the new text starts over as a new task.
    let added = client.reissue(id, edited.spec.clone()).await;
    let new = added.map_err(|problem| edited.kept(problem))?.id;
    if matches!(state, TaskState::Running | TaskState::Deciding) {
        let reason = format!("its spec was edited, which cancels the approval; see task {new}");
        give(project, id, Order::Close(Some(reason))).await?;
        say(format!("task {id} is closed, with its work saved"))?;
    }
    Ok(say(format!("task {new} has the new spec, and waits for approval"))?)
}
