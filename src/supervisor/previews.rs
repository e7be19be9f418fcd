//! The previews that clients want. They are not stored: each ends with the last client to want it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::hub::Hub;
use crate::model::{Duty, Job, Problem, RouteId, Ticket, TreeId};

#[derive(Default)]
pub struct Previews {
    wanted: RefCell<BTreeMap<RouteId, Weak<Preview>>>,
    last: RefCell<Ticket>,
}

/// One snapshot's site.
pub struct Preview {
    hub: Rc<Hub>,
    route: RouteId,
    ticket: Ticket,
    tree: Option<TreeId>,
    /// Its address, or why it has none. `None` while it starts.
    outcome: RefCell<Option<Result<String, Problem>>>,
}

impl Preview {
    /// An error is final.
    pub fn outcome(&self) -> Option<Result<String, Problem>> {
        if let Err(problem) = self.stands() {
            self.outcome.replace(Some(Err(problem)));
        }
        self.outcome.borrow().clone()
    }

    fn stands(&self) -> Result<(), Problem> {
        let (id, task) = (self.route, self.hub.task(self.route.task)?);
        let route = task.route(id)?.1;
        let why = match &route.snapshot {
            _ if route.is_over() || route.ending.is_some() || self.hub.is_stopping() => "has ended",
            None => "has handed in no files yet",
            Some(snapshot) if Some(&snapshot.tree) != self.tree.as_ref() => "has changed",
            Some(_) => return Ok(()),
        };
        Err(Problem::new(format!("no preview: {id} {why}")))
    }

    fn job(&self) -> Option<Job> {
        let has_ended = self.outcome().is_some_and(|outcome| outcome.is_err());
        (!has_ended).then_some(Job::Route(self.route, Duty::Preview, self.ticket))
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        self.hub.follow_through();
    }
}

impl Previews {
    fn of(&self, route: RouteId) -> Option<Rc<Preview>> {
        self.wanted.borrow().get(&route)?.upgrade()
    }

    pub fn jobs(&self) -> Vec<Job> {
        self.wanted.borrow().values().filter_map(|preview| preview.upgrade()?.job()).collect()
    }
}

impl Hub {
    /// The route's preview, which runs for as long as somebody holds it.
    pub fn preview(self: &Rc<Self>, route: RouteId) -> Rc<Preview> {
        if let Some(running) = self.previews.of(route).filter(|preview| preview.job().is_some()) {
            return running;
        }
        let task = self.task(route.task).ok();
        let tree = task.and_then(|task| task.route(route).ok()?.1.tree().cloned());
        let ticket = self.previews.last.borrow_mut().advance();
        let preview =
            Rc::new(Preview { hub: Rc::clone(self), route, ticket, tree, outcome: None.into() });
        self.previews.wanted.borrow_mut().insert(route, Rc::downgrade(&preview));
        self.follow_through();
        preview
    }

    pub fn report_preview(&self, route: RouteId, outcome: Result<String, Problem>) {
        if let Some(preview) = self.previews.of(route) {
            preview.outcome.replace(Some(outcome));
            self.announce();
        }
    }
}
