//! The one file that `export` writes and `replay` reads: lines of JSON, in gzip.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::model::{Happening, Moment, Problem, Task};

const FORMAT: &str = "photofinish recording";
const VERSION: u32 = 1;
/// Unpacked. A small file can unpack to any size, so reading stops here.
const MAX_BYTES: u64 = 256 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

#[derive(Default)]
pub struct Exported {
    pub repository: String,
    /// In the order of their times.
    pub moments: Vec<Moment>,
    /// Logs and pictures, by the names that the task's evidence gives them.
    pub files: BTreeMap<String, Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    #[serde(default)]
    repository: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Moment(Moment),
    File { name: String, base64: String },
}

impl Exported {
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let mut packed = GzEncoder::new(Vec::new(), Compression::default());
        let header =
            Header { format: FORMAT.into(), version: VERSION, repository: self.repository };
        let files = self
            .files
            .into_iter()
            .map(|(name, bytes)| Line::File { name, base64: STANDARD.encode(bytes) });
        let lines = self.moments.into_iter().map(Line::Moment).chain(files);
        let mut size = 0;
        for line in [serde_json::to_string(&header)]
            .into_iter()
            .chain(lines.map(|it| serde_json::to_string(&it)))
        {
            let line = line? + "\n";
            size += line.len() as u64;
            ensure!(
                size <= MAX_BYTES,
                "the recording would hold more than {} MiB",
                MAX_BYTES >> 20
            );
            packed.write_all(line.as_bytes())?;
        }
        Ok(packed.finish()?)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = File::open(path).map_err(anyhow::Error::from).and_then(Self::unpack);
        read.map_err(|error| {
            let Problem { what, hint, .. } = error.into();
            Problem { hint, ..Problem::usage(format!("cannot replay {}: {what}", path.display())) }
                .into()
        })
    }

    pub fn unpack(packed: impl Read) -> Result<Self> {
        let mut text = BufReader::new(GzDecoder::new(packed).take(MAX_BYTES + 1));
        let first = text.by_ref().take(MAX_HEADER_BYTES).lines().next();
        let header = first.and_then(|line| serde_json::from_str::<Header>(&line.ok()?).ok());
        let Some(Header { version, repository, .. }) = header.filter(|it| it.format == FORMAT)
        else {
            bail!(Problem::new("it is no recording").hint("`photofinish export TASK` writes one"));
        };
        if version > VERSION {
            bail!(
                Problem::new(format!("it has format {version}, and this version reads {VERSION}"))
                    .hint("upgrade photofinish")
            );
        }
        let (mut all, mut line) = (Self { repository, ..Self::default() }, String::new());
        while text.read_line(&mut line).context("it is damaged or cut short")? > 0 {
            ensure!(text.get_ref().limit() > 0, "it holds more than {} MiB", MAX_BYTES >> 20);
            match serde_json::from_str(&std::mem::take(&mut line)).context("it is damaged")? {
                Line::Moment(moment) => all.moments.push(moment),
                Line::File { name, base64 } => {
                    drop(all.files.insert(name, STANDARD.decode(base64)?))
                }
            }
        }
        all.moments.sort_by_key(|moment| moment.at);
        let first = all.tasks().next().context("it holds no task")?;
        ensure!(
            all.tasks().all(|task| task.id == first.id && is_whole(task)),
            "its task is damaged"
        );
        Ok(all)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.moments.iter().filter_map(|moment| match &moment.what {
            Happening::Task(task) => Some(&**task),
            _ => None,
        })
    }
}

/// What the rules see to, and the dashboard counts on.
fn is_whole(task: &Task) -> bool {
    task.run().is_some_and(|run| {
        let is_in_place = |(index, route): (usize, &crate::model::Route)| {
            route.id.task == task.id && usize::from(route.id.index) == index
        };
        !run.routes.is_empty()
            && run.routes.len() == run.plan.lanes.len()
            && run.routes.iter().enumerate().all(is_in_place)
    })
}
