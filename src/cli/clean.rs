//! `photofinish clean`

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::output::{print_json, say};
use crate::client;
use crate::config::Project;
use crate::model::{Cleaning, Disk, Problem, Task, TaskId, count, file_size, one_line};

const MAX_TITLE_CHARS: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// Only these tasks. With none, every finished task and the checkouts that all share
    #[arg(value_name = "TASK")]
    tasks: Vec<TaskId>,
    /// Show what is used and what would be freed, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also delete their snapshots, vaults and ledger lines. They cannot be restored after this
    #[arg(long)]
    forget: bool,
    /// Print one JSON document, with sizes in bytes
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, Args { tasks, dry_run, forget, json }: Args) -> Result<()> {
    let disk = if project.home.folder().exists() {
        client::connect(project).await?.0.clean(Cleaning { tasks, dry_run, forget }).await?
    } else if let Some(&id) = tasks.first() {
        bail!(Task::unknown(id));
    } else {
        Disk { folder: project.home.folder().into(), ..Disk::default() }
    };
    if json {
        print_json(&document(&disk, dry_run))?
    } else {
        print(&disk, dry_run)?
    }
    let troubles = Vec::from_iter(disk.tasks.into_iter().flat_map(|task| task.troubles));
    if !troubles.is_empty() {
        bail!(
            Problem::new(troubles.join("\n")).hint("that worktree was kept; mend it and try again")
        );
    }
    Ok(())
}

fn print(disk: &Disk, dry_run: bool) -> Result<()> {
    let row = |name: &str, [a, b, c, d]: [&str; 4], rest: &str| {
        say(format!("{name:<14}{a:>10}{b:>10}{c:>10}{d:>10}  {rest}").trim_end())
    };
    row("task", ["worktrees", "records", "saved", if dry_run { "to free" } else { "freed" }], "")?;
    // After a few cleanings most tasks have nothing left.
    for task in disk.tasks.iter().filter(|task| task.total().used > 0 || task.forgotten) {
        let sizes = [task.worktrees.used, task.records.used, task.saved.used, task.total().freed];
        let name = format!("{:<3} {}", task.id, task.state);
        let title = one_line(&task.title, MAX_TITLE_CHARS);
        row(&name, sizes.map(size).each_ref().map(String::as_str), &title)?;
    }
    let (used, freed) = (size(disk.checkouts.used), size(disk.checkouts.freed));
    row("shared", [&used, "", "", &freed], "proving checkouts and spare worktrees")?;
    row("ledger", ["", "", &size(disk.ledger), "-"], "")?;

    let (total, folder) = (disk.total(), disk.folder.display());
    let freed = if total.freed == 0 { "nothing".into() } else { size(total.freed) };
    let verb = if dry_run { "would free" } else { "freed" };
    say(format!("\n{verb} {freed} of the {} in {folder}", size(total.used)))?;
    match disk.tasks.iter().filter(|task| task.forgotten).count() {
        0 => say("snapshots and the ledger stay; --forget deletes those of finished tasks")?,
        forgotten => {
            let verb = if dry_run { "would forget" } else { "forgot" };
            say(format!("{verb} {}, snapshots and all", count(forgotten, "task")))?;
        }
    }
    Ok(())
}

fn size(bytes: u64) -> String {
    if bytes == 0 { "-".into() } else { file_size(bytes) }
}

fn document(disk: &Disk, dry_run: bool) -> Value {
    let tasks = disk.tasks.iter().map(|task| {
        json!({
            "id": task.id.to_string(),
            "state": task.state,
            "title": task.title,
            "worktrees": task.worktrees,
            "records": task.records,
            "saved": task.saved,
            "forgotten": task.forgotten,
            "troubles": task.troubles,
        })
    });
    json!({
        "folder": disk.folder,
        "dry_run": dry_run,
        "tasks": Vec::from_iter(tasks),
        "checkouts": disk.checkouts,
        "ledger": disk.ledger,
        "total": disk.total(),
    })
}
