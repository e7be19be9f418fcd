//! Takes the measures of a snapshot or of the base: setup, every gate, then the shots.

use std::time::Duration;

use anyhow::{Context as _, Result};

use super::context::Context;
use super::proving::Proving;
use super::shots;
use crate::model::{Cause, CommitId, Event, MeasureStep, Measurement, Phase, RouteId};

/// A person who edits saves often, and each save cancels the checks of the last.
const EDITING_PAUSE: Duration = Duration::from_millis(500);

pub async fn base(context: &Context) -> Result<()> {
    let task = context.task()?;
    let run = task.run().context("the task has no run")?;
    context.report(Event::Measured(Measurement::Begun));
    measure(&Proving::lease(context, run, None).await?, &run.plan.origin.base).await
}

pub async fn route(context: &Context, id: RouteId) -> Result<()> {
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    context.report(Event::Measured(Measurement::Begun));
    if run.plan.gates.is_empty() && run.plan.shots.is_none() {
        context.report(Event::Measured(Measurement::Complete));
        return Ok(());
    }
    if matches!(route.phase, Phase::Checking(Cause::Person, _)) {
        tokio::time::sleep(EDITING_PAUSE).await;
    }
    let snapshot = route.snapshot.clone().context("it has no snapshot")?;
    let proving = Proving::lease(context, run, Some(route)).await?;
    let commit = proving.git(move |repo, _| repo.squashed(&snapshot.tree, &snapshot.fork)).await?;
    measure(&proving, &commit).await
}

async fn measure(proving: &Proving<'_>, commit: &CommitId) -> Result<()> {
    let report = |measurement| proving.context.report(Event::Measured(measurement));
    let plan = &proving.run.plan;
    report(Measurement::Step(MeasureStep::Setup));
    if let Some(failed) = proving.check_out(commit).await? {
        report(Measurement::SetupFailed(failed));
    } else {
        for (index, gate) in plan.gates.iter().enumerate() {
            report(Measurement::Step(MeasureStep::Gate(index)));
            report(Measurement::Gate(proving.gate(index, gate, commit).await?));
        }
        if let Some(settings) = &plan.shots {
            report(Measurement::Step(MeasureStep::Shots));
            if let Err(fault) =
                shots::take(proving, settings, |shot| report(Measurement::Shot(shot))).await
            {
                report(Measurement::CameraFault(fault));
            }
        }
    }
    report(Measurement::Complete);
    Ok(())
}
