//! The actions that decide something: they end in an order to the supervisor.

use crate::app::layer::{Blank, Confirm, Content, Field, Layer, Pager, Purpose};
use crate::app::open::Kill;
use crate::app::{App, Call};
use crate::model::{Order, Problem, Route, RouteState};

impl App {
    pub(in crate::app) fn order(&mut self, order: Order) {
        if let Some(open) = &self.open {
            self.call(Call::Order(open.selected.task, order, None));
        }
    }

    pub(super) fn kill(&mut self) {
        let Some(open) = &mut self.open else { return };
        let id = open.selected;
        if let Some((_, route)) = open.route().filter(|(_, route)| route.is_over()) {
            let state = route.state();
            return self.note(format!("{id} is {state} already"));
        }
        open.kills.retain(|kill| kill.route != id);
        open.kills.push(Kill { route: id, finished: false, regretted: false });
        self.order(Order::Kill(id, None));
    }

    /// Restores the last route that was killed from here, or else the selected one.
    pub(super) fn undo(&mut self) {
        let Some(open) = &mut self.open else { return };
        let is_down = |route: &Route| route.is_over() || route.state() == RouteState::Failed;
        let route = match open.kills.iter().rposition(|kill| !kill.regretted) {
            Some(at) if open.kills[at].finished => open.kills.remove(at).route,
            Some(at) => return open.kills[at].regretted = true,
            None if open.route().is_some_and(|(_, route)| is_down(route)) => open.selected,
            None => return self.note("There is no kill to undo"),
        };
        (open.selected, open.chosen) = (route, true);
        self.order(Order::Restore(route));
    }

    pub(super) fn pick(&mut self) {
        let Some((run, route)) = self.route() else { return };
        let id = route.id;
        if !route.is_judged() || route.ending.is_some() {
            let state =
                route.ending.as_ref().map_or(route.state().to_string(), |_| "stopping".into());
            let problem = Problem::new(format!("{id} is {state}"));
            return self.complain(match run.end {
                Some(_) => problem,
                None => problem.hint("a route can be picked once its checks are done"),
            });
        }
        let focus = match (route.is_ready(), &run.plan.origin.target) {
            (false, _) => Some(Blank::Reason),
            (true, None) => Some(Blank::Branch),
            (true, Some(_)) => None,
        };
        let (reason, branch) = (Field::line(""), Field::line(""));
        let confirm =
            Confirm { route: id, reason, branch, pull_request: false, focus, problem: None };
        self.layers.push(Layer::Confirm(Box::new(confirm)));
    }

    pub(super) fn feedback(&mut self) {
        if let Some(route) = self.open.as_ref().map(|open| open.selected)
            && !self.send_comments(route)
        {
            self.prompt(Purpose::Feedback(route), Field::page());
        }
    }

    pub(super) fn check(&mut self) {
        if let Some(open) = &self.open {
            self.order(Order::Check(open.selected));
        }
    }

    pub(super) fn waive(&mut self) {
        let Some(run) = self.run() else { return };
        let Some(name) = run.red_on_base().next().map(|(gate, _)| gate.name.clone()) else {
            return self.note("No required gate fails on the base");
        };
        self.order(Order::Waive(name));
    }

    /// Frees the step that the banner names.
    pub(super) fn free(&mut self) {
        let Some(run) = self.run() else { return };
        let Some(step) = run.sandbox_error().map(|error| error.step.to_owned()) else {
            return self.note("The sandbox has stopped nothing");
        };
        self.order(Order::Free(step));
    }

    /// Shows what there is to accept, and accepts it only where it is shown.
    pub(super) fn accept(&mut self) {
        if let Some(Pager { content: Content::TestChanges(route, tree), .. }) = self.pager() {
            let order = Order::Accept(*route, tree.clone());
            self.layers.pop();
            return self.order(order);
        }
        let Some((run, route)) = self.route() else { return };
        let Some(tree) = run.awaiting_acceptance(route).and(route.tree()).cloned() else {
            return self.note(format!("{} has nothing to accept", route.id));
        };
        self.page_through(Content::TestChanges(route.id, tree), Some(0));
    }

    pub(super) fn cross_test(&mut self) {
        if self.run().is_some_and(|run| run.end.is_none()) {
            self.order(Order::CrossTest);
        }
        self.page_through(Content::Matrix, Some(0));
    }

    pub(super) fn close_task(&mut self) {
        if self.open.as_ref().is_some_and(|open| open.task.is_some()) {
            self.order(Order::Close(None));
        }
    }
}
