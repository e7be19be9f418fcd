//! What jobs' reports do to a run.

use super::notes::note_measurement;
use super::{bouts, confinement, graft, landing, parts, trials, turns};
use crate::model::{
    Cause, Check, CheckStep, Duty, Event, Evidence, Job, Journal, Measurement, Next, Phase, Plan,
    Problem, Route, RouteId, Run, Snapshot,
};

pub(super) fn observe(run: &mut Run, job: Job, event: Event, journal: &mut Journal) {
    match (job, event) {
        (_, Event::Disturbed(changes)) => confinement::disturb(run, changes, journal),
        (Job::Route(id, ..), Event::SetupDenied(denial)) => {
            confinement::deny_setup(run, id, denial, journal);
        }
        (Job::Baseline(_), Event::Measured(measurement)) => on_base(run, measurement, journal),
        (Job::Baseline(_), Event::Broke(problem)) => {
            journal.note(None, "trouble", format!("the base could not be checked: {problem}"));
            // What was measured before a recheck is worth more than nothing.
            run.next_baseline = None;
            if !run.baseline.complete {
                on_base(run, Measurement::Complete, journal);
            }
        }
        (Job::Conduct(..), Event::Part(index, state)) => parts::record(run, index, state, journal),
        (Job::Conduct(..), Event::Broke(problem)) => parts::broke(run, &problem, journal),
        (Job::Baseline(_) | Job::Conduct(..) | Job::Triage(_), _) => {}
        (Job::Alert(alert), event) => {
            run.unsent.retain(|unsent| *unsent != alert);
            if let Event::Broke(problem) = event {
                journal.note(alert.route(), "trouble", problem);
            }
        }
        (Job::Route(_, Duty::Commit | Duty::Advance, _), Event::Broke(problem)) => {
            landing::refuse(run, problem, journal);
        }
        (Job::Route(id, ..), Event::Agent(event)) => turns::observe(run, id, event, journal),
        (Job::Route(first, Duty::Compare(index, _), _), event) => {
            let answer = match event {
                Event::Compared(answer, usage) => {
                    // Each route is shown first as often as its rival, so this is a fair share.
                    let talk = &mut run.route_mut(first).talk;
                    talk.critics_usage = talk.critics_usage + usage;
                    answer
                }
                Event::Broke(problem) => Err(problem.what),
                _ => return,
            };
            bouts::record(run, [first, RouteId { index, ..first }], answer, journal);
        }
        (Job::Route(subject, Duty::Cross(index), _), event) => {
            let results = match event {
                Event::Crossed(results) => Ok(results),
                Event::Broke(problem) => Err(problem.what),
                _ => return,
            };
            trials::record(run, (RouteId { index, ..subject }, subject), results, journal);
        }
        (Job::Route(..), Event::Committed(candidate)) => landing::hold(run, candidate),
        (Job::Route(..), Event::Advanced) => landing::finish(run, journal),
        (Job::Route(id, duty, _), event) => {
            let rest = landing::phase_after(run, id);
            let route = &mut run.routes[usize::from(id.index)];
            if route.ending.is_some() {
                while_ending(route, duty, event, journal);
            } else {
                in_phase(&run.plan, route, duty, event, rest, journal);
            }
        }
    }
}

fn on_base(run: &mut Run, measurement: Measurement, journal: &mut Journal) {
    let measures = run.next_baseline.as_mut().unwrap_or(&mut run.baseline);
    note_measurement(&run.plan, None, measures, &measurement, journal);
    measures.record(measurement);
    if let Some(next) = run.next_baseline.take_if(|next| next.complete) {
        run.baseline = next;
    }
}

/// `rest` is the phase that the route has once its task has landed.
fn in_phase(
    plan: &Plan,
    route: &mut Route,
    duty: Duty,
    event: Event,
    rest: Option<Phase>,
    journal: &mut Journal,
) {
    match event {
        Event::Placed { place, seeded } => (route.place, route.seeded) = (Some(place), seeded),
        Event::Prepared => {
            if let Some(place) = &mut route.place {
                place.set_up = true;
            }
            match (rest, &route.phase) {
                (Some(phase), _) => route.enter(phase),
                (None, &Phase::Preparing(Next::Check(cause))) => route.check(cause),
                (None, _) => route.work(),
            }
        }
        Event::Snapped(snapshot) => snapped(route, duty, snapshot, journal),
        Event::Deleted => {
            route.kill("its worktree was deleted; restore it from its last snapshot".into());
        }
        Event::Grafted(before) => graft::finish(route, &before, journal),
        Event::Blocked(question) => {
            journal.note(route.id, "asks", &question);
            route.enter(Phase::Blocked(question));
        }
        Event::Inspected(inspection) => {
            inspection.reasons().for_each(|reason| journal.note(route.id, "guard", reason));
            if let Some(evidence) = &mut route.evidence {
                evidence.inspection = Some(inspection);
            }
        }
        Event::Measured(measurement) => {
            route.remember_rolls(&measurement);
            let (Some(evidence), Phase::Checking(_, step)) =
                (&mut route.evidence, &mut route.phase)
            else {
                return;
            };
            note_measurement(plan, Some(route.id), &evidence.measures, &measurement, journal);
            evidence.measures.record(measurement);
            if evidence.measures.complete {
                *step = CheckStep::Judge;
            }
        }
        Event::Reviewed(mut review) => {
            if let Duty::Review { critic, .. } = duty
                && review
                    .report
                    .as_ref()
                    .is_ok_and(|report| plan.lacks_marks(route, critic, report))
            {
                review.report = Err("its SCORES do not cover each screenshot and criterion".into());
            }
            let critics = &plan.lane(route).critics;
            let (Some(evidence), Duty::Review { critic, .. }) = (&mut route.evidence, duty) else {
                return;
            };
            let (tree, word, why) = (evidence.tree.short(), review.word(), review.why());
            journal.note(route.id, "critic", format!("on tree {tree}, {word}: {why}"));
            journal.tally(Check::Critic(critics[critic].agent.to_string()), review.tally());
            evidence.reviews.truncate(critic);
            evidence.reviews.push(review);
        }
        Event::Broke(problem) => broke(route, duty, &problem, rest, journal),
        _ => {}
    }
}

fn snapped(route: &mut Route, duty: Duty, snapshot: Snapshot, journal: &mut Journal) {
    let content = |it: &Snapshot| (it.tree.clone(), it.fork.clone(), it.left_out.clone());
    let edited = route.snapshot.as_ref().map(content) != Some(content(&snapshot));
    let cause = match route.phase {
        Phase::Checking(cause, CheckStep::Snapshot) => (duty == Duty::Snapshot).then_some(cause),
        Phase::Checking(cause, _) => edited.then_some(cause),
        Phase::Paused(_) => edited.then_some(Cause::Person),
        _ if route.is_judged() && route.snapshot.is_some() => edited.then_some(Cause::Person),
        _ => return,
    };
    let (tree, is_empty) = (snapshot.tree.clone(), snapshot.stat.files == 0);
    if edited {
        journal.note(route.id, "snapshot", format!("{}, {}", snapshot.commit, snapshot.stat));
    }
    route.snapshot = Some(snapshot);
    let Some(cause) = cause else { return };

    let known = route.evidence.take().filter(|old| old.tree == tree && old.measures.complete);
    let step = match known {
        _ if is_empty => CheckStep::Judge,
        Some(evidence) if cause == Cause::Person => {
            route.evidence = Some(evidence);
            CheckStep::Judge
        }
        known => {
            // Handing in the same tree again buys no second opinion, unless the spec has grown.
            let same_spec = route.last_failure().is_some() && !route.has_new_instructions();
            let reviews = known.filter(|_| same_spec).map_or_default(|old| old.reviews);
            route.evidence = Some(Evidence { reviews, ..Evidence::of(tree) });
            CheckStep::Measure
        }
    };
    route.enter(Phase::Checking(cause, step));
    if cause == Cause::Turn {
        route.last_output().iter().for_each(|line| journal.note(route.id, "said", line));
    }
}

fn broke(
    route: &mut Route,
    duty: Duty,
    problem: &Problem,
    rest: Option<Phase>,
    journal: &mut Journal,
) {
    let what = problem.what.clone();
    let phase = match (rest, duty) {
        (Some(phase), _) => {
            route.trouble = Some(what.clone());
            phase
        }
        (None, Duty::Prepare | Duty::Agent) => Phase::Failed(what.clone()),
        (None, _) => Phase::Flagged(format!("it could not be checked: {what}")),
    };
    if duty == Duty::Agent {
        route.session = None;
    }
    route.enter(phase);
    journal.note(route.id, &route.state().to_string(), what);
}

/// A failed save never blocks a kill. It does block removal, because `Retired` then never comes.
fn while_ending(route: &mut Route, duty: Duty, event: Event, journal: &mut Journal) {
    if let (Duty::Save | Duty::Retire { .. }, Event::Snapped(snapshot)) = (duty, &event) {
        if route.snapshot.as_ref() != Some(snapshot) {
            journal.note(route.id, "saved", format!("{}, {}", snapshot.commit, snapshot.stat));
        }
        route.snapshot = Some(snapshot.clone());
    }
    match (duty, event) {
        (Duty::Save, event) => {
            route.session = None;
            if let Some(ending) = &mut route.ending {
                ending.saved = true;
                if let Event::Snapped(snapshot) = event {
                    ending.while_alive = Some(snapshot);
                }
            }
        }
        (Duty::Agent, Event::Broke(_)) => route.session = None,
        (Duty::Retire { .. }, Event::Retired { removed }) => {
            route.place = route.place.take().filter(|_| !removed);
            finish_ending(route, None, journal);
        }
        (Duty::Retire { .. }, Event::Broke(problem)) => {
            journal.note(route.id, "trouble", &problem);
            finish_ending(route, Some(problem.what), journal);
        }
        _ => {}
    }
}

fn finish_ending(route: &mut Route, trouble: Option<String>, journal: &mut Journal) {
    route.trouble = trouble;
    if let Some(ending) = route.ending.take().filter(|ending| ending.into != route.phase) {
        route.enter(ending.into);
        journal.note(route.id, &route.state().to_string(), route.reason().unwrap_or_default());
    }
}
