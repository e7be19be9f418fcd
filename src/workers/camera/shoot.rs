//! The camera, which shoots pages in a browser that all routes share.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tokio::time::{sleep, timeout};

use super::devtools::DevTools;
use super::measure::Still;
use super::tab::Tab;
use super::{BrokenPage, settle, steps};
use crate::model::{Shot, Take, Viewport};

/// For the browser to start, open a tab or answer, on a machine that is busy building.
const BROWSER_LIMIT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(50);
/// How much of a page's path appears in its file's name.
const NAME_CHARS: usize = 60;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// After this a page counts as hung.
    pub page: Duration,
    /// After this a page that still polls or moves is shot as it is.
    pub settle: Duration,
    /// For the element of a step to appear.
    pub step: Duration,
}

impl Default for Limits {
    /// A dev server compiles a page on its first request, which can take most of a minute.
    fn default() -> Self {
        Self {
            page: Duration::from_secs(90),
            settle: Duration::from_secs(10),
            step: Duration::from_secs(20),
        }
    }
}

/// Holds only the browser's address: each shot has a connection of its own.
#[derive(Clone, Debug)]
pub struct Camera {
    endpoint: String,
    pub limits: Limits,
}

impl Camera {
    /// Waits for the browser that `browser_launch` described for this profile.
    pub async fn connect(profile: &Path) -> Result<Self> {
        let connect = async {
            let endpoint = loop {
                match announced_endpoint(profile).await {
                    Some(endpoint) => break endpoint,
                    None => sleep(POLL).await,
                }
            };
            DevTools::connect(&endpoint).await?;
            Ok(Self { endpoint, limits: Limits::default() })
        };
        within_browser_limit("start", connect).await
    }

    /// Shoots a page of `origin` into `folder`. The error is a [`BrokenPage`] when the
    /// page is at fault.
    pub async fn shoot(&self, origin: &str, take: &Take, folder: &Path) -> Result<Shot> {
        let (page, viewport) = (take.label(), take.viewport);
        let Still { png, findings } = self
            .expose(origin.trim_end_matches('/'), take)
            .await
            .with_context(|| format!("cannot shoot {page} at {viewport}"))?;
        let file = folder.join(file_name(&page, viewport));
        let write = async {
            tokio::fs::create_dir_all(folder).await?;
            png.save(&file).await
        };
        write.await.with_context(|| format!("cannot write {}", file.display()))?;
        Ok(Shot { page, viewport, file, findings })
    }

    async fn expose(&self, origin: &str, take: &Take) -> Result<Still> {
        let mut tab =
            within_browser_limit("open a tab", Tab::open(&self.endpoint, origin, take)).await?;
        let visit = async {
            tab.navigate(&format!("{origin}/{}", take.state.path.trim_start_matches('/'))).await?;
            if !take.state.steps.is_empty() {
                // A button is drawn before the script that makes it work has run.
                let glance = Take { full_page: false, ..take.clone() };
                settle::still(&mut tab, self.limits.settle, &glance).await?;
            }
            for step in &take.state.steps {
                steps::perform(&mut tab, step, self.limits.step).await?;
            }
            settle::still(&mut tab, self.limits.settle, take).await
        };
        let limit = self.limits.page + self.limits.step * u32::try_from(take.state.steps.len())?;
        let outcome = timeout(limit, visit).await;
        let outcome = outcome.unwrap_or_else(|_| Err(BrokenPage::Hung(limit).into()));
        if outcome.is_err() {
            // A browser that froze or is going down makes any page look broken.
            within_browser_limit("answer", tab.ping_browser()).await?;
        }
        outcome
    }
}

async fn within_browser_limit<T>(act: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = timeout(BROWSER_LIMIT, work).await.ok();
    outcome.with_context(|| format!("the browser did not {act} within {BROWSER_LIMIT:?}"))?
}

/// The browser writes its port and path on two lines once it listens.
async fn announced_endpoint(profile: &Path) -> Option<String> {
    let text = tokio::fs::read_to_string(profile.join("DevToolsActivePort")).await.ok()?;
    let (port, path) = text.split_once('\n')?;
    Some(format!("ws://127.0.0.1:{port}{}", path.trim_end()))
}

/// The hash keeps apart pages that read alike, such as `/a/b` and `/a-b`.
fn file_name(page: &str, viewport: Viewport) -> String {
    let words = page.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let words = words.collect::<Vec<_>>().join("-");
    let name = if words.is_empty() { "index" } else { &words };
    format!("{name:.NAME_CHARS$}-{viewport}-{}.png", hex::encode(&Sha256::digest(page)[..4]))
}
