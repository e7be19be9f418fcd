//! A person frees a step from the sandbox; and what jobs report of the sandbox and the user's side.

use crate::model::{
    Cause, Denial, Journal, Measures, Next, Phase, Problem, RouteId, Run, SETUP, SHOTS,
    SandboxError,
};

/// The ledger keeps them all.
const MAX_DISTURBANCES: usize = 6;

/// What the step did not pass while confined is measured again.
pub(super) fn free(run: &mut Run, step: &str, journal: &mut Journal) -> Result<(), Problem> {
    let gate = run.plan.gates.iter().position(|gate| gate.name == step);
    let mut steps = Vec::from_iter(run.plan.gates.iter().map(|gate| gate.name.as_str()));
    steps.extend(run.plan.setup.as_ref().map(|_| SETUP));
    steps.extend(run.plan.shots.as_ref().map(|_| SHOTS));
    run.find_step(step, &steps)?;
    if !run.plan.sandbox.confines(step) {
        return Err(Problem::new(format!("{step} is free already")));
    }
    journal.person(None, "freed", format!("{step} runs outside the sandbox"));
    let has_failed = |measures: &Measures| {
        gate.and_then(|index| measures.gates.get(index)).is_some_and(|it| !it.passed())
            || step == SETUP && measures.failed_setup.is_some()
            || step == SHOTS && measures.camera_fault.is_some()
    };
    for index in 0..run.routes.len() {
        let route = &run.routes[index];
        let failed = route.evidence.as_ref().map(|it| &it.measures).filter(|it| has_failed(it));
        let was_denied = failed.is_some_and(|measures| !run.sandbox_errors(measures).is_empty());
        let (failed, route) = (failed.is_some(), &mut run.routes[index]);
        // A gate may build for the next, and setup for all.
        gate.or((step == SETUP).then_some(0)).into_iter().for_each(|it| route.forget_rolls(it));
        let is_set_up = route.place.as_ref().is_none_or(|place| place.set_up);
        let cause = match route.phase {
            _ if route.ending.is_some() || route.is_over() => None,
            Phase::Preparing(next) if step == SETUP => {
                route.enter(Phase::Preparing(next));
                continue;
            }
            Phase::Flagged(_) if step == SETUP && !is_set_up => {
                let next =
                    if route.has_changes() { Next::Check(Cause::Person) } else { Next::Work };
                route.enter(Phase::Queued(next));
                continue;
            }
            Phase::Checking(cause, _) => Some(cause),
            // The agent has yet to hear of a real failure that the sandbox's may have hidden.
            Phase::Flagged(_) if was_denied => Some(Cause::Turn),
            _ if route.is_judged() && failed => Some(Cause::Person),
            _ => continue,
        };
        if failed || cause.is_some() {
            route.evidence = None;
        }
        cause.into_iter().for_each(|cause| route.check(cause));
    }
    if run.baseline.complete && has_failed(&run.baseline) {
        run.baseline = Measures::default();
    }
    run.setup_denied.take_if(|_| step == SETUP);
    run.plan.sandbox.free.push(step.into());
    Ok(())
}

/// The setup of a route's worktree failed, before its agent had a turn.
pub(super) fn deny_setup(run: &mut Run, id: RouteId, denial: Denial, journal: &mut Journal) {
    let reason = SandboxError { step: SETUP, denial: &denial, is_new: false }.to_string();
    journal.note(id, "flagged", &reason);
    run.route_mut(id).enter(Phase::Flagged(reason));
    run.setup_denied = Some(denial);
}

/// It names no route: all that were at work could have done it, and so could the person.
pub(super) fn disturb(run: &mut Run, changes: Vec<String>, journal: &mut Journal) {
    for change in changes {
        journal.note(None, "changed", &change);
        run.disturbed.retain(|known| *known != change);
        run.disturbed.push(change);
    }
    run.disturbed.drain(..run.disturbed.len().saturating_sub(MAX_DISTURBANCES));
}
