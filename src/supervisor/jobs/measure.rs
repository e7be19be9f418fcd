//! Takes the measures of a snapshot: setup, every gate, the shots, and then the audit of its tests.

use std::time::Duration;

use anyhow::{Context as _, Result};

use super::audit::audit;
use super::context::Context;
use super::proving::Proving;
use super::shots;
use crate::model::{Cause, CommitId, Event, MeasureStep, Measurement, Measures, Phase, RouteId};

/// A person who edits saves often, and each save cancels the checks of the last.
const EDITING_PAUSE: Duration = Duration::from_millis(500);

pub async fn route(context: &Context, id: RouteId) -> Result<()> {
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    let report = |measurement| context.report(Event::Measured(measurement));
    report(Measurement::Begun);
    if matches!(route.phase, Phase::Checking(Cause::Person, _)) {
        tokio::time::sleep(EDITING_PAUSE).await;
    }
    let snapshot = route.snapshot.clone().context("it has no snapshot")?;
    let fork = snapshot.fork.clone();
    let proving = Proving::lease(context, run, Some(route)).await?;
    let commit = proving.git(move |repo, _| repo.squashed(&snapshot.tree, &snapshot.fork)).await?;
    let mut measures = Measures::default();
    if run.plan.has_measures() {
        measures = run_gates(&proving, &commit, report).await?;
        take_shots(&proving, &mut measures, report).await;
    }
    if measures.failed_setup.is_none() {
        report(Measurement::Step(MeasureStep::Audit));
        report(Measurement::Audit(audit(&proving, &fork, &commit, &measures.gates).await?));
    }
    report(Measurement::Complete);
    Ok(())
}

/// Checks `commit` out and runs every gate. Each fact is reported as it comes, and returned too.
pub async fn run_gates(
    proving: &Proving<'_>,
    commit: &CommitId,
    report: impl Fn(Measurement),
) -> Result<Measures> {
    let mut measures = Measures::default();
    let mut record = |measurement: Measurement| {
        measures.record(measurement.clone());
        report(measurement);
    };
    record(Measurement::Step(MeasureStep::Setup));
    if let Some(failed) = proving.check_out(commit).await? {
        record(Measurement::SetupFailed(failed));
    } else {
        for (index, gate) in proving.run.plan.gates.iter().enumerate() {
            record(Measurement::Step(MeasureStep::Gate(index)));
            record(Measurement::Gate(proving.gate(index, gate, commit).await?));
        }
    }
    Ok(measures)
}

/// Adds the shots of the checkout, as the gates left it, to their `measures`.
pub async fn take_shots(
    proving: &Proving<'_>,
    measures: &mut Measures,
    report: impl Fn(Measurement),
) {
    let Some(settings) =
        proving.run.plan.shots.as_ref().filter(|_| measures.failed_setup.is_none())
    else {
        return;
    };
    let mut record = |measurement: Measurement| {
        measures.record(measurement.clone());
        report(measurement);
    };
    record(Measurement::Step(MeasureStep::Shots));
    // The base's measures are stored apart from the task, too.
    let taken = |shot| record(Measurement::Shot(proving.context.mask().hide_shot(shot)));
    if let Err(fault) = shots::take(proving, settings, taken).await {
        record(Measurement::CameraFault(fault));
    }
}
