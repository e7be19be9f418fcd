//! `photofinish stop`

use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::output::say;
use crate::client;
use crate::config::Project;

/// Once answered, supervisor and keeper exit at once. A lock held for longer is a new keeper's.
const EXIT_LIMIT: Duration = Duration::from_secs(2);

pub async fn run(project: &Project) -> Result<()> {
    Ok(say(if stop(project).await? { "stopped; all work is saved" } else { "nothing is running" })?)
}

/// Whether there was anything to stop.
pub async fn stop(project: &Project) -> Result<bool> {
    let Ok(lock) = File::open(project.home.lock()) else { return Ok(false) };
    // A keeper holds the lock even while it is between two supervisors.
    let is_free = || lock.try_lock_shared().is_ok() && lock.unlock().is_ok();
    if is_free() {
        return Ok(false);
    }
    client::connect(project).await?.0.stop().await?;
    let began = Instant::now();
    while !is_free() && began.elapsed() < EXIT_LIMIT {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    Ok(true)
}
