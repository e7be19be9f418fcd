//! Records each task while it runs, and gathers its recording for an export.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::task::spawn_blocking;

use super::comparing;
use super::hub::{Hub, journal};
use super::records::Records;
use crate::config::{Home, repository_name};
use crate::model::{Diff, Happening, Moment, Problem, RouteId, Survey, Task, TaskId, Timestamp};
use crate::workers::git::Repo;
use crate::workers::guards::Mask;
use crate::workers::process::Environment;
use crate::workers::recording::{Censor, Exported, cast, reel, terminals};

/// Recording must cost an edit next to nothing. Every snapshot's diff is in an export anyway.
const LIVE_DIFF_PAUSE: Duration = Duration::from_secs(1);
const MAX_LIVE_DIFF_LINES: usize = 1000;
/// Of logs and pictures, which leaves room for the terminals.
const MAX_FILES_BYTES: u64 = 24 << 20;
/// It has to fit into one message.
const MAX_EXPORT_BYTES: usize = 36 << 20;

#[derive(Default)]
pub struct Recorder {
    last_diffs: RefCell<BTreeMap<RouteId, Timestamp>>,
}

impl Hub {
    pub fn record_task(&self, task: &Arc<Task>) {
        if task.run().is_some_and(|run| !run.cleaned) {
            self.record(task.id, Happening::Task(Arc::clone(task)));
        }
    }

    pub fn record_diff(&self, route: RouteId, diff: &Arc<Diff>) {
        let (now, mut recent) = (journal().now, self.recorder.last_diffs.borrow_mut());
        recent.retain(|_, at| now.since(*at) < LIVE_DIFF_PAUSE);
        let lines = diff.stat.files + diff.stat.added + diff.stat.removed;
        if (1..=MAX_LIVE_DIFF_LINES).contains(&lines) && !recent.contains_key(&route) {
            recent.insert(route, now);
            self.record(route.task, Happening::Diff(route, Arc::clone(diff)));
        }
    }

    /// A gap in a recording is no reason to stop the work.
    fn record(&self, task: TaskId, what: Happening) {
        if let Err(error) = reel::append(&self.home.reel(task), &Moment { at: journal().now, what })
        {
            tracing::debug!("task {task} is not recorded: {error:#}");
        }
    }
}

/// The whole task, or one route's terminal as asciicast. The values of `asker` are hidden too,
/// since the task's own environment may be gone.
pub async fn export(
    hub: &Hub,
    id: TaskId,
    terminal: Option<RouteId>,
    asker: Environment,
) -> Result<Vec<u8>> {
    let bytes = assemble(hub, id, terminal, asker).await?;
    if bytes.len() > MAX_EXPORT_BYTES {
        let what = format!("the recording is larger than {} MiB", MAX_EXPORT_BYTES >> 20);
        bail!(Problem::new(what).hint("export its routes one by one"));
    }
    Ok(bytes)
}

async fn assemble(
    hub: &Hub,
    id: TaskId,
    terminal: Option<RouteId>,
    asker: Environment,
) -> Result<Vec<u8>> {
    let task = hub.task(id)?;
    let Some(run) = task.run() else { bail!(Problem::new(format!("task {id} has not run"))) };
    if run.cleaned {
        bail!(Problem::new(format!("the recording of task {id} was cleaned away")));
    }
    let mask = Mask::clone(&hub.widest_mask(id)).with(asker.all());
    let home = hub.home.clone();
    if let Some(route) = terminal {
        task.route(route)?;
        let moments = spawn_blocking(move || terminals::moments(route, &home.tape(route), &mask));
        return Ok(cast::write(&route.to_string(), &moments.await??).into_bytes());
    }
    let entries = hub.entries(Some(id), 0)?.into_iter();
    let mut moments =
        Vec::from_iter(entries.map(|it| Moment { at: it.at, what: Happening::Entry(it.into()) }));
    // A recording is worth having without it.
    if let (Ok(survey), Some(at)) = (comparing::survey(hub, id).await, run.rested) {
        // Whether a route merges is a fact about the repository today.
        let survey = Survey { merges: BTreeMap::new(), ..survey };
        moments.push(Moment { at, what: Happening::Survey(survey) });
    }
    let repo = hub.repo(id, run);
    let repository = repository_name(repo.common_dir());
    spawn_blocking(move || {
        Exported { repository, ..gather(&task, moments, &home, &repo, mask)? }.into_bytes()
    })
    .await?
}

fn gather(
    task: &Arc<Task>,
    mut moments: Vec<Moment>,
    home: &Home,
    repo: &Repo,
    mask: Mask,
) -> Result<Exported> {
    moments.extend(reel::read(&home.reel(task.id))?);
    // The reel may have been full.
    let at = moments.iter().map(|moment| moment.at).max().unwrap_or(task.added);
    moments.push(Moment { at, what: Happening::Task(Arc::clone(task)) });
    moments.extend(diffs_of_snapshots(&moments, repo));

    let (records, files) = (home.records(), BTreeMap::new());
    let mut censor = Censor { mask, home: home.folder().into(), records, files };
    // The newest evidence first, in case not all of it fits.
    moments.sort_by_key(|moment| moment.at);
    let mut exported = Exported::default();
    let (records, mut room) = (Records::of(home), MAX_FILES_BYTES);
    for moment in moments.into_iter().rev() {
        exported.moments.push(censor.moment(moment)?);
        for (name, path) in std::mem::take(&mut censor.files) {
            if !exported.files.contains_key(&name)
                && let Ok(bytes) = records.read(&path, room)
            {
                room -= bytes.len() as u64;
                let is_picture =
                    image::guess_format(&bytes).is_ok_and(|it| it == image::ImageFormat::Png);
                let bytes = if is_picture {
                    bytes
                } else {
                    censor.text(&String::from_utf8_lossy(&bytes)).into()
                };
                exported.files.insert(name, bytes);
            }
        }
    }
    exported.moments.reverse();
    for route in task.routes() {
        exported.moments.extend(terminals::moments(route.id, &home.tape(route.id), &censor.mask)?);
    }
    exported.moments.sort_by_key(|moment| moment.at);
    Ok(exported)
}

/// Each at the time when its snapshot was taken. One whose commit is gone is left out.
fn diffs_of_snapshots(moments: &[Moment], repo: &Repo) -> Vec<Moment> {
    let (mut seen, mut diffs) = (BTreeSet::new(), Vec::new());
    for Moment { at, what } in moments {
        let Happening::Task(task) = what else { continue };
        for route in task.routes() {
            let new =
                route.snapshot.as_ref().filter(|it| seen.insert((route.id, it.commit.clone())));
            let diff = new.and_then(|snapshot| repo.diff(snapshot).ok());
            diffs.extend(
                diff.map(|it| Moment { at: *at, what: Happening::Diff(route.id, it.into()) }),
            );
        }
    }
    diffs
}
