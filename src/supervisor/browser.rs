//! The one browser that serves all routes, for as long as any of them is being shot.

use std::path::Path;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use tokio::sync::{Mutex, Semaphore};

use super::hub::Hub;
use crate::model::{Shot, Take, one_line};
use crate::workers::camera::{Camera, NO_BROWSER, browser_launch, find_browser};
use crate::workers::process::channel::Wiring;
use crate::workers::process::{Captured, Env};

/// For all routes together. A shot mostly waits for its page, and each tab takes some 100 MiB.
pub const MAX_TABS: usize = 4;

#[derive(Default)]
pub struct SharedBrowser(Mutex<Weak<Browser>>);

pub struct Browser {
    camera: Camera,
    tabs: Semaphore,
    _process: Captured,
}

impl Browser {
    /// Waits its turn for a tab, which counts against no time limit.
    pub async fn shoot(&self, origin: &str, take: &Take, folder: &Path) -> Result<Shot> {
        let _tab = self.tabs.acquire().await?;
        self.camera.shoot(origin, take, folder).await
    }
}

impl SharedBrowser {
    pub async fn get(&self, hub: &Hub, env: &Env) -> Result<Rc<Browser>> {
        let mut shared = self.0.lock().await;
        if let Some(browser) = shared.upgrade() {
            return Ok(browser);
        }
        let program = find_browser(env).context(NO_BROWSER)?;
        // The profile is the process's hold, so it is deleted once the last process is gone.
        let profile = Arc::new(tempfile::tempdir_in(hub.home.scratch())?);
        let launch = browser_launch(&program, profile.path(), env.clone());
        let child = hub.keeper.spawn("browser", launch, Wiring::Merged, profile.clone())?;
        let process = Captured::new(child)?;
        let camera = tokio::select! {
            camera = Camera::connect(profile.path()) => camera?,
            exit = process.exited() => {
                let said = process.stop().await.concat();
                let last = one_line(said.trim().lines().last().unwrap_or_default(), 200);
                bail!("the browser {} ended at once ({}): {last}", program.display(), exit?);
            }
        };
        let browser =
            Rc::new(Browser { camera, tabs: Semaphore::new(MAX_TABS), _process: process });
        *shared = Rc::downgrade(&browser);
        Ok(browser)
    }
}
