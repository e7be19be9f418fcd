//! The user's and the repository's files taken together, with the defaults.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Component, Path};
use std::time::Duration;

use super::file::{Content, File};
use crate::model::{Gate, Limits, Problem, ShotSource, Shots, Viewport};

const GATE_TIMEOUT: Duration = Duration::from_mins(10);
const SHOTS_TIMEOUT: Duration = Duration::from_mins(2);
const AGENTS_AT_ONCE: usize = 16;
const VIEWPORTS: [Viewport; 2] =
    [Viewport { width: 1600, height: 1000 }, Viewport { width: 390, height: 844 }];

/// The files that exist, the overriding one first.
#[derive(Debug, Default)]
pub struct Settings(pub Vec<File>);

impl Settings {
    /// A value from the first file that sets it, and that file.
    pub fn find<'a, T>(&'a self, get: impl Fn(&'a Content) -> Option<T>) -> Option<(&'a File, T)> {
        self.0.iter().find_map(|file| Some((file, get(&file.content)?)))
    }

    pub fn value<'a, T>(&'a self, get: impl Fn(&'a Content) -> Option<T>) -> Option<T> {
        self.find(get).map(|(_, value)| value)
    }

    /// `None` if no file lists any, not even an empty list.
    pub fn gates(&self) -> Result<Option<Vec<Gate>>, Problem> {
        let Some((file, entries)) = self.find(|content| content.gates.as_ref()) else {
            return Ok(None);
        };
        let mut names = BTreeSet::new();
        let mut gates = Vec::new();
        for spanned in entries {
            let entry = spanned.get_ref();
            if entry.name.trim().is_empty() || entry.run.trim().is_empty() {
                return Err(file.problem(spanned.span(), "a gate needs a name and a command"));
            }
            if !names.insert(&entry.name) {
                let what = format!("two gates are named `{}`", entry.name);
                return Err(file.problem(spanned.span(), what));
            }
            let default = gate(&entry.name, &entry.run);
            gates.push(Gate {
                timeout: entry.timeout.map_or(default.timeout, |timeout| *timeout),
                required: entry.required.unwrap_or(default.required),
                ..default
            });
        }
        Ok(Some(gates))
    }

    pub fn shots(&self) -> Result<Option<Shots>, Problem> {
        let Some((file, spanned)) = self.find(|content| content.shots.as_ref()) else {
            return Ok(None);
        };
        let (entry, refuse) = (spanned.get_ref(), |what| Err(file.problem(spanned.span(), what)));
        let source = match (entry.serve.clone(), entry.dir.clone(), entry.run.clone()) {
            (Some(command), None, None) => ShotSource::Serve(command),
            (None, Some(dir), None) if stays_inside(&dir) => ShotSource::Dir(dir),
            (None, Some(_), None) => return refuse("[shots] `dir` must be inside the repository"),
            (None, None, Some(command)) => ShotSource::Run(command),
            _ => return refuse("[shots] takes exactly one of `serve`, `dir` and `run`"),
        };
        let pages = entry.pages.clone().unwrap_or_else(|| vec!["/".into()]);
        let viewports = entry.viewports.clone().unwrap_or_else(|| VIEWPORTS.into());
        if pages.is_empty() || viewports.is_empty() {
            return refuse("[shots] needs at least one page and one viewport");
        }
        if pages.iter().any(|page| !page.starts_with('/')) {
            return refuse("each of [shots] `pages` is a path that begins with /");
        }
        let timeout = entry.timeout.map_or(SHOTS_TIMEOUT, |timeout| *timeout);
        Ok(Some(Shots {
            source,
            pages,
            viewports,
            timeout,
            required: entry.required != Some(false),
        }))
    }

    pub fn limits(&self) -> Limits {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Limits {
            agents: self.value(|c| c.limits.agents).map_or(AGENTS_AT_ONCE, NonZeroUsize::get),
            checks: self.value(|c| c.limits.checks).map_or((cores / 2).max(2), NonZeroUsize::get),
        }
    }
}

/// A gate with the default limits.
pub fn gate(name: &str, run: &str) -> Gate {
    Gate { name: name.into(), run: run.into(), timeout: GATE_TIMEOUT, required: true }
}

fn stays_inside(path: &str) -> bool {
    Path::new(path)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
