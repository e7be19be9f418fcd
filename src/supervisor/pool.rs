//! Hands out the proving checkouts, which keep their dependencies and build caches between uses.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex as SyncMutex, PoisonError};
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::timeout;

use crate::model::Job;

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Pool {
    /// For setup, gates and the camera. `[limits] checks` bounds these.
    pub proving: Shelf,
    /// For critics, who run for minutes, cost the machine little, and get no seeded files.
    pub reading: Shelf,
    /// For the writer, which reads the base.
    pub writing: Shelf,
    /// For previews, which last as long as a person likes and must hold up no check.
    pub showing: Shelf,
    /// For measuring a base, which one job does while the others wait for its results.
    pub bases: Turns,
    /// For making worktrees.
    pub disk: Disk,
}

/// Lets one worktree be made for each core. Made all at once, the first would be as late as the last.
pub struct Disk {
    free: Arc<Semaphore>,
    lanes: u32,
}

impl Default for Disk {
    fn default() -> Self {
        let lanes = std::thread::available_parallelism().map_or(1, usize::from).max(2);
        Self { free: Arc::new(Semaphore::new(lanes)), lanes: lanes as u32 }
    }
}

impl Disk {
    /// `None` once it has waited so long that those ahead may be stuck, as on a network.
    pub async fn turn(&self) -> Option<OwnedSemaphorePermit> {
        timeout(PATIENCE, Arc::clone(&self.free).acquire_owned()).await.ok()?.ok()
    }

    /// Returns once the worktrees that are waited for now have all been made.
    pub async fn give_way(&self) {
        drop(timeout(PATIENCE, self.free.acquire_many(self.lanes)).await);
    }
}

/// A lock for each file.
#[derive(Default)]
pub struct Turns(SyncMutex<BTreeMap<PathBuf, Arc<Mutex<()>>>>);

impl Turns {
    pub async fn take(&self, file: &Path) -> OwnedMutexGuard<()> {
        let lock = {
            let mut locks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            locks.retain(|_, lock| Arc::strong_count(lock) > 1);
            Arc::clone(locks.entry(file.into()).or_default())
        };
        lock.lock_owned().await
    }
}

#[derive(Default)]
pub struct Shelf {
    slots: Arc<SyncMutex<Vec<Slot>>>,
    freed: watch::Sender<()>,
    /// Whoever has waited longest is served first.
    queue: Mutex<()>,
}

struct Slot {
    busy: bool,
    last: Job,
}

/// The use of one checkout, until it is dropped.
pub struct Lease {
    pub slot: usize,
    slots: Arc<SyncMutex<Vec<Slot>>>,
    freed: watch::Sender<()>,
}

impl Shelf {
    pub async fn lease(&self, job: Job, limit: usize) -> Lease {
        let _turn = self.queue.lock().await;
        let mut freed = self.freed.subscribe();
        loop {
            if let Some(slot) = self.take(job, limit) {
                return Lease { slot, slots: Arc::clone(&self.slots), freed: self.freed.clone() };
            }
            let _ = freed.changed().await;
        }
    }

    /// Prefers the checkout that last held this route, since it has the least to rebuild.
    fn take(&self, job: Job, limit: usize) -> Option<usize> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        if slots.iter().filter(|slot| slot.busy).count() >= limit {
            return None;
        }
        let free = slots.iter().enumerate().filter(|(_, slot)| !slot.busy);
        let best = free.min_by_key(|(_, slot)| slot.last.route() != job.route());
        let index = best.map_or(slots.len(), |(index, _)| index);
        let taken = Slot { busy: true, last: job };
        match slots.get_mut(index) {
            Some(slot) => *slot = taken,
            None => slots.push(taken),
        }
        Some(index)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)[self.slot].busy = false;
        self.freed.send_replace(());
    }
}
