//! The supervisor owns one repository's state: it stores it, runs the jobs that it calls for, and
//! serves it to clients. It has one thread; whatever blocks is handed to others.

mod backlog;
mod browser;
mod callers;
mod clean;
mod comparing;
mod documents;
mod environments;
mod hub;
mod intake;
mod jobs;
mod ledger;
mod log;
mod masks;
mod orders;
mod pool;
mod previews;
mod recorder;
mod records;
mod repair;
mod requests;
mod roster;
mod session;
mod succession;
mod views;

use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};
use tokio::net::UnixListener;
use tokio::task::{JoinSet, LocalSet};
use tokio::time::{Instant, MissedTickBehavior, sleep_until};

use self::hub::Hub;
pub use self::repair::{Repair, repair};
use self::succession::Succession;
use crate::config::Home;
use crate::workers::git::{Lookout, Trash};
use crate::workers::process::{Keeper, platform, socket};

/// How long it stays with nothing to do, so that a script's next command finds it.
const LINGER: Duration = Duration::from_secs(2);
/// How often a ledger that has fallen behind is tried again.
const RETRY: Duration = Duration::from_secs(1);
/// How long after something has happened its memory is given back.
const TIDYING: Duration = Duration::from_secs(1);

/// Why a supervisor exits. Unless it is done, its socket stays, as a sign that another should come.
#[derive(Debug, PartialEq, Eq)]
enum Parting {
    Done,
    Succeeded,
    KeeperDied,
}

/// Runs as the keeper's child. It returns only if it cannot start.
pub async fn run(home: Home, common_dir: &Path) -> Result<()> {
    let keeper = Keeper::inherited()?;
    let local = LocalSet::new();
    let served = local.run_until(async {
        // The keeper tells where the repository was when it started.
        let common_dir = home.repository().unwrap_or_else(|| common_dir.into());
        let succession = Succession::new(&home, &common_dir);
        let (hub, listener) = start(home, &common_dir, keeper.clone()).await?;
        let parting = tokio::select! {
            parting = serve(&hub, listener, succession) => parting,
            _ = keeper.lost() => Parting::KeeperDied,
        };
        tracing::info!("exiting: {parting:?}");
        if parting == Parting::Done {
            let _ = std::fs::remove_file(hub.home.socket());
            Lookout::clear_scratch(&hub.home.lookout());
            keeper.dismiss();
        }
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
    platform::tighten_heap();
    // Each route takes several descriptors, and the usual soft limit on macOS is 256.
    let files = getrlimit(Resource::Nofile);
    let wanted = files.maximum.unwrap_or(u64::MAX).min(10_240).max(files.current.unwrap_or(0));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..files });

    let leftovers = Trash::left_in(home.scratch());
    home.create()?;
    let path = home.socket();
    let hub = Hub::open(home, common_dir, keeper).await?;
    hub.disposal()(leftovers);
    // The lock is ours, so a socket that is here was left by a supervisor that died.
    let _ = std::fs::remove_file(&path);
    let listener =
        socket::bind(&path).with_context(|| format!("cannot make {}", path.display()))?;
    std::fs::set_permissions(&path, Permissions::from_mode(0o600))?;
    listener.set_nonblocking(true)?;
    // This tells the command that started us to connect.
    rustix::stdio::dup2_stderr(File::create("/dev/null")?)?;
    tracing::info!("listening, as process {}", std::process::id());
    Ok((hub, UnixListener::from_std(listener)?))
}

async fn serve(hub: &Rc<Hub>, listener: UnixListener, mut succession: Succession) -> Parting {
    let mut sessions = JoinSet::new();
    let mut changes = hub.changes();
    let mut retries = tokio::time::interval(RETRY);
    retries.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut tidy_at = None;
    loop {
        // What the ledger has yet to take would be lost with this process.
        let is_behind = hub.backlog.awaits_room();
        let idle = sessions.is_empty() && hub.roster.is_idle() && !is_behind;
        // The client that asked for the stop may have gone before it was answered.
        if idle && hub.is_stopping() {
            return Parting::Done;
        }
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) if stream.peer_cred().is_ok_and(|peer| peer.uid() == geteuid().as_raw()) => {
                    if !is_behind && !hub.is_stopping() && succession.is_due().await {
                        return Parting::Succeeded;
                    }
                    sessions.spawn_local(callers::serve(Rc::clone(hub), stream));
                }
                Ok(_) => tracing::warn!("turned away another user's connection"),
                Err(error) => {
                    tracing::warn!("cannot accept a client: {error}");
                    tokio::time::sleep(LINGER).await;
                }
            },
            Some(ended) = sessions.join_next() => {
                hub.shed();
                if ended.is_ok_and(|end| end == session::End::Stopped) && !hub.backlog.awaits_room() {
                    return Parting::Done;
                }
            }
            _ = changes.changed() => {}
            () = tokio::time::sleep(LINGER), if idle => return Parting::Done,
            _ = retries.tick(), if hub.backlog.trouble().is_some() => drop(hub.catch_up()),
            () = sleep_until(tidy_at.unwrap_or_else(Instant::now)), if tidy_at.is_some() && !idle => {
                platform::give_back_memory();
                tidy_at = None;
                continue;
            }
        }
        tidy_at.get_or_insert_with(|| Instant::now() + TIDYING);
    }
}
