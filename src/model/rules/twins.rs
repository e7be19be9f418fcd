//! Routes that hand in identical trees are checked once.

use crate::model::{Cause, CheckStep, Evidence, Journal, Measures, Phase, Route, Run};

/// Lets a route wait for a twin's checks, and take their results once they are final.
pub(super) fn share(run: &mut Run, index: usize, journal: &mut Journal) {
    let route = &run.routes[index];
    let waits = match (&route.phase, &route.ending, route.current_evidence()) {
        (Phase::Checking(Cause::Turn, CheckStep::Share), None, Some(_)) => true,
        // A person's edit or order is always measured.
        (Phase::Checking(Cause::Turn, CheckStep::Measure), None, Some(own)) => {
            // So is a tree that is handed in again, since what failed it may have been mended.
            let is_retry = route.attempts.iter().any(|attempt| attempt.tree == own.tree);
            if is_retry || own.measures != Measures::default() || !own.reviews.is_empty() {
                return;
            }
            false
        }
        _ => return,
    };
    let twins =
        || run.routes.iter().filter_map(|other| Some((other, twin_evidence(route, other)?)));
    let is_at_it = |(other, _): &(&Route, _)| {
        let is_checked =
            matches!(other.phase, Phase::Checking(_, CheckStep::Measure | CheckStep::Judge));
        is_checked && other.ending.is_none()
    };
    let finished = twins().find(|twin| twin.1.measures.complete && !is_at_it(twin));
    // A flake is one whichever of the two met it.
    let rolls = finished.map_or_default(|(twin, _)| twin.rolls.clone());
    let (step, evidence) = match finished {
        Some((twin, evidence)) => {
            journal.note(
                route.id,
                "shared",
                format!("it has the files of {}, and takes its checks", twin.id),
            );
            let asked_alike = run.plan.lane(route).critics == run.plan.lane(twin).critics
                && route.follow_ups.is_empty()
                && twin.follow_ups.is_empty();
            let reviews = if asked_alike { evidence.reviews.clone() } else { Vec::new() };
            // The guards also list what each agent left untracked, so they run for each.
            let inspection = route.evidence.as_ref().and_then(|own| own.inspection.clone());
            (CheckStep::Judge, Some(Evidence { reviews, inspection, ..evidence.clone() }))
        }
        None if twins().any(|twin| is_at_it(&twin)) == waits => return,
        None if waits => (CheckStep::Measure, None),
        None => (CheckStep::Share, None),
    };
    let route = &mut run.routes[index];
    route.rolls.extend(rolls);
    route.evidence = evidence.or(route.evidence.take());
    route.enter(Phase::Checking(Cause::Turn, step));
}

/// What another route has of the same change, even if that route has moved on since.
fn twin_evidence<'a>(route: &Route, other: &'a Route) -> Option<&'a Evidence> {
    let (own, theirs) = (route.snapshot.as_ref()?, other.snapshot.as_ref()?);
    let is_twin = other.id != route.id && own.fork == theirs.fork;
    other.evidence.as_ref().filter(|evidence| is_twin && evidence.tree == own.tree)
}
