//! `photofinish cross`

use anyhow::Result;
use serde_json::{Value, json};

use super::follow::Follower;
use super::orders::give;
use super::output::{note, print_json, say};
use crate::config::Project;
use crate::model::{Order, Run, Task, TaskId};

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    /// Print the matrix as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, Args { task, json }: Args) -> Result<()> {
    give(project, task, Order::CrossTest).await?;
    let is_done =
        |task: &Task| task.run().is_none_or(|run| run.trials.iter().all(|t| t.results.is_some()));
    let task = Follower::quiet(project, task).until(is_done).await?;
    let Some(run) = task.run() else { return Ok(()) };
    if json {
        return Ok(print_json(&document(run))?);
    }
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

fn document(run: &Run) -> Value {
    let tests = run.matrix().into_iter().map(|row| {
        let cells = run.tried().into_iter().zip(row.cells);
        let results: Value =
            cells.filter_map(|(on, cell)| Some((on.id.to_string(), json!(cell?)))).collect();
        json!({"name": row.test, "author": row.author.to_string(), "results": results})
    });
    let errors = run.trials.iter().filter_map(|trial| {
        let why = trial.results.as_ref()?.as_ref().err()?;
        Some(json!({"author": trial.author.to_string(), "route": trial.subject.to_string(), "why": why}))
    });
    json!({"tests": Vec::from_iter(tests), "errors": Vec::from_iter(errors)})
}
