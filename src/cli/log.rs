//! `photofinish log`

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::output::{print_json, say};
use crate::client;
use crate::config::Project;
use crate::model::{Actor, Entry, Grounds, Task, TaskId, code_span, one_line};

#[derive(clap::Args)]
pub struct Args {
    /// Only this task
    task: Option<TaskId>,
    /// Print it as Markdown, a section for each task
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
    /// Only what a person decided
    #[arg(long)]
    decisions: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let mut entries = match (project.home.ledger().exists(), args.task) {
        (true, task) => client::connect(project).await?.0.ledger(task, 0).await?,
        (false, Some(task)) => bail!(Task::unknown(task)),
        (false, None) => Vec::new(),
    };
    entries.retain(|entry| !args.decisions || entry.by == Actor::Person);
    if args.json {
        let entries = Vec::from_iter(entries.iter().map(document));
        print_json(&json!({"entries": entries}))?;
    } else if entries.is_empty() {
        say("the ledger is empty")?;
    } else if args.markdown {
        say(markdown(&entries))?;
    } else {
        let width = entries.iter().map(|entry| entry.who().chars().count()).max().unwrap_or(0);
        entries.iter().try_for_each(|entry| say(text(entry, width)))?;
    }
    Ok(())
}

fn text(entry: &Entry, width: usize) -> String {
    let (at, subject, who, kind) = (entry.at.utc(), entry.subject(), entry.who(), &entry.kind);
    let detail = one_line(&entry.detail, usize::MAX);
    let mut text =
        format!("{at}  {subject:<4} {who:<width$}  {kind:<9} {detail}").trim_end().to_owned();
    for (label, note) in entry.notes() {
        text += &format!("\n{:27}{label}: {}", "", one_line(&note, usize::MAX));
    }
    text
}

fn markdown(entries: &[Entry]) -> String {
    let span = |text: &str| code_span(text, usize::MAX);
    let mut tasks = BTreeMap::<_, Vec<_>>::new();
    for entry in entries {
        tasks.entry(entry.task).or_default().push(entry);
    }
    let mut lines = vec!["# Ledger".to_owned()];
    for (task, entries) in tasks {
        lines.push(task.map_or("\n## Settings\n".into(), |task| format!("\n## Task {task}\n")));
        for entry in entries {
            let route = entry.route.map_or_default(|route| format!(" {route}"));
            let (at, who, kind) = (entry.at.utc(), span(&entry.who()), &entry.kind);
            lines.push(
                format!("- {at} {who} **{kind}**{route} {}", span(&entry.detail)).trim_end().into(),
            );
            lines
                .extend(entry.notes().map(|(label, note)| format!("  - {label}: {}", span(&note))));
        }
    }
    lines.join("\n")
}

/// Scripts depend on these names.
fn document(entry: &Entry) -> Value {
    let evidence = |grounds: &Grounds| {
        let mut value = json!(grounds);
        value["route"] = grounds.route.to_string().into();
        value
    };
    json!({
        "at": entry.at.utc(),
        "task": entry.task.map(|task| task.to_string()),
        "route": entry.route.map(|route| route.to_string()),
        "by": entry.by,
        "name": entry.name,
        "kind": entry.kind,
        "detail": entry.detail,
        "why": entry.why,
        "evidence": Vec::from_iter(entry.grounds.iter().map(evidence)),
    })
}
