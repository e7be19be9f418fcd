//! When a supervisor gives way to another: its program was replaced, or its repository has moved.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::ledger::Ledger;
use super::repair::back_up;
use crate::config::{Home, point};
use crate::model::{Stage, Triage};
use crate::workers::git::Repo;
use crate::workers::process::{Env, Launch};

/// For a new program to print its version.
const TRIAL_LIMIT: Duration = Duration::from_secs(10);

/// Tells one content of the program's file from another.
type Stamp = (u64, u64, SystemTime, u32);

pub struct Succession {
    home: Home,
    common_dir: PathBuf,
    /// That of this program, or of a later one that did not run.
    known: Option<Stamp>,
}

impl Succession {
    pub fn new(home: &Home, common_dir: &Path) -> Self {
        Self { known: stamp(home), home: home.clone(), common_dir: common_dir.into() }
    }

    /// Asked as each client connects, so nothing is polled.
    pub async fn is_due(&mut self) -> bool {
        if self.home.repository().is_some_and(|now| now != self.common_dir) {
            return true;
        }
        let now = stamp(&self.home);
        // A file that is half copied, or broken, would take every agent down with it.
        std::mem::replace(&mut self.known, now) != now && runs(&self.home.program()).await
    }
}

fn stamp(home: &Home) -> Option<Stamp> {
    let file = home.program().metadata().ok()?;
    Some((file.ino(), file.len(), file.modified().ok()?, file.mode()))
}

async fn runs(program: &Path) -> bool {
    let launch = Launch::new(program, Path::new("/"), Env::current()).args(["--version"]);
    let mut command = tokio::process::Command::from(launch.command());
    let ran = tokio::time::timeout(TRIAL_LIMIT, command.kill_on_drop(true).output()).await;
    matches!(ran, Ok(Ok(output)) if output.status.success())
}

/// Brings the tasks and the checkouts in line with where the repository is now.
pub fn follow_move(home: &Home, ledger: &Ledger, common_dir: &Path) -> Result<()> {
    let link = home.folder().join("settled");
    match link.read_link() {
        Ok(old) if old == common_dir => return Ok(()),
        Ok(old) => {
            tracing::info!("the repository has moved from {}", old.display());
            for mut task in ledger.tasks()? {
                let checkout = match (&mut task.stage, &mut task.triage) {
                    (Stage::Approved(run), _) => &mut run.plan.origin.checkout,
                    (_, Some(Triage::Pending(brief))) => &mut brief.checkout,
                    _ => continue,
                };
                if let Some(now) = moved(checkout.as_ref(), &old, common_dir) {
                    *checkout = now.into();
                    ledger.store(Some(&task), &[])?;
                    back_up(home, &task);
                }
            }
            Repo::at(common_dir, common_dir, Env::current()).relink_checkouts(home.folder())?;
        }
        Err(_) => {}
    }
    point(&link, common_dir)
}

/// Where a checkout is, if it went along when its git folder moved from `old` to `new`.
fn moved(checkout: &Path, old: &Path, new: &Path) -> Option<PathBuf> {
    let mut levels = old.ancestors().zip(new.ancestors());
    let now = levels.find_map(|(old, new)| Some(new.join(checkout.strip_prefix(old).ok()?)))?;
    now.join(".git").exists().then(|| now.components().collect())
}
