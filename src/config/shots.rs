//! The `[shots]` settings.

use std::collections::BTreeSet;
use std::path::{Component, Path};
use std::time::Duration;

use humantime_serde::Serde;
use schemars::JsonSchema;
use serde::Deserialize;

use super::settings::Settings;
use super::shot_states::StateEntry;
use crate::model::{ColourScheme, Problem, ShotSource, Shots, Viewport};

const SHOTS_TIMEOUT: Duration = Duration::from_mins(2);
/// Each is taken again for every round of every route.
const MAX_TAKES: usize = 200;
const VIEWPORTS: [Viewport; 2] =
    [Viewport { width: 1600, height: 1000 }, Viewport { width: 390, height: 844 }];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShotsEntry {
    /// A dev server, which must listen on `$PORT`. Empty: no screenshots.
    pub serve: Option<String>,
    /// Or a folder of static files.
    pub dir: Option<String>,
    /// Or a command that writes PNGs into `$PHOTOFINISH_SHOTS_DIR`.
    pub run: Option<String>,
    /// Paths that begin with a slash. Default: the front page.
    pub pages: Option<Vec<String>>,
    /// Default: 1600x1000 and 390x844.
    pub viewports: Option<Vec<Viewport>>,
    pub schemes: Option<Vec<ColourScheme>>,
    /// False: only what the viewport shows.
    pub full_page: Option<bool>,
    /// Pages with steps to take, or requests to answer in the server's place.
    #[serde(default)]
    pub states: Vec<StateEntry>,
    /// For the server to listen, or for `run` to finish. Default: 2m.
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Serde<Duration>>,
    /// False: they are shown, and fail no route.
    pub required: Option<bool>,
}

/// What was only guessed to be the site is shown, and decides nothing.
pub fn guessed(source: ShotSource, pages: Vec<String>) -> Shots {
    Shots {
        source,
        pages,
        states: Vec::new(),
        viewports: VIEWPORTS.into(),
        schemes: vec![ColourScheme::Light],
        full_page: true,
        timeout: SHOTS_TIMEOUT,
        required: false,
    }
}

impl Settings {
    pub fn shots_or(&self, found: Option<Shots>) -> Result<Option<Shots>, Problem> {
        let is_stated = self.find(|content| content.shots.as_ref()).is_some();
        if is_stated { self.shots() } else { Ok(found) }
    }

    pub fn shots(&self) -> Result<Option<Shots>, Problem> {
        let Some((file, spanned)) = self.find(|content| content.shots.as_ref()) else {
            return Ok(None);
        };
        let (entry, refuse) =
            (spanned.get_ref(), |what: &str| Err(file.problem(spanned.span(), what)));
        let source = match (entry.serve.clone(), entry.dir.clone(), entry.run.clone()) {
            (Some(command), None, None) if command.trim().is_empty() => return Ok(None),
            (Some(command), None, None) => ShotSource::Serve(command),
            (None, Some(dir), None) if stays_inside(&dir) => ShotSource::Dir(dir),
            (None, Some(_), None) => return refuse("[shots] `dir` must be inside the repository"),
            (None, None, Some(command)) => ShotSource::Run(command),
            _ => return refuse("[shots] takes exactly one of `serve`, `dir` and `run`"),
        };
        let shots = Shots {
            source,
            pages: entry.pages.clone().unwrap_or_else(|| vec!["/".into()]),
            states: entry.states.iter().map(|state| state.0.clone()).collect(),
            viewports: entry.viewports.clone().unwrap_or_else(|| VIEWPORTS.into()),
            schemes: entry.schemes.clone().unwrap_or_else(|| vec![ColourScheme::Light]),
            full_page: entry.full_page != Some(false),
            timeout: entry.timeout.map_or(SHOTS_TIMEOUT, |timeout| *timeout),
            required: entry.required != Some(false),
        };
        match fault(&shots) {
            Some(fault) => refuse(&fault),
            None => Ok(Some(shots)),
        }
    }
}

pub(super) fn fault(shots: &Shots) -> Option<String> {
    let takes = shots.takes();
    if takes.is_empty() || shots.schemes.is_empty() {
        return Some("[shots] needs at least one page, one viewport and one scheme".into());
    }
    if takes.len() > MAX_TAKES {
        return Some(format!(
            "[shots] asks for {} pictures, and {MAX_TAKES} is the most",
            takes.len()
        ));
    }
    if shots.pages.iter().any(|page| !page.starts_with('/')) {
        return Some("each of [shots] `pages` is a path that begins with /".into());
    }
    if matches!(shots.source, ShotSource::Run(_)) && !shots.states.is_empty() {
        return Some("[[shots.states]] need `serve` or `dir`: `run` takes its own pictures".into());
    }
    let mut seen = BTreeSet::new();
    let twice = takes.iter().find(|take| !seen.insert((take.label(), take.viewport)))?;
    Some(format!("[shots] asks twice for `{}` at {}", twice.label(), twice.viewport))
}

pub(super) fn stays_inside(path: &str) -> bool {
    Path::new(path)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
