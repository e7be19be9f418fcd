//! Carries out the dashboard's calls, keeping all that blocks off the thread that draws.

use std::path::Path;
use std::sync::Arc;

use tokio::runtime::Handle;

use super::visits::browse;
use crate::app::compare::{Fetch, Fetched, PlateFiles, Plates};
use crate::app::{Answer, Call};
use crate::client::{Client, PullRequest};
use crate::config::{Project, keep_theme};
use crate::model::{Brief, Order, Pick, Problem, Spec, TaskId, plain};
use crate::report;
use crate::workers::process::Environment;

/// A log's longer lines are broken, so that each fits a small window when it is wrapped.
const MAX_LINE_CHARS: usize = 1000;

#[derive(Clone)]
pub struct Caller {
    pub client: Client,
    /// `None` in a replay, which can therefore start and change nothing.
    pub project: Option<Arc<Project>>,
}

impl Caller {
    pub async fn perform(self, call: Call) -> Answer {
        self.attempt(call).await.unwrap_or_else(Answer::Failed)
    }

    /// An error that a screen shows in its own way is part of the answer.
    async fn attempt(self, call: Call) -> Result<Answer, Problem> {
        let client = self.client;
        let project = self.project.ok_or_else(|| Problem::new("this is a replay"));
        Ok(match call {
            Call::Log(path) => {
                let lines = with_file(&client, &path, |bytes| Ok(log_lines(bytes))).await;
                Answer::Log(path, lines)
            }
            Call::Ledger(task, skip) => {
                Answer::Ledger(task, skip, client.ledger(task, skip).await?)
            }
            Call::Search { route, needle, from, older } => {
                Answer::Found(route, client.search(route, needle, from, older).await?)
            }
            Call::Selection(route, from, to) => {
                Answer::Selected(client.selection(route, from, to).await?)
            }
            Call::Picture(framing) => {
                let asked = framing.clone();
                let picture =
                    with_file(&client, &framing.file, move |png| asked.develop(png)).await;
                Answer::Picture(framing, picture)
            }
            Call::Fetch(wanted) => Answer::Fetched(fetch(&client, wanted).await),
            Call::Colour(excerpt) => {
                let asked = excerpt.clone();
                let colours = aside(move || Ok(asked.colour())).await;
                Answer::Coloured(excerpt, colours.unwrap_or_default())
            }
            Call::Stats => Answer::Stats(client.stats().await),
            Call::Add(spec) => Answer::Added(add(&client, project?, spec).await),
            Call::Triage(task) => triage(&client, project?, task).await.map(|()| Answer::Done)?,
            Call::Order(task, order, environment) => {
                let result = give(&client, project?, task, &order, environment).await;
                Answer::Ordered(task, order, result)
            }
            Call::Propose(task, choices, trusted) => {
                let (project, of, asked) = (project?, Arc::clone(&task), choices.clone());
                let proposal = async {
                    if let Some(digest) = trusted {
                        client.trust(digest).await?;
                    }
                    aside(move || project.propose_for(&of, &asked).map(Box::new)).await
                };
                Answer::Proposed(task, choices, proposal.await)
            }
            Call::PullRequest(pick) => {
                let (project, task, runtime) = (project?, pick.route.task, Handle::current());
                let opened = move || runtime.block_on(pull_request(&client, &project, pick));
                Answer::PullRequest(task, aside(opened).await)
            }
            Call::Browse(address) => {
                Answer::Browsed(browse(address.as_ref(), &project?.env).await?)
            }
            Call::Report(task) => {
                let project = project?;
                let file = project.home.report(task);
                report::write(&client, project.name(), task, file.clone()).await?;
                Answer::Browsed(browse(file.as_ref(), &project.env).await?)
            }
            Call::Findings => {
                Answer::Findings(aside(move || project?.findings().map(Box::new)).await)
            }
            Call::KeepTheme(choice) => aside(move || keep_theme(&project?.user_file, &choice))
                .await
                .map(|()| Answer::Done)?,
        })
    }
}

async fn add(client: &Client, project: Arc<Project>, spec: Spec) -> Result<TaskId, Problem> {
    let task = client.add(spec).await?;
    if task.spec.wants_triage() {
        // Settings that cannot be used are shown on the approval screen, which comes next.
        let _ = triage(client, project, task.id).await;
    }
    Ok(task.id)
}

async fn give(
    client: &Client,
    project: Arc<Project>,
    task: TaskId,
    order: &Order,
    environment: Option<Environment>,
) -> Result<(), Problem> {
    let environment = match environment {
        Some(environment) => environment,
        None => aside(move || Ok(project.environment())).await?,
    };
    let task = client.order(task, order.clone(), environment).await?;
    // The answer may come before the update that tells of a save that failed.
    let Order::Kill(killed, _) = order else { return Ok(()) };
    let kept = |what| Problem::new(what).hint("it is stopped, and no file was removed");
    task.route(*killed)?.1.trouble.clone().map(kept).map_or(Ok(()), Err)
}

/// It waits for git between its awaits.
async fn pull_request(client: &Client, project: &Project, pick: Pick) -> anyhow::Result<String> {
    let pull_request = PullRequest::prepare(project, pick, |_| {}).await?;
    if let Some(pick) = pull_request.landing() {
        client.order(pick.route.task, Order::Pick(pick), project.environment()).await?;
    }
    Ok(pull_request.open().await?)
}

async fn triage(client: &Client, project: Arc<Project>, task: TaskId) -> Result<(), Problem> {
    let (brief, environment) = aside(move || Ok((project.brief()?, project.environment()))).await?;
    let brief = brief.ok_or_else(|| Brief::missing(task))?;
    client.triage(&[task], &brief, &environment).await
}

async fn fetch(client: &Client, wanted: Fetch) -> Fetched {
    match wanted {
        Fetch::Survey(key) => {
            let survey = client.survey(key.0).await;
            Fetched::Survey(key, survey)
        }
        Fetch::Pair(pair) => {
            let diff = client.between(pair.against.as_ref().map(|side| side.0), pair.route.0).await;
            Fetched::Pair(pair, diff)
        }
        Fetch::Plates(files) => Fetched::Plates(files.clone(), plates(client, files).await),
        Fetch::Lineup(lineup) => {
            Fetched::Lineup(lineup.clone(), aside(move || lineup.develop()).await)
        }
    }
}

async fn plates(client: &Client, files: PlateFiles) -> Result<Arc<Plates>, Problem> {
    let mut pngs = Vec::new();
    for file in files {
        pngs.push(match file {
            Some(file) => Some(client.file(file).await?),
            None => None,
        });
    }
    aside(move || Plates::decode(&pngs).map(Arc::new)).await
}

async fn with_file<T: Send + 'static>(
    client: &Client,
    path: &Path,
    work: impl FnOnce(&[u8]) -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Problem> {
    let bytes = client.file(path.into()).await?;
    aside(move || work(&bytes)).await
}

async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Problem> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from)??)
}

fn log_lines(bytes: &[u8]) -> Vec<String> {
    let mut lines = Vec::new();
    for mut line in plain(&String::from_utf8_lossy(bytes)).lines() {
        while let Some((end, _)) = line.char_indices().nth(MAX_LINE_CHARS) {
            lines.push(line[..end].to_owned());
            line = &line[end..];
        }
        lines.push(line.to_owned());
    }
    lines
}
