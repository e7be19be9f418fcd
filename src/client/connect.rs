//! Reaches the repository's supervisor, starting one if there is none.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;

use super::{Client, Updates};
use crate::config::Project;
use crate::model::Problem;
use crate::workers::process::{Launch, socket};

/// Long enough for a supervisor that is exiting to end its last processes.
const START_LIMIT: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_millis(20);

pub async fn connect(project: &Project) -> Result<(Client, Updates)> {
    let deadline = Instant::now() + START_LIMIT;
    let mut pause = Duration::ZERO;
    loop {
        if let Some(connection) = connect_if_running(project).await? {
            return Ok(connection);
        }
        if Instant::now() > deadline {
            let hint = format!("its log is {}", project.home.log().display());
            bail!(Problem::new("the supervisor does not answer").hint(hint));
        }
        tokio::time::sleep(std::mem::replace(&mut pause, RETRY_PAUSE)).await;
        start(project).await?;
    }
}

pub async fn connect_if_running(project: &Project) -> Result<Option<(Client, Updates)>> {
    let Ok(stream) = socket::connect(&project.home.socket()) else { return Ok(None) };
    stream.set_nonblocking(true)?;
    let greeting = tokio::time::timeout(START_LIMIT, Client::over(UnixStream::from_std(stream)?));
    match greeting.await.context("the supervisor does not answer")? {
        // It was on its way out.
        Err(error) if error.is::<std::io::Error>() => Ok(None),
        connection => connection.map(Some),
    }
}

/// Starts a keeper, and returns when its supervisor listens or another keeper has the lock.
async fn start(project: &Project) -> Result<()> {
    project.home.create()?;
    let launch = Launch::new(std::env::current_exe()?, Path::new("/"), project.env.clone())
        .args(["keeper"])
        .args([project.home.folder(), project.repo.common_dir()]);
    let mut command = tokio::process::Command::from(launch.command());
    let keeper = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let mut complaint = String::new();
    if let Some(mut stderr) = keeper.context("cannot start the keeper")?.stderr {
        stderr.read_to_string(&mut complaint).await?;
    }
    match complaint.trim() {
        "" => Ok(()),
        said => bail!("{}", said.trim_start_matches("error: ")),
    }
}
