//! The disk that the tasks use, in bytes, and what `clean` frees of it.

use std::ops::Add;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{TaskId, TaskState};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cleaning {
    /// None means all of them, and the checkouts that they share.
    pub tasks: Vec<TaskId>,
    pub dry_run: bool,
    /// Also delete the snapshots, the vaults and the ledger's lines.
    pub forget: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Disk {
    pub folder: PathBuf,
    pub tasks: Vec<TaskDisk>,
    /// The proving checkouts and the spare worktrees.
    pub checkouts: Share,
    pub ledger: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskDisk {
    pub id: TaskId,
    pub state: TaskState,
    pub title: String,
    pub worktrees: Share,
    pub records: Share,
    /// Vaults and agents' conversations. Snapshots are in the repository, and are not counted.
    pub saved: Share,
    pub forgotten: bool,
    /// Why a worktree was kept.
    pub troubles: Vec<String>,
}

/// What was used before, and how much of it was freed or would be.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Share {
    pub used: u64,
    pub freed: u64,
}

impl Add for Share {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { used: self.used + other.used, freed: self.freed + other.freed }
    }
}

impl TaskDisk {
    pub fn total(&self) -> Share {
        self.worktrees + self.records + self.saved
    }
}

impl Disk {
    pub fn total(&self) -> Share {
        let shared = self.checkouts + Share { used: self.ledger, freed: 0 };
        self.tasks.iter().map(TaskDisk::total).fold(shared, Share::add)
    }
}
