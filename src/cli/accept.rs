//! `photofinish accept`

use anyhow::Result;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::orders::{connect_for, give};
use super::output::{print_json, say};
use crate::config::Project;
use crate::model::{Order, Problem, RouteId, TestChange, count};

/// A longer line of the old version pushes its own partner to the right, and no other.
const MAX_COLUMN: usize = 72;

#[derive(clap::Args)]
pub struct Args {
    route: RouteId,
    /// Print what would be accepted, and accept nothing
    #[arg(long)]
    show: bool,
    /// With --show: print it as JSON
    #[arg(long, requires = "show")]
    json: bool,
}

pub async fn run(project: &Project, Args { route: id, show, json }: Args) -> Result<()> {
    let (client, _) = connect_for(project, id.task).await?;
    let task = client.task(id.task).await?;
    let (run, route) = task.route(id)?;
    let found = run.awaiting_acceptance(route).zip(route.snapshot.as_ref()).zip(route.audit());
    let ((doubts, snapshot), audit) = found.ok_or_else(|| {
        Problem::new(format!("{id} is {}, and has nothing to accept", route.state()))
    })?;
    let more = doubts.reasons.more() + doubts.changes.more();
    if json {
        return Ok(print_json(&json!({
            "objections": doubts.reasons.shown,
            "changes": doubts.changes.shown,
            "not_shown": more,
            "record": audit.record,
        }))?);
    }
    doubts.reasons.shown.iter().try_for_each(say)?;
    for change in &doubts.changes.shown {
        say(format!("\n{}\n{}", change.title(), side_by_side(change)))?;
    }
    say(match more {
        0 => format!("\nin full: {}", audit.record.display()),
        _ => format!("\n{} in {}", count(more, "more item"), audit.record.display()),
    })?;
    if !show {
        let task = give(project, id.task, Order::Accept(id, snapshot.tree.clone())).await?;
        say(format!("accepted; {id} is {}", task.route(id)?.1.state()))?;
    }
    Ok(())
}

fn side_by_side(change: &TestChange) -> String {
    let column = |heading: &str, text: &str| -> Vec<String> {
        let text = if text.is_empty() { "(none)" } else { text };
        [heading].into_iter().chain(text.lines()).map(|it| it.replace('\t', "    ")).collect()
    };
    let (old, new) = (column("old", &change.old), column("new", &change.new));
    let width = old.iter().map(|line| line.width()).max().unwrap_or(0).min(MAX_COLUMN);
    let row = |index: usize| {
        let [old, new] = [&old, &new].map(|side| side.get(index).map_or("", String::as_str));
        let gap = " ".repeat(width.saturating_sub(old.width()));
        format!("  {old}{gap} │ {new}").trim_end().to_owned()
    };
    Vec::from_iter((0..old.len().max(new.len())).map(row)).join("\n")
}
