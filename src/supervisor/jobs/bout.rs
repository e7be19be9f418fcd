//! Asks the critic which of two routes is better, without saying whose they are.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use crate::model::{Answer, Event, Exit, Route, RouteId, Shot, Task};
use crate::workers::agents::launch;
use crate::workers::git::Repo;
use crate::workers::process::channel::Wiring;
use crate::workers::prompts;

pub async fn compare(context: &Context, pair: [RouteId; 2]) -> Result<()> {
    let task = context.task()?;
    let (run, _) = task.route(pair[0])?;
    let critic = run.referee().context("there is no critic")?;
    let slot = context.lease(&context.hub.pool.reading, usize::MAX).await;
    let checkout = context.hub.home.proving(&format!("review-{slot}"));
    // Not among a route's records, whose paths would name it.
    let records = context.hub.home.proving(&format!("review-{slot}.pair"));
    let prompt_file = records.join("prompt.md");

    let (repo, of, path, file) =
        (context.repo(run), task.clone(), checkout.clone(), prompt_file.clone());
    let prepare = move || Ok(fs::write(file, prepare(&repo, &of, pair, &path, &records)?.0)?);
    context.blocking(prepare).await?;

    let env = context.hub.environment(task.id).for_agent(&critic.agent)?;
    let env = context.child_env(env, None, &checkout, context.free_port()?);
    let child =
        context.capture(launch(&critic.agent, &prompt_file, &checkout, env), Wiring::Split)?;
    let output = child.finish(critic.timeout).await?;
    ensure!(output.exit == Exit::Code(0), "the critic failed ({})", output.exit);
    context
        .report(Event::Compared(Answer::parse(output.streams.first().map_or("", String::as_str))));
    Ok(())
}

/// Checks the base out, and returns the prompt and the pictures, copied under neutral names.
fn prepare(
    repo: &Repo,
    task: &Task,
    pair: [RouteId; 2],
    checkout: &Path,
    records: &Path,
) -> Result<(String, Vec<Shot>)> {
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
        Ok((repo.readable_patch(&snapshot.fork, &snapshot.commit)?, shots))
    };
    let (a, b) = (candidate(task.route(pair[0])?.1, 'A')?, candidate(task.route(pair[1])?.1, 'B')?);
    let prompt = prompts::comparison(task, [(&a.0, &a.1), (&b.0, &b.1)])?;
    Ok((prompt, [a.1, b.1].concat()))
}
