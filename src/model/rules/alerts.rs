//! Raises each alert once.

use crate::model::{Alert, Route, RouteState, Run, TaskId};

pub(super) fn raise(run: &mut Run, task: TaskId, is_part: bool) {
    let is_asking = |route: &&Route| route.state() == RouteState::Asking && route.ending.is_none();
    let mut due = Vec::from_iter(run.routes.iter().filter(is_asking).map(|r| Alert::Asking(r.id)));
    // A task's end is told once for each spell of work, not again after each edit by hand.
    let told = run.alerts.iter().find(|alert| !matches!(alert, Alert::Asking(_))).copied();
    let told = told.filter(|_| !run.routes.iter().any(Route::is_in_agents_hands));
    let awaits_a_decision = run.end.is_none()
        && run.landing.is_none()
        && run.is_ranked()
        // The plan merges a part that is ready.
        && !(is_part && run.leader.is_some())
        && run.routes.iter().any(Route::is_judged);
    due.extend(
        told.or(awaits_a_decision.then(|| run.leader.map_or(Alert::Failed(task), Alert::Pick))),
    );

    if run.plan.alerts.command.is_some() {
        let is_new = |alert: &&Alert| !run.alerts.contains(alert) && !run.unsent.contains(alert);
        run.unsent.extend(Vec::from_iter(due.iter().filter(is_new)));
    }
    run.alerts = due;
}
