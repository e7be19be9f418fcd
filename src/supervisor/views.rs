//! What each route shows besides its stored state: its terminal and its diff.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;
use tokio::task::{spawn_blocking, spawn_local};

use super::hub::Hub;
use crate::model::{Diff, RouteId, TaskId, TreeId};
use crate::protocol::screen::DefaultColours;
use crate::workers::pty::{TapeEvent, Terminal};

#[derive(Default)]
pub struct Views {
    routes: RefCell<BTreeMap<RouteId, View>>,
    colours: RefCell<Option<DefaultColours>>,
}

#[derive(Default)]
struct View {
    terminal: Option<Terminal>,
    /// Shown in place of the route's own while its landing is being committed.
    landing_terminal: Option<Terminal>,
    /// While the worktree is watched.
    live: Option<Arc<Diff>>,
    /// Otherwise that of a snapshot, once it has been worked out.
    saved: Option<(TreeId, Option<Arc<Diff>>)>,
    snapshots: Arc<Mutex<()>>,
}

impl Views {
    fn with<T>(&self, route: RouteId, act: impl FnOnce(&mut View) -> T) -> T {
        act(self.routes.borrow_mut().entry(route).or_default())
    }

    /// Held over a snapshot and its report, so that reports come in the order of the snapshots.
    pub fn snapshot_lock(&self, route: RouteId) -> Arc<Mutex<()>> {
        self.with(route, |view| Arc::clone(&view.snapshots))
    }

    pub fn forget(&self, task: TaskId) {
        self.routes.borrow_mut().retain(|route, _| route.task != task);
    }

    pub fn live_diff(&self, route: RouteId) -> Option<Arc<Diff>> {
        self.routes.borrow().get(&route)?.live.clone()
    }

    /// A person is typing to this route, so its echo goes before the others' output.
    pub fn make_way_for(&self, route: RouteId) {
        let routes = self.routes.borrow();
        let others = routes.iter().filter(|(id, _)| **id != route);
        others.flat_map(|(_, view)| &view.terminal).for_each(Terminal::give_way);
    }

    pub fn set_colours(&self, colours: DefaultColours) {
        self.colours.replace(Some(colours));
        let routes = self.routes.borrow();
        routes.values().flat_map(|view| &view.terminal).for_each(|t| t.set_colours(colours));
    }
}

impl Hub {
    /// The terminal that the route's setup and agents run in.
    pub fn terminal(&self, route: RouteId) -> Result<Terminal> {
        if let Some(terminal) = self.views.with(route, |view| view.terminal.clone()) {
            return Ok(terminal);
        }
        self.task(route.task)?.route(route)?;
        // A full disk, or the tape of a newer version, must not cost the agent its life.
        let terminal = Terminal::open(&self.home.tape(route)).unwrap_or_else(|error| {
            let terminal = Terminal::unrecorded(Default::default());
            let notice = crate::model::one_line(&format!("Not recorded: {error:#}"), 500) + "\r\n";
            terminal.play(TapeEvent::Output(notice.as_str().into()));
            terminal
        });
        if let Some(colours) = *self.views.colours.borrow() {
            terminal.set_colours(colours);
        }
        Ok(self.views.with(route, |view| view.terminal.insert(terminal).clone()))
    }

    /// The terminal that a person sees and types into.
    pub fn shown_terminal(&self, route: RouteId) -> Result<Terminal> {
        let landing = self.views.with(route, |view| view.landing_terminal.clone());
        landing.map_or_else(|| self.terminal(route), Ok)
    }

    pub fn set_landing_terminal(&self, route: RouteId, terminal: Option<Terminal>) {
        self.views.with(route, |view| view.landing_terminal = terminal);
        self.announce();
    }

    pub fn set_live_diff(&self, route: RouteId, diff: Option<Arc<Diff>>) {
        diff.iter().for_each(|diff| self.record_diff(route, diff));
        self.views.with(route, |view| view.live = diff);
        self.announce();
    }

    /// `None` while there is none yet. One that has to be worked out is announced when it is.
    pub fn diff(self: &Rc<Self>, id: RouteId) -> Option<Arc<Diff>> {
        if let Some(live) = self.views.live_diff(id) {
            return Some(live);
        }
        let task = self.task(id.task).ok()?;
        let (run, route) = task.route(id).ok()?;
        let snapshot = route.snapshot.clone().filter(|_| route.ending.is_none())?;
        let known = self.views.with(id, |view| view.saved.clone());
        if let Some((_, diff)) = known.filter(|(tree, _)| *tree == snapshot.tree) {
            return diff;
        }
        let tree = snapshot.tree.clone();
        self.views.with(id, |view| view.saved = Some((tree.clone(), None)));
        let (hub, repo) = (Rc::clone(self), self.repo(id.task, run));
        spawn_local(async move {
            let diff =
                spawn_blocking(move || repo.diff(&snapshot).unwrap_or_else(|e| no_diff(&e))).await;
            hub.views.with(id, |view| view.saved = Some((tree, diff.ok().map(Arc::new))));
            hub.announce();
        });
        None
    }
}

pub fn no_diff(error: &anyhow::Error) -> Diff {
    Diff { notice: Some(format!("No diff: {error:#}.")), ..Diff::default() }
}
