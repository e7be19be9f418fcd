//! `photofinish repair`

use anyhow::Result;

use super::output::say;
use crate::config::Project;
use crate::model::count;
use crate::supervisor;
use crate::workers::process::lineage;

pub fn run(project: &Project) -> Result<()> {
    lineage::ensure_person(project.repo.common_dir())?;
    let Some(repair) = supervisor::repair(project)? else {
        return Ok(say("the ledger is sound; nothing was changed")?);
    };
    let (tasks, lines) = (count(repair.tasks, "task"), count(repair.entries, "line"));
    say(format!("the new ledger has {tasks}, and {lines} of the old one"))?;
    for task in repair.from_backups {
        say(format!("task {task} came from its backup"))?;
    }
    for (route, name) in repair.strays {
        say(format!("{route} has no task, but its work is saved: `git branch {route} {name}`"))?;
    }
    if let Some(kept) = repair.kept {
        say(format!("the damaged file is kept as {}", kept.display()))?;
    }
    Ok(())
}
