//! Shares one system watcher among all routes, and gathers each route's events as hints.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use notify::{Config, ErrorKind, Event, EventKindMask, PathOp, RecommendedWatcher, Watcher};

/// Past this many paths, a full scan is cheaper than looking at each.
const MAX_HINTS: usize = 500;

/// What may have changed.
#[derive(Default)]
pub struct Hints {
    pub paths: BTreeSet<PathBuf>,
    /// Events were dropped, so anything may have.
    pub lost: bool,
}

impl Hints {
    pub fn lost() -> Self {
        Self { paths: BTreeSet::new(), lost: true }
    }

    fn is_empty(&self) -> bool {
        !self.lost && self.paths.is_empty()
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One route's hints that are yet to be acted on.
pub struct Inbox {
    state: Mutex<State>,
    changed: Condvar,
    /// Starts a thread that attends to it, and says whether it could.
    summon: Box<dyn Fn() -> bool + Send + Sync>,
}

struct State {
    /// `None` once it is closed.
    hints: Option<Hints>,
    is_attended: bool,
}

impl Inbox {
    /// The caller attends to it at first.
    pub fn new(summon: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        let state = Mutex::new(State { hints: Some(Hints::default()), is_attended: true });
        Self { state, changed: Condvar::new(), summon: Box::new(summon) }
    }

    /// With no path, says that events were lost.
    fn push(&self, path: Option<&Path>) {
        let mut state = lock(&self.state);
        let Some(hints) = state.hints.as_mut() else { return };
        match path {
            Some(path) if hints.paths.len() < MAX_HINTS => {
                hints.paths.insert(path.into());
            }
            _ => hints.lost = true,
        }
        state.is_attended = state.is_attended || (self.summon)();
        self.changed.notify_one();
    }

    pub fn close(&self) {
        lock(&self.state).hints = None;
        self.changed.notify_one();
    }

    /// False while there is a hint. Otherwise the next one summons a new thread.
    pub fn leave(&self) -> bool {
        let mut state = lock(&self.state);
        state.is_attended = !state.hints.as_ref().is_none_or(Hints::is_empty);
        !state.is_attended
    }

    /// Sleeps until there is a hint or the inbox is closed.
    pub fn wait(&self, at_most: Duration) {
        let idle = |it: &mut State| it.hints.as_ref().is_some_and(Hints::is_empty);
        drop(self.changed.wait_timeout_while(lock(&self.state), at_most, idle));
    }

    /// Sleeps through any hints, but not past the closing.
    pub fn rest(&self, time: Duration) {
        drop(self.changed.wait_timeout_while(lock(&self.state), time, |it| it.hints.is_some()));
    }

    pub fn take_after(&self, time: Duration) -> Option<Hints> {
        self.rest(time);
        lock(&self.state).hints.as_mut().map(std::mem::take)
    }
}

/// Who hears of each watched folder.
type Listeners = Mutex<HashMap<PathBuf, Vec<Arc<Inbox>>>>;

/// Linux gives a user 128 watchers for all their programs, so this process takes one. It lives for
/// as long as a route uses it.
pub struct Hub {
    watcher: Mutex<RecommendedWatcher>,
    listeners: Arc<Listeners>,
}

impl Hub {
    pub fn shared() -> notify::Result<Arc<Self>> {
        static SHARED: Mutex<Weak<Hub>> = Mutex::new(Weak::new());
        let mut shared = lock(&SHARED);
        if let Some(hub) = shared.upgrade() {
            return Ok(hub);
        }
        let listeners = Arc::<Listeners>::default();
        // Reading a file must not count as an event, or each diff would set off the next.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let heard = listeners.clone();
        let watcher = RecommendedWatcher::new(move |event| deliver(&heard, event), config)?;
        let hub = Arc::new(Self { watcher: Mutex::new(watcher), listeners });
        *shared = Arc::downgrade(&hub);
        Ok(hub)
    }

    /// Watches folders, without what is under them. False if the system would not watch them all.
    pub fn watch(&self, folders: &[PathBuf], inbox: &Arc<Inbox>) -> bool {
        let mut watcher = lock(&self.watcher);
        for folder in folders {
            let mut listeners = lock(&self.listeners);
            let inboxes = listeners.entry(folder.clone()).or_default();
            if !inboxes.iter().any(|it| Arc::ptr_eq(it, inbox)) {
                inboxes.push(inbox.clone());
            }
        }
        apply(&mut watcher, folders.iter().map(PathOp::watch_non_recursive).collect())
    }

    pub fn unwatch(&self, folders: impl IntoIterator<Item = PathBuf>, inbox: &Arc<Inbox>) {
        let mut watcher = lock(&self.watcher);
        let mut unheard = Vec::new();
        for folder in folders {
            let mut listeners = lock(&self.listeners);
            let Some(inboxes) = listeners.get_mut(&folder) else { continue };
            inboxes.retain(|it| !Arc::ptr_eq(it, inbox));
            if inboxes.is_empty() {
                listeners.remove(&folder);
                unheard.push(PathOp::unwatch(folder));
            }
        }
        apply(&mut watcher, unheard);
    }
}

/// A folder that has gone in the meantime is no failure: its parent reports that.
fn apply(watcher: &mut RecommendedWatcher, mut operations: Vec<PathOp>) -> bool {
    let mut complete = true;
    while !operations.is_empty()
        && let Err(error) = watcher.update_paths(operations)
    {
        match error.source.kind {
            ErrorKind::MaxFilesWatch => return false,
            ErrorKind::PathNotFound | ErrorKind::WatchNotFound => {}
            _ => complete = false,
        }
        operations = error.remaining;
    }
    complete
}

fn deliver(listeners: &Listeners, event: notify::Result<Event>) {
    let listeners = lock(listeners);
    match event {
        Ok(event) if !event.need_rescan() => {
            for path in &event.paths {
                let folders = path.ancestors().take(2).filter_map(|folder| listeners.get(folder));
                folders.flatten().for_each(|inbox| inbox.push(Some(path)));
            }
        }
        _ => listeners.values().flatten().for_each(|inbox| inbox.push(None)),
    }
}
