//! A person accepts a route's changes to existing tests.

use crate::model::{Cause, CheckStep, Journal, Phase, Problem, RouteId, Run, TreeId, count};

/// `tree` is the one that the person was shown.
pub(super) fn accept(
    run: &mut Run,
    id: RouteId,
    tree: &TreeId,
    journal: &mut Journal,
) -> Result<(), Problem> {
    let route = run.open_route(id)?.clone();
    if route.tree().is_some_and(|now| now != tree) {
        return Err(Problem::new(format!("{id} has changed since its tests were shown"))
            .hint("look at them again once it has been checked"));
    }
    let Some(doubts) = run.awaiting_acceptance(&route) else {
        return Err(Problem::new(format!("{id} has nothing to accept")));
    };
    let detail = format!(
        "{} on tree {}, content {:.12}: {}",
        count(doubts.changes.total, "change"),
        tree.short(),
        doubts.digest,
        doubts.reasons.shown.join("; "),
    );
    journal.person(id, "accepted", detail);
    journal.on(run.grounds(id));
    let accepted = run.route_mut(id);
    accepted.accepted.push(doubts.digest);
    if accepted.is_judged() {
        accepted.enter(Phase::Checking(Cause::Person, CheckStep::Judge));
    }
    Ok(())
}
