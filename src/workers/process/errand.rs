//! A short child of a command, rather than of a task: `gh`, or a push.

use std::io::{Read, Seek};
use std::time::Duration;

use anyhow::{Context, Result};

use super::Launch;

/// More than a page of the longest issues.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

pub struct Ran {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub out: Vec<u8>,
    pub err: String,
}

pub async fn errand(launch: &Launch, limit: Duration) -> Result<Ran> {
    // Files rather than pipes, which a daemon such as ssh's could hold open.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = tokio::process::Command::from(launch.command());
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).kill_on_drop(true);
    let name = launch.program.display();
    let mut child = command.spawn().with_context(|| format!("cannot run {name}"))?;
    let status = tokio::time::timeout(limit, child.wait()).await.ok();
    let status =
        status.with_context(|| format!("{name} took more than {} s", limit.as_secs()))??;
    let read = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).map(|_| bytes)
    };
    let err = String::from_utf8_lossy(&read(stderr)?).trim().into();
    Ok(Ran { code: status.code(), out: read(stdout)?, err })
}
