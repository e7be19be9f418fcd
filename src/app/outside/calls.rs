//! Carries out the dashboard's calls, keeping all that blocks off the thread that draws.

use std::sync::Arc;

use super::visits::browse;
use crate::app::compare::{Fetch, Fetched, PlateFiles, Plates};
use crate::app::{Answer, Call};
use crate::client::{Client, PullRequest};
use crate::config::{Project, keep_theme};
use crate::model::{Brief, Order, Pick, Problem, TaskId, plain};
use crate::report;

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
        let Self { client, project } = self;
        match call {
            Call::Log(path) => {
                let lines = match client.file(path.clone()).await {
                    Ok(bytes) => aside(move || Ok(log_lines(&bytes))).await,
                    Err(problem) => Err(problem),
                };
                Answer::Log(path, lines)
            }
            Call::Ledger(task, skip) => Answer::Ledger(task, skip, client.ledger(task, skip).await),
            Call::Search { route, needle, from, older } => {
                Answer::Found(route, client.search(route, needle, from, older).await)
            }
            Call::Selection(route, from, to) => {
                Answer::Selected(client.selection(route, from, to).await)
            }
            Call::Picture(framing) => {
                let asked = framing.clone();
                let picture = match client.file(framing.file.clone()).await {
                    Ok(png) => aside(move || asked.develop(&png)).await,
                    Err(problem) => Err(problem),
                };
                Answer::Picture(framing, picture)
            }
            Call::Fetch(wanted) => Answer::Fetched(fetch(&client, wanted).await),
            Call::Colour(excerpt) => {
                let asked = excerpt.clone();
                Answer::Coloured(
                    excerpt,
                    aside(move || Ok(asked.colour())).await.unwrap_or_default(),
                )
            }
            call => match project {
                Some(project) => Self::act(client, project, call).await,
                None => Answer::Refused(Problem::new("this is a replay")),
            },
        }
    }

    /// The calls that need the repository.
    async fn act(client: Client, project: Arc<Project>, call: Call) -> Answer {
        match call {
            Call::Log(_)
            | Call::Ledger(..)
            | Call::Search { .. }
            | Call::Selection(..)
            | Call::Picture(_)
            | Call::Fetch(_)
            | Call::Colour(_) => unreachable!("these need no repository"),
            Call::Add(spec) => {
                let added = client.add(spec).await;
                // Settings that cannot be used are shown on the approval screen, which comes next.
                if let Some(task) = added.as_ref().ok().filter(|task| task.spec.wants_triage()) {
                    let _ = triage(&client, project, task.id).await;
                }
                Answer::Added(added.map(|task| task.id))
            }
            Call::Triage(task) => Answer::Triaged(triage(&client, project, task).await),
            Call::Order(task, order, environment) => {
                let result = async {
                    let environment = match environment {
                        Some(environment) => environment,
                        None => aside(move || Ok(project.environment())).await?,
                    };
                    let task = client.order(task, order.clone(), environment).await?;
                    // The answer may come before the update that tells of a save that failed.
                    let killed = order.route().filter(|_| matches!(order, Order::Kill(..)));
                    let trouble = killed.and_then(|id| task.route(id).ok()?.1.trouble.clone());
                    let kept =
                        |what| Problem::new(what).hint("it is stopped, and no file was removed");
                    trouble.map(kept).map_or(Ok(()), Err)
                };
                let result = result.await;
                Answer::Ordered(task, order, result)
            }
            Call::Propose(task, choices, trusted) => {
                let (of, asked) = (Arc::clone(&task), choices.clone());
                let proposal = async {
                    if let Some(digest) = trusted {
                        client.trust(digest).await?;
                    }
                    aside(move || project.propose_for(&of, &asked).map(Box::new)).await
                };
                Answer::Proposed(task, choices, proposal.await)
            }
            Call::PullRequest(pick) => {
                let (task, runtime) = (pick.route.task, tokio::runtime::Handle::current());
                let opened = move || runtime.block_on(pull_request(&client, &project, pick));
                Answer::PullRequest(task, aside(opened).await)
            }
            Call::Browse(address) => Answer::Browsed(browse(address.as_ref(), &project.env).await),
            Call::Report(task) => {
                let file = project.home.report(task);
                Answer::Browsed(
                    match report::write(&client, project.name(), task, file.clone()).await {
                        Ok(()) => browse(file.as_ref(), &project.env).await,
                        Err(error) => Err(error.into()),
                    },
                )
            }
            Call::Stats => Answer::Stats(client.stats().await),
            Call::Findings => {
                Answer::Findings(aside(move || project.findings().map(Box::new)).await)
            }
            Call::KeepTheme(choice) => {
                Answer::Kept(aside(move || keep_theme(&project.user_file, &choice)).await)
            }
        }
    }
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
    client.order(task, Order::Triage(brief), environment).await.map(drop)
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
