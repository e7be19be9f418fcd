//! How the agents of a pipeline hand their route on.

use crate::model::{Cause, Journal, NO_CHECK, Next, Phase, Problem, RouteId, Run, Verdict};

/// Takes a stage that passed on to the next, or to the wait before it. False if the verdict stands.
pub(super) fn hand_over(
    run: &mut Run,
    id: RouteId,
    verdict: &Verdict,
    cause: Cause,
    journal: &mut Journal,
) -> bool {
    let route = &run.routes[usize::from(id.index)];
    // With no check at all there is nothing to look at yet, and the last stage is flagged for it.
    let passed = *verdict == Verdict::Pass || *verdict == Verdict::Flag(NO_CHECK.into());
    let Some(next) = run.next_leg(route).filter(|_| passed) else { return false };
    // No agent starts on top of a person who is editing.
    if next.needs_approval || cause == Cause::Person {
        let (number, agent) = (route.leg + 2, &next.lane.first.agent);
        let why =
            format!("stage {number}, by {agent}, waits for `photofinish approve {}`", id.task);
        journal.note(id, "paused", &why);
        run.route_mut(id).enter(Phase::Paused(why));
    } else {
        begin_next(run, id, journal);
        run.route_mut(id).work();
    }
    true
}

/// A person lets the next stage start, also after one that was flagged.
pub(super) fn proceed(run: &mut Run, id: RouteId, journal: &mut Journal) -> Result<(), Problem> {
    let route = run.open_route(id)?.clone();
    if run.next_leg(&route).is_none()
        || !matches!(route.phase, Phase::Paused(_) | Phase::Flagged(_))
    {
        return Err(Problem::new(format!(
            "{id} is {}, and no stage waits for approval",
            route.state()
        )));
    }
    let on = route.snapshot.map_or_default(|snapshot| format!(" on {}", snapshot.commit));
    journal.person(id, "approved", format!("stage {}{on}", route.leg + 2));
    begin_next(run, id, journal);
    run.route_mut(id).enter(Phase::Queued(Next::Work));
    Ok(())
}

/// The new agent gets the files, and nothing of what was said or tried.
fn begin_next(run: &mut Run, id: RouteId, journal: &mut Journal) {
    let route = &mut run.routes[usize::from(id.index)];
    route.count_instructed_round();
    (route.leg, route.rung, route.talk.fell_back) = (route.leg + 1, 0, None);
    (route.session, route.evidence) = (None, None);
    route.inherited = route.tree().cloned();
    route.attempts.clear();
    journal.note(id, "stage", format!("{}, by {}", route.leg + 1, run.plan.agent(route)));
}
