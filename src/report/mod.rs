//! A task's comparison as one HTML file, which has no script and loads nothing.

mod page;
mod pictures;
mod pull_request;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

pub use self::pull_request::Description;
use crate::client::Client;
use crate::model::{Diff, Problem, RouteId, Survey, Task, TaskId};
use crate::workers::guards::Mask;
use crate::workers::process::Env;

/// Of PNGs. With more, the file is too large to send to anybody.
const MAX_PICTURE_BYTES: usize = 48 << 20;

type Png = Arc<[u8]>;

/// All that the supervisor was asked for.
struct Material {
    repository: String,
    task: Arc<Task>,
    survey: Survey,
    mask: Mask,
    diffs: BTreeMap<RouteId, Result<Arc<Diff>, Problem>>,
    pngs: BTreeMap<PathBuf, Result<Png, Problem>>,
}

pub async fn write(client: &Client, repository: String, id: TaskId, file: PathBuf) -> Result<()> {
    let material = gather(client, repository, id).await?;
    let write = move || {
        let html = page::render(&material)?;
        std::fs::write(&file, html).with_context(|| format!("cannot write {}", file.display()))
    };
    tokio::task::spawn_blocking(write).await?
}

async fn gather(client: &Client, repository: String, id: TaskId) -> Result<Material> {
    let task = client.task(id).await?;
    let run = task.run().ok_or_else(|| {
        Problem::new(format!("task {id} has not been approved, so there is nothing to compare"))
    })?;
    let (mut diffs, mut pngs, mut kept) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for column in run.columns() {
        diffs.insert(column.route.id, client.between(None, column.route.id).await);
    }
    let shots = pictures::scenes(run).into_iter().flat_map(|scene| scene.shots).flatten();
    for shot in Vec::from_iter(shots) {
        let png = client.file(shot.file.clone()).await.and_then(|png| keep(png, &mut kept));
        pngs.insert(shot.file.clone(), png);
    }
    let mask = Mask::default().with(&client.variables(id).await?).with([&Env::current()]);
    diffs.values_mut().flatten().for_each(|diff| mask.hide_across_lines(Arc::make_mut(diff)));
    Ok(Material { repository, mask, survey: client.survey(id).await?, task, diffs, pngs })
}

/// Equal pictures are embedded once, so they count once.
fn keep(png: Vec<u8>, kept: &mut Vec<Png>) -> Result<Png, Problem> {
    if let Some(equal) = kept.iter().find(|known| known[..] == png) {
        return Ok(Arc::clone(equal));
    }
    if png.len() + kept.iter().map(|known| known.len()).sum::<usize>() > MAX_PICTURE_BYTES {
        return Err(Problem::new("left out, since the report is full"));
    }
    Ok(Arc::clone(kept.push_mut(png.into())))
}
