//! `photofinish import`

use anyhow::Result;
use serde_json::json;

use super::output::{note, print_json, say};
use super::triage;
use crate::client::{Import, connect, import};
use crate::config::Project;
use crate::model::count;
use crate::workers::sources::Tracker;

#[derive(clap::Args)]
pub struct Args {
    /// Take the open issues that have this label
    #[arg(long)]
    label: String,
    /// Where the issues are
    #[arg(long, value_enum, default_value_t)]
    from: Tracker,
    /// Do not ask the writer to classify and draft
    #[arg(long)]
    no_triage: bool,
    /// Print the tasks, new and known, and the skipped issues as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let Import { tasks, skipped, failure } =
        import(project, args.from, &args.label, |line| note(line)).await;
    let (new, known): (Vec<_>, Vec<_>) = tasks.iter().partition(|(_, it)| it.is_new());
    if args.json {
        let tasks = tasks.iter().map(|(task, arrival)| {
            let (id, title) = (task.id.to_string(), &task.spec.title);
            json!({"id": id, "title": title, "new": arrival.is_new(), "source": task.source})
        });
        let skipped = Vec::from_iter(skipped.iter().map(|problem| &problem.what));
        let complete = failure.is_none();
        print_json(
            &json!({"tasks": Vec::from_iter(tasks), "skipped": skipped, "complete": complete}),
        )?;
    } else {
        for (task, _) in &new {
            let name = task.source.as_ref().map_or("", |source| &source.name);
            say(format!("{:<3} {name}  {}", task.id, task.spec.title))?;
        }
    }
    if !args.no_triage && !new.is_empty() {
        let ids = Vec::from_iter(new.iter().map(|(task, _)| task.id));
        triage::begin(project, &connect(project).await?.0, &ids).await?;
    }
    for problem in &skipped {
        note(format!("skipped {problem}"));
    }
    let (added, known) = (count(new.len(), "task"), known.len());
    match (failure, tasks.is_empty() && skipped.is_empty()) {
        (None, true) => note(format!("no open issue is labelled {}", args.label)),
        (None, false) => note(format!("{added} added, {known} known, {} skipped", skipped.len())),
        (Some(failure), true) => return Err(failure.into()),
        (Some(failure), false) => {
            note(format!("{added} added so far; the same command adds the rest"));
            return Err(failure.into());
        }
    }
    Ok(())
}
