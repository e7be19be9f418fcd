//! `photofinish cross`

use anyhow::Result;

use super::follow::Follower;
use super::output::{note, say};
use super::shared::give;
use crate::config::Project;
use crate::model::{Order, Task, TaskId};

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
}

pub async fn run(project: &Project, Args { task }: Args) -> Result<()> {
    give(project, task, Order::CrossTest).await?;
    let is_done =
        |task: &Task| task.run().is_none_or(|run| run.trials.iter().all(|t| t.results.is_some()));
    let task = Follower::quiet(project, task).until(is_done).await?;
    let Some(run) = task.run() else { return Ok(()) };
    let ids = run.tried().into_iter().map(|route| format!("{:<16}", route.id));
    say(format!("{}test", String::from_iter(ids)))?;
    for row in run.matrix() {
        let cells =
            row.cells.iter().map(|cell| format!("{:<16}", cell.map_or("its own", |it| it.words())));
        say(format!("{}{}", String::from_iter(cells), row.test))?;
    }
    for trial in &run.trials {
        if let Some(Err(why)) = &trial.results {
            note(format!(
                "the tests of {} could not be run on {}: {why}",
                trial.author, trial.subject
            ));
        }
    }
    Ok(())
}
