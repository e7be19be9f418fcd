//! The task that `add` and `run` are given: the person's own words, or text from outside.

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::output::{has_terminal, note, say};
use super::triage;
use crate::app::{self, Opening};
use crate::client::{self, Client};
use crate::config::{Choices, Project};
use crate::model::{Arrival, ErrorReport, Item, MAX_SPEC_BYTES, Problem, Spec, TaskId};
use crate::workers::sources::{Reference, Sources};
use crate::workers::text_file::read_argument;

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct SpecArgs {
    /// What should be done, or where that is written: a URL, #12, OWNER/REPO#12 or ENG-7
    text: Option<String>,
    /// Read the spec or an error report from a file, or from standard input with -
    #[arg(short, long)]
    pub file: Option<PathBuf>,
}

pub enum Given {
    Own(Box<Spec>),
    /// Several only if they are error reports.
    Outside(Vec<Item>),
}

impl SpecArgs {
    pub async fn read(self, project: &Project) -> Result<Given> {
        let path = match (self.text, self.file) {
            (Some(text), _) if Path::new(&text).is_file() => bail!(
                Problem::usage(format!("{text} is a file")).hint(format!("`-f {text}` reads it"))
            ),
            (Some(text), _) if text != "-" => return interpret(project, &text).await,
            (None, None) if stdin().is_terminal() => bail!(
                Problem::usage("no task was given")
                    .hint("give its text, `-f FILE`, a URL, or an issue in quotes: '#12'")
            ),
            (_, file) => file.unwrap_or_else(|| "-".into()),
        };
        let name = if path == Path::new("-") { Path::new("standard input") } else { &path };
        let given = interpret(project, &read_argument(&path, MAX_SPEC_BYTES)?).await;
        given.with_context(|| name.display().to_string())
    }
}

async fn interpret(project: &Project, text: &str) -> Result<Given> {
    let sources = Sources { repo: &project.repo, env: &project.env, say: |line| note(line) };
    if let Some(reference) = Reference::parse(text)? {
        return Ok(Given::Outside(vec![sources.fetch(&reference).await?]));
    }
    let Some(reports) = ErrorReport::read_all(text).transpose()? else {
        return Ok(Given::Own(Spec::new(text)?.into()));
    };
    let items = reports.iter().map(|report| sources.without_tokens(Ok(report.item()?)));
    Ok(Given::Outside(items.collect::<Result<_, _>>()?))
}

/// Hands an item to the supervisor, and says so if that made no plain new task.
pub async fn receive(client: &Client, item: Item, again: bool) -> Result<(TaskId, Arrival)> {
    let (task, arrival) = client.receive(item, again).await?;
    let (id, state) = (task.id, task.state());
    let repeats = task.source.as_ref().map_or(0, |source| source.repeats);
    match arrival {
        Arrival::New => {}
        Arrival::Known => {
            note(format!("it is task {id} already ({state}); `add --again` makes another"))
        }
        Arrival::Repeat => note(format!("repeat {repeats} of the error in task {id} ({state})")),
        Arrival::Relapse(old) => note(format!("the error is back after task {old} landed")),
    }
    Ok((id, arrival))
}

/// What `run` does with text that the person has not seen: it starts nothing.
pub async fn show_for_approval(
    project: Project,
    items: Vec<Item>,
    choices: Choices,
    detach: bool,
) -> Result<ExitCode> {
    let Ok([item]) = <[Item; 1]>::try_from(items) else {
        bail!(Problem::usage("`run` takes one error report").hint("`photofinish add` takes many"));
    };
    let (client, _) = client::connect(&project).await?;
    let (id, arrival) = receive(&client, item, false).await?;
    triage::begin(&project, &client, arrival.is_new().then_some(id).as_slice()).await?;
    drop(client);
    if detach || !has_terminal() {
        say(id)?;
        bail!(Problem::new("nothing was started: text from outside has to be seen first").hint(
            format!("`photofinish open {id}` shows it, and `photofinish approve {id}` starts it")
        ));
    }
    app::run(project, Opening::Approval(id, choices)).await?;
    Ok(ExitCode::SUCCESS)
}
