//! Reaches the repository's supervisor, starting one if there is none.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;

use super::{Client, Updates};
use crate::config::{Project, point};
use crate::model::Problem;
use crate::protocol::OtherVersion;
use crate::workers::process::{Launch, lineage, platform, socket};

/// Long enough for a supervisor that is exiting to end its last processes.
const START_LIMIT: Duration = Duration::from_secs(30);
/// A supervisor that takes over is without a socket for less than this.
const RECONNECT_LIMIT: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(20);

pub async fn connect(project: &Project) -> Result<(Client, Updates)> {
    project.home.bind(project.repo.common_dir())?;
    // Some upgrades put the new program elsewhere, and remove the old one.
    if project.home.program().is_symlink() && !project.home.program().exists() {
        offer_this_program(project)?;
    }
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
        Err(error) if error.downcast_ref() == Some(&OtherVersion::Older) => {
            offer_this_program(project).map(|()| None)
        }
        Err(error) if error.is::<OtherVersion>() => {
            let program = project.home.program().read_link().unwrap_or_default();
            let hint = format!("use that version, which is {}", program.display());
            Err(error.context(Problem::new("this program is out of date").hint(hint)))
        }
        connection => connection.map(Some),
    }
}

/// At the next connection, the supervisor gives way to one that is started from this program.
fn offer_this_program(project: &Project) -> Result<()> {
    // An agent that works on photofinish itself has a build of its own.
    lineage::ensure_person(project.repo.common_dir())?;
    point(&project.home.program(), &platform::own_path())
}

/// A supervisor that was stopped has removed its socket. After any other end, another is wanted,
/// even if the keeper has died too.
pub async fn reconnect(project: &Project) -> Result<(Client, Updates)> {
    let deadline = Instant::now() + RECONNECT_LIMIT;
    while Instant::now() < deadline {
        if project.home.socket().exists() {
            return connect(project).await;
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
    bail!(Problem::new("the supervisor has stopped").hint("`photofinish` starts it again"))
}

/// Starts a keeper, and returns when its supervisor listens or another keeper has the lock.
async fn start(project: &Project) -> Result<()> {
    project.home.create()?;
    let launch = Launch::new(platform::own_path(), Path::new("/"), project.env.clone())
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
        said => {
            let said = said.trim_start_matches("error: ");
            let (what, hint) = said.split_once("\nhint: ").unzip();
            bail!(Problem { hint: hint.map(String::from), ..Problem::new(what.unwrap_or(said)) })
        }
    }
}
