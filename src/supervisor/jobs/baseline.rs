//! The measures of a commit that routes start from, taken once and shared between tasks.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::context::{Context, OUTER_TERMINAL};
use super::measure::{run_gates, take_shots};
use super::proving::Proving;
use crate::model::{
    CommitId, Event, Exit, Measurement, Measures, Outcome, Run, Shots, TaskId, Timestamp,
};
use crate::supervisor::hub::journal;
use crate::workers::gates::Record;

/// They differ from one command to the next, and say nothing of what a gate will do.
const SHELLS_OWN: [&str; 4] = ["_", "PWD", "OLDPWD", "SHLVL"];

/// Raised when results are read or masked in a new way: both sides of a comparison need the same.
const READING: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Kept {
    task: TaskId,
    /// When the gates began.
    #[serde(default)]
    began: Timestamp,
    measures: Measures,
    /// The settings and the equipment that its shots were taken with, if they were.
    shots: Option<(Shots, String)>,
}

impl Kept {
    async fn measure(
        proving: &Proving<'_>,
        commit: &CommitId,
        report: impl Fn(Measurement),
    ) -> Result<Self> {
        let began = journal().now;
        let measures = run_gates(proving, commit, report).await?;
        Ok(Self { task: proving.context.job.task(), began, measures, shots: None })
    }
}

/// The job that measures a task's base.
pub async fn measure(context: &Context) -> Result<()> {
    context.look_before_work().await;
    let task = context.task()?;
    let run = task.run().context("the task has no run")?;
    let report = |measurement| context.report(Event::Measured(measurement));
    report(Measurement::Begun);
    let base = &run.plan.origin.base;
    let file = file(context, run, base).await?;
    let equipment = super::shots::equipment(context, run).await?;
    let shots = run.plan.shots.clone().map(|settings| (settings, equipment));
    let replay = || {
        let Kept { measures, .. } = read(context, &file).filter(|it| it.shots == shots)?;
        measures.failed_setup.into_iter().map(Measurement::SetupFailed).for_each(report);
        measures.gates.into_iter().map(Measurement::Gate).for_each(report);
        measures.shots.into_iter().map(Measurement::Shot).for_each(report);
        Some(())
    };
    if replay().is_none() {
        let proving = Proving::lease(context, run, None).await?;
        let _turn = context.hub.pool.bases.take(&file).await;
        if replay().is_none() {
            let mut file = file.clone();
            loop {
                let mut kept = Kept::measure(&proving, base, report).await?;
                write(context, &file, &kept)?;
                take_shots(&proving, &mut kept.measures, report).await;
                if kept.measures.camera_fault.is_none() {
                    write(context, &file, &Kept { shots: shots.clone(), ..kept })?;
                }
                // A person may have freed a step from the sandbox meanwhile.
                let now = context.task()?;
                let wanted = self::file(context, now.run().unwrap_or(run), base).await?;
                if wanted == std::mem::replace(&mut file, wanted.clone()) {
                    break;
                }
                report(Measurement::Begun);
            }
        }
    }
    report(Measurement::Complete);
    Ok(())
}

/// The gates' outcomes on the commit that a route forked from. If no job has them or is getting
/// them, they are run in the route's checkout: waiting for another would deadlock a full pool.
pub async fn gates(proving: &Proving<'_>, fork: &CommitId) -> Result<Vec<Outcome>> {
    let context = proving.context;
    let file = file(context, proving.run, fork).await?;
    if let Some(kept) = read(context, &file) {
        return Ok(kept.measures.gates);
    }
    let _turn = context.hub.pool.bases.take(&file).await;
    if let Some(kept) = read(context, &file) {
        return Ok(kept.measures.gates);
    }
    let kept = Kept::measure(&proving.for_base()?, fork, drop).await?;
    write(context, &file, &kept)?;
    Ok(kept.measures.gates)
}

/// Named after all that the results depend on. A gate may build what a later one uses, so the
/// gates count together.
async fn file(context: &Context, run: &Run, commit: &CommitId) -> Result<PathBuf> {
    let repo = context.repo(run);
    let paths = context.seeds(run).await?;
    let seeds = context.blocking(move || repo.seeds_digest(&paths)).await?;
    let gates: Vec<_> = run.plan.gates.iter().map(|gate| (&gate.run, &gate.junit)).collect();
    let env = context.common_env().without(OUTER_TERMINAL).without(SHELLS_OWN);
    let variables = Vec::from_iter(env.iter());
    let (setup, sandbox) = (&run.plan.setup, &run.plan.sandbox);
    let key = format!("{READING} {commit} {setup:?} {seeds} {gates:?} {variables:?} {sandbox:?}");
    let key = Sha256::digest(key);
    Ok(context.hub.home.bases().join(hex::encode(key)).with_extension("json"))
}

fn read(context: &Context, file: &Path) -> Option<Kept> {
    let kept: Kept = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    let Measures { failed_setup, gates, shots, .. } = &kept.measures;
    let outcomes = || failed_setup.iter().chain(gates);
    let lists = || outcomes().flat_map(|outcome| &outcome.tests).map(|tests| &tests.list);
    let mut files =
        outcomes().map(|it| &it.log).chain(lists()).chain(shots.iter().map(|it| &it.file));
    // These speak of the machine more than of the commit, so the next task asks again.
    let is_settled = |it: &Outcome| {
        matches!(it.exit, Exit::Code(_))
            && !it.could_not_run()
            && (it.passed() || it.denials.is_empty())
    };
    // Tests are compared by their names as they are kept, and another task hides other values.
    let lasts = || {
        failed_setup.is_none()
            && gates.iter().all(is_settled)
            && lists().all(|list| Record::hides_nothing(list, &context.mask()))
    };
    let rechecked = context.task().ok()?.run()?.rechecked;
    let serves = (kept.task == context.job.task() || lasts()) && Some(kept.began) >= rechecked;
    (serves && files.all(|file| file.exists())).then_some(kept)
}

fn write(context: &Context, file: &Path, kept: &Kept) -> Result<()> {
    let measures = context.mask().hide_within(kept.measures.clone());
    let kept = &Kept { measures, shots: kept.shots.clone(), ..*kept };
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    fs::write(file, serde_json::to_vec(kept)?)
        .with_context(|| format!("cannot write {}", file.display()))
}
