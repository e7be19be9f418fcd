//! Who may land, and what a landing does to the other routes.

use crate::model::{
    Candidate, Destination, End, Journal, Landing, Phase, Pick, Problem, RouteId, Run,
};

pub(super) fn begin(run: &mut Run, pick: Pick, journal: &mut Journal) -> Result<(), Problem> {
    let id = pick.route;
    if let Some(landing) = &run.landing {
        return Err(Problem::new(format!("{} is landing", landing.route)));
    }
    let target = run.plan.origin.target.clone();
    let (grounds, lead) = (run.all_grounds(Some(id)), run.lead());
    let why = match (lead, run.leader) {
        (Some(lead), Some(leader)) if leader != id => {
            format!("chosen against the ranking ({lead})")
        }
        (lead, _) => lead.unwrap_or_else(|| "chosen while no route led".into()),
    };
    let route = run.open_route(id)?;
    let is = match route.reason() {
        Some(reason) => format!("{id} is {} ({reason})", route.state()),
        None => format!("{id} is {}", route.state()),
    };
    let overridden = pick.overridden.filter(|why| !why.trim().is_empty() && !route.is_ready());
    match route.phase {
        Phase::Ready => {}
        Phase::Flagged(_) | Phase::Failed(_) if overridden.is_some() => {}
        Phase::Flagged(_) | Phase::Failed(_) => {
            return Err(
                Problem::new(is).hint("to land it anyway, say why with `--override REASON`")
            );
        }
        Phase::Killed { .. } => {
            return Err(Problem::new(is).hint(format!("`photofinish restore {id}` brings it back")));
        }
        _ => return Err(Problem::new(is).hint("wait until it is ready")),
    }
    let snapshot = route.snapshot.clone().filter(|snapshot| snapshot.stat.files > 0);
    let snapshot = snapshot.ok_or_else(|| Problem::new(format!("{id} has no changes to land")))?;
    let destination = pick.branch.map(Destination::NewBranch).or(target.map(Destination::Target));
    let destination = destination.ok_or_else(|| {
        Problem::new(format!("task {} did not start from a branch", id.task))
            .hint("name a new one with `--branch NAME`")
    })?;

    journal.person(id, "picked", format!("{} for {}", snapshot.commit, destination.branch()));
    journal.because(Some(why));
    journal.on(grounds.clone());
    if overridden.is_some() {
        journal.person(id, "override", is);
        journal.because(overridden.clone());
        journal.on(grounds.into_iter().take(1));
    }
    let ticket = route.ticket.advance();
    run.landing =
        Some(Landing { route: id, ticket, snapshot, destination, overridden, candidate: None });
    run.refusal = None;
    Ok(())
}

/// Carries out the `--land` that the person typed.
pub(super) fn begin_for_leader(run: &mut Run, route: RouteId, journal: &mut Journal) {
    journal.note(route, "landing", "the approval asked for the leader to land");
    if let Err(problem) = begin(run, Pick { route, branch: None, overridden: None }, journal) {
        journal.note(route, "refused", &problem);
        run.refusal = Some(problem);
    }
}

/// A pick is of one tree in one state. Whatever moves the route on takes the pick back.
pub(super) fn drop_if_overtaken(run: &mut Run, journal: &mut Journal) {
    let Some(landing) = run.landing.as_ref().filter(|landing| landing.candidate.is_none()) else {
        return;
    };
    let id = landing.route;
    let stands = run.route(id).is_some_and(|route| {
        let same_tree = route.tree() == Some(&landing.snapshot.tree);
        let allowed = route.is_ready() || landing.overridden.is_some() && route.is_judged();
        same_tree && allowed && route.ending.is_none()
    });
    if !stands {
        let problem = Problem::new(format!("{id} changed after it was checked"))
            .hint("pick it again once it is ready");
        refuse(run, problem, journal);
    }
}

pub(super) fn hold(run: &mut Run, candidate: Candidate) {
    if let Some(landing) = &mut run.landing {
        landing.candidate = Some(candidate);
    }
}

pub(super) fn refuse(run: &mut Run, problem: Problem, journal: &mut Journal) {
    journal.note(run.landing.take().map(|landing| landing.route), "refused", &problem);
    run.refusal = Some(problem);
}

pub(super) fn finish(run: &mut Run, journal: &mut Journal) {
    let Some(Landing { route: winner, destination, candidate: Some(candidate), .. }) =
        run.landing.take()
    else {
        return;
    };
    let (branch, commit) = (destination.branch().to_owned(), candidate.commit);
    journal.note(winner, "commit", format!("{commit} on {branch}"));
    run.end = Some(End::Landed { route: winner, commit, branch });
    run.leader = Some(winner);
    for route in &mut run.routes {
        route.end(if route.id == winner { Phase::Landed } else { Phase::Archived }, true);
    }
}

/// The phase that a route rests in, if its task has landed.
pub(super) fn phase_after(run: &Run, id: RouteId) -> Option<Phase> {
    match run.end {
        Some(End::Landed { route, .. }) if route == id => Some(Phase::Landed),
        Some(End::Landed { .. }) => Some(Phase::Archived),
        Some(End::Closed) | None => None,
    }
}
