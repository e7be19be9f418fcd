//! The supervisor owns one repository's state: it stores it, runs the jobs that it calls for, and
//! serves it to clients. It has one thread; whatever blocks is handed to others.

mod browser;
mod comparing;
mod documents;
mod hub;
mod jobs;
mod ledger;
mod log;
mod pool;
mod previews;
mod requests;
mod roster;
mod session;
mod views;

use std::fs::File;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};
use tokio::net::UnixListener;
use tokio::task::{JoinSet, LocalSet};

use self::hub::Hub;
use crate::config::Home;
use crate::workers::process::{Keeper, socket};

/// How long it stays with nothing to do, so that a script's next command finds it.
const LINGER: Duration = Duration::from_secs(2);

/// Runs as the keeper's child. It returns only if it cannot start.
pub async fn run(home: Home, common_dir: &Path) -> Result<()> {
    let keeper = Keeper::inherited()?;
    let local = LocalSet::new();
    let served = local.run_until(async {
        let (hub, listener) = start(home, common_dir, keeper.clone()).await?;
        tokio::select! {
            () = serve(&hub, listener) => tracing::info!("nothing to do; exiting"),
            _ = keeper.lost() => tracing::error!("the keeper died; exiting"),
        }
        let _ = std::fs::remove_file(hub.home.socket());
        keeper.dismiss();
        hub.close();
        // Nothing is dropped: all is stored, and the watches would only be taken down in vain.
        std::process::exit(0)
    });
    let failed = served.await;
    keeper.dismiss();
    failed
}

async fn start(home: Home, common_dir: &Path, keeper: Keeper) -> Result<(Rc<Hub>, UnixListener)> {
    log::start(&home.log());
    // Each route takes several descriptors, and the usual soft limit on macOS is 256.
    let files = getrlimit(Resource::Nofile);
    let wanted = files.maximum.unwrap_or(u64::MAX).min(10_240).max(files.current.unwrap_or(0));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..files });

    let _ = std::fs::remove_dir_all(home.scratch());
    home.create()?;
    let path = home.socket();
    let hub = Hub::open(home, common_dir, keeper).await?;
    // The lock is ours, so a socket that is here was left by a supervisor that died.
    let _ = std::fs::remove_file(&path);
    let listener =
        socket::bind(&path).with_context(|| format!("cannot make {}", path.display()))?;
    listener.set_nonblocking(true)?;
    // This tells the command that started us to connect.
    rustix::stdio::dup2_stderr(File::create("/dev/null")?)?;
    tracing::info!("listening, as process {}", std::process::id());
    Ok((hub, UnixListener::from_std(listener)?))
}

async fn serve(hub: &Rc<Hub>, listener: UnixListener) {
    let mut sessions = JoinSet::new();
    let mut changes = hub.changes();
    loop {
        let idle = sessions.is_empty() && hub.roster.is_idle();
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) if stream.peer_cred().is_ok_and(|peer| peer.uid() == geteuid().as_raw()) => {
                    sessions.spawn_local(session::serve(Rc::clone(hub), stream));
                }
                Ok(_) => tracing::warn!("turned away another user's connection"),
                Err(error) => {
                    tracing::warn!("cannot accept a client: {error}");
                    tokio::time::sleep(LINGER).await;
                }
            },
            Some(ended) = sessions.join_next() => {
                if ended.is_ok_and(|end| end == session::End::Stopped) {
                    return;
                }
            }
            _ = changes.changed() => {}
            () = tokio::time::sleep(LINGER), if idle => return,
        }
        // The client that asked for the stop may have gone before it was answered.
        if hub.is_stopping() && sessions.is_empty() && hub.roster.is_idle() {
            return;
        }
    }
}
