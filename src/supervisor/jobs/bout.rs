//! Asks the critic which of two routes is better, without saying whose they are.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};

use super::context::Context;
use super::hearing::Hearing;
use crate::model::{Answer, Event, Route, RouteId, Shot, Task, Usage};
use crate::workers::agents::critic::Question;
use crate::workers::git::Repo;
use crate::workers::guards::Mask;
use crate::workers::prompts;

pub async fn compare(context: &Context, pair: [RouteId; 2]) -> Result<()> {
    let task = context.task()?;
    let (run, _) = task.route(pair[0])?;
    let critic = run.referee().context("there is no critic")?;
    let checkout = context.lease_for_reading().await;
    // Not among a route's records, whose paths would name it.
    let records = checkout.with_extension("pair");
    let (repo, of, path, folder) =
        (context.repo(run), task.clone(), checkout.clone(), records.clone());
    let mask = context.mask();
    let question =
        context.blocking(move || prepare(&repo, &of, pair, &path, &folder, &mask)).await?;

    let hearing = Hearing { context, route: None, critic, checkout, records, question };
    let mut used = Usage::default();
    let answer = hearing.hold(|_, usage| used = used + usage.of_one_agent()).await?;
    context.report(Event::Compared(answer.and_then(|text| Answer::parse(&text)), used));
    Ok(())
}

/// Checks the base out, and copies the pictures under neutral names.
fn prepare(
    repo: &Repo,
    task: &Task,
    pair: [RouteId; 2],
    checkout: &Path,
    records: &Path,
    mask: &Mask,
) -> Result<Question> {
    let (run, _) = task.route(pair[0])?;
    repo.prove(checkout, &run.plan.origin.base)?;
    repo.clear_ignored(checkout)?;
    let _ = fs::remove_dir_all(records);
    fs::create_dir_all(records)?;
    let candidate = |route: &Route, letter: char| -> Result<_> {
        let snapshot = route.snapshot.as_ref().context("it has no snapshot")?;
        let shots = route.evidence.iter().flat_map(|evidence| &evidence.measures.shots);
        let copy = |(shot, number): (&Shot, usize)| {
            let file = records.join(format!("candidate-{letter}-{number}.png"));
            fs::copy(&shot.file, &file).map(|_| Shot { file, ..shot.clone() })
        };
        let shots = shots.zip(1..).map(copy).collect::<Result<Vec<_>, _>>()?;
        Ok((mask.hide(&repo.readable_patch(&snapshot.fork, &snapshot.commit)?), shots))
    };
    let (a, b) = (candidate(task.route(pair[0])?.1, 'A')?, candidate(task.route(pair[1])?.1, 'B')?);
    let prompt = prompts::comparison(task, [(&a.0, &a.1), (&b.0, &b.1)])?;
    let images = a.1.into_iter().chain(b.1).map(|shot| shot.file).collect();
    Ok(Question { prompt, images, schema: Answer::schema() })
}
