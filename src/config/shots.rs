//! The `[shots]` settings.

use std::path::{Component, Path};
use std::time::Duration;

use humantime_serde::Serde;
use serde::Deserialize;

use super::settings::Settings;
use crate::model::{Problem, ShotSource, Shots, Viewport};

const SHOTS_TIMEOUT: Duration = Duration::from_mins(2);
const VIEWPORTS: [Viewport; 2] =
    [Viewport { width: 1600, height: 1000 }, Viewport { width: 390, height: 844 }];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShotsEntry {
    pub serve: Option<String>,
    pub dir: Option<String>,
    pub run: Option<String>,
    pub pages: Option<Vec<String>>,
    pub viewports: Option<Vec<Viewport>>,
    pub timeout: Option<Serde<Duration>>,
    pub required: Option<bool>,
}

impl Settings {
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
            states: Vec::new(),
            schemes: Vec::new(),
            full_page: false,
            viewports,
            timeout,
            required: entry.required != Some(false),
        }))
    }
}

fn stays_inside(path: &str) -> bool {
    Path::new(path)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
