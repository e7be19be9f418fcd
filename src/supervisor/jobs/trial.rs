//! Runs one route's new tests on another route's code.

use anyhow::{Context as _, Result, bail};

use super::context::Context;
use super::measure::run_gates;
use super::proving::Proving;
use crate::model::{Crossed, Event, GateRun, OnBase, Outcome, Route, RouteId};
use crate::workers::gates::{Record, cross, is_linter};

pub async fn cross_test(context: &Context, author: RouteId, subject: RouteId) -> Result<()> {
    let task = context.task()?;
    let ((run, tested), (_, writer)) = (task.route(subject)?, task.route(author)?);
    let proving = Proving::lease(context, run, Some(tested)).await?;
    let snapshots = writer.snapshot.clone().zip(tested.snapshot.clone());
    let ((tests, code), of) = (snapshots.context("it has no snapshot")?, run.clone());
    let commit = proving.git(move |repo, _| cross(repo, &of, &tests, &code)).await?;
    let measures = run_gates(&proving, &commit, drop).await?;
    if let Some(setup) = measures.failed_setup {
        bail!("setup failed ({}): {}", setup.exit, setup.last_line());
    }

    let gates =
        |route: &Route| route.evidence.iter().flat_map(|e| e.measures.gates.clone()).collect();
    let (authors, subjects): (Vec<_>, Vec<_>) = (gates(writer), gates(tested));
    let runs = run.plan.gates.iter().zip(measures.gates).zip(authors).zip(subjects);
    // A test says nothing of another route through a gate that its own author does not pass.
    let runs = runs.filter(|(((gate, _), own), _)| {
        own.passed() && (own.tests.is_some() || !is_linter(&gate.name))
    });
    let mut runs: Vec<_> = runs.map(|(((_, mixed), own), theirs)| [mixed, own, theirs]).collect();
    if runs.iter().any(|[_, own, _]| own.tests.is_some()) {
        runs.retain(|[_, own, _]| own.tests.is_some());
    }
    let new_tests = writer.new_tests().into_iter().flat_map(|tests| &tests.shown);
    let names: Vec<_> = new_tests.map(|test| test.name.clone()).collect();
    let results = context.blocking(move || {
        let load = |outcome: &Outcome| -> Result<_> {
            Ok(GateRun {
                passed: outcome.passed(),
                report: Record::of(outcome)?.report,
                ..GateRun::default()
            })
        };
        let runs =
            runs.iter().map(|[mixed, own, theirs]| Ok([load(mixed)?, load(own)?, load(theirs)?]));
        let runs = runs.collect::<Result<Vec<_>>>()?;
        let result = |name: &String| {
            let results = runs.iter().map(|[mixed, own, theirs]| mixed.on_base(name, theirs, own));
            Crossed::from(results.min().unwrap_or(OnBase::Unknown))
        };
        Ok(names.iter().map(result).collect())
    });
    context.report(Event::Crossed(results.await?));
    Ok(())
}
