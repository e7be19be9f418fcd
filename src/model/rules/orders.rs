//! What a person's orders do, and when they are refused.

use super::{accept, confinement, graft, inbox, landing, legs, parts, trials, turns};
use crate::model::{
    Cause, Check, CheckStep, End, FollowUp, Journal, Measures, Next, Order, Phase, Pick, Problem,
    Route, RouteId, Run, Stage, Tally, Task, instruction, one_line,
};

/// How much of a follow-up the ledger quotes. The task keeps all of it.
const QUOTED_CHARS: usize = 200;

pub(super) fn obey(task: &mut Task, order: Order, journal: &mut Journal) -> Result<(), Problem> {
    let id = task.id;
    if let Some(route) = order.route()
        && task.route(route)?.1.ending.is_some()
        && !matches!(order, Order::Kill(..))
    {
        return Err(Problem::new(format!("{route} is being stopped")).hint("try again in a moment"));
    }
    match (&mut task.stage, order) {
        (Stage::Inbox, Order::Approve(plan)) => {
            task.stage = Stage::Approved(Box::new(inbox::approve(task, *plan, journal)?));
        }
        (Stage::Inbox, Order::Triage(brief)) => inbox::begin_triage(task, brief, journal),
        (Stage::Inbox, Order::Edit(seen, spec)) => inbox::edit(task, &seen, *spec, journal)?,
        (_, Order::Approve(_) | Order::Triage(_) | Order::Edit(..)) => {
            return Err(task.not_in_inbox());
        }
        (Stage::Inbox, Order::Close(why)) => {
            journal.person(None, "declined", "");
            journal.because(why);
            task.stage = Stage::Declined;
        }
        (Stage::Approved(run), order)
            if run.is_gathering()
                && order.route().is_some()
                && !matches!(order, Order::Kill(..)) =>
        {
            parts::obey_while_gathering(run, &order, journal)?;
        }
        (Stage::Approved(run), Order::Pick(pick)) if task.part.is_some() => {
            parts::pick(run, pick, journal)?
        }
        (Stage::Approved(run), Order::Stop) if task.part.is_some() => {
            // It is no refusal: the plan merges the part when it is taken up again.
            run.landing.take_if(|landing| landing.candidate.is_none());
            obey_in_run(run, Order::Stop, journal)?;
        }
        (Stage::Approved(run), order) => obey_in_run(run, order, journal)?,
        (Stage::Inbox, Order::Stop) => inbox::drop_pending_triage(task),
        (_, Order::Close(_) | Order::Clean | Order::Stop) => {}
        (_, _) => return Err(Problem::new(format!("task {id} has not been approved"))),
    }
    Ok(())
}

fn obey_in_run(run: &mut Run, order: Order, journal: &mut Journal) -> Result<(), Problem> {
    // Once the destination may have moved, the landing has to finish.
    if let Some(landing) = run.landing.as_ref().filter(|landing| landing.candidate.is_some())
        && order != Order::Stop
    {
        return Err(Problem::new(format!("{} is landing", landing.route)));
    }
    let was_stopped = order == Order::Stop;
    // `--land` was said of a run that goes to its end, not of whatever is left of one.
    run.plan.land &= !matches!(order, Order::Stop | Order::Close(_));
    match order {
        Order::Send(id, text) => {
            let text = instruction(&text, "the follow-up")?;
            turns::ensure_within_limits(run, id, journal)?;
            send(run.open_route(id)?, text, journal);
            run.refusal = None;
        }
        Order::Check(id) => {
            let takes_base = run.plan.has_measures() && !run.is_measuring_base();
            check(run.open_route(id)?, journal)?;
            if takes_base {
                (run.next_baseline, run.rechecked) = (Some(Measures::default()), Some(journal.now));
            }
        }
        Order::Waive(name) => waive(run, &name, journal)?,
        Order::Free(step) => confinement::free(run, &step, journal)?,
        Order::Accept(id, tree) => accept::accept(run, id, &tree, journal)?,
        Order::CrossTest => trials::begin(run, journal)?,
        Order::Kill(id, why) => {
            let grounds = run.grounds(id);
            let route = run.route_mut(id);
            if !route.is_over() && route.ending.is_none() {
                journal.person(id, "kill", "");
                journal.because(why);
                journal.on(grounds);
                route.kill("killed by a person".into());
            } else if route.ending.is_none() && route.trouble.is_some() {
                route.end(route.phase.clone(), false);
            }
        }
        Order::Graft(graft) => graft::begin(run, graft, journal)?,
        Order::Restore(id) => restore(run, id, journal)?,
        Order::Pick(pick) => landing::begin(run, pick, journal)?,
        Order::Publish(publication) => run.publish(publication, journal)?,
        Order::Close(why) => {
            if run.end.is_none() {
                journal.person(None, "closed", "");
                journal.because(why);
                journal.on(run.all_grounds(None));
                (run.end, run.leader) = (Some(End::Closed), None);
            }
            for route in &mut run.routes {
                route.close();
            }
        }
        Order::Clean if run.end.is_none() => return Err(Problem::new("the task is still open")),
        Order::Clean => {
            journal.person(None, "cleaned", "its logs, pictures and terminals were deleted");
            run.cleaned = true;
        }
        Order::Stop => stop(run, journal),
        Order::Proceed(id) => legs::proceed(run, id, journal)?,
        Order::Merge(route) => {
            let pick = Pick { route, branch: None, overridden: None };
            journal.unattended(|journal| landing::begin(run, pick, journal))?;
        }
        Order::Supersede => {
            let close = Order::Close(Some("its part of the plan is begun again".into()));
            journal.unattended(|journal| obey_in_run(run, close, journal))?;
        }
        Order::Approve(_) | Order::Triage(_) | Order::Edit(..) => {
            unreachable!("these are handled with the task's stage")
        }
    }
    run.stopped = was_stopped;
    Ok(())
}

impl Run {
    /// Ids in orders are checked on the way in, and those of jobs come from the run itself.
    pub(super) fn route_mut(&mut self, id: RouteId) -> &mut Route {
        &mut self.routes[usize::from(id.index)]
    }

    /// The place of `name` among the `steps` that an order could change.
    pub(super) fn find_step(&self, name: &str, steps: &[&str]) -> Result<usize, Problem> {
        if self.end.is_some() {
            return Err(Problem::new("the task is over"));
        }
        steps.iter().position(|step| *step == name).ok_or_else(|| {
            let known = if steps.is_empty() { "none".into() } else { steps.join(", ") };
            Problem::new(format!("there is no gate {name}")).hint(format!("the task has {known}"))
        })
    }

    pub(super) fn open_route(&mut self, id: RouteId) -> Result<&mut Route, Problem> {
        match &self.end {
            None => Ok(self.route_mut(id)),
            Some(End::Closed) => Err(Problem::new(format!("task {} is closed", id.task))
                .hint(format!("`photofinish restore {id}` opens it again"))),
            Some(End::Landed { route, .. }) => {
                Err(Problem::new(format!("task {} is over: {route} has landed", id.task)))
            }
        }
    }
}

fn send(route: &mut Route, text: String, journal: &mut Journal) {
    journal.person(route.id, "sent", one_line(&text, QUOTED_CHARS));
    let round = match route.phase {
        Phase::Working | Phase::Asking(_) => route.round + 1,
        Phase::Queued(Next::Work) | Phase::Preparing(Next::Work) => route.round,
        _ => {
            route.count_instructed_round();
            route.enter(Phase::Queued(Next::Work));
            route.round
        }
    };
    route.follow_ups.push(FollowUp { round, text });
}

fn check(route: &mut Route, journal: &mut Journal) -> Result<(), Problem> {
    let cause = match route.phase {
        Phase::Checking(cause, _) => cause,
        Phase::Working | Phase::Asking(_) | Phase::Blocked(_) | Phase::Paused(_) => Cause::Person,
        _ if route.is_judged() && route.place.is_some() => Cause::Person,
        _ => {
            let (id, state) = (route.id, route.state());
            return Err(Problem::new(format!("{id} is {state}, with nothing to check")));
        }
    };
    journal.person(route.id, "check", "");
    if route.is_in_turn() && route.has_waiting_follow_up() {
        turns::end_turn(route);
    } else {
        route.evidence = None;
        route.check(cause);
    }
    Ok(())
}

fn waive(run: &mut Run, name: &str, journal: &mut Journal) -> Result<(), Problem> {
    let names = Vec::from_iter(run.plan.gates.iter().map(|gate| gate.name.as_str()));
    let index = run.find_step(name, &names)?;
    if !std::mem::take(&mut run.plan.gates[index].required) {
        return Ok(());
    }
    journal.person(None, "waived", format!("gate {name} is advisory"));
    journal.tally(Check::Gate(name.into()), Tally::Waived);
    for route in run.routes.iter_mut().filter(|route| route.is_judged() && route.ending.is_none()) {
        if route.current_evidence().is_some_and(|evidence| evidence.measures.complete) {
            route.enter(Phase::Checking(Cause::Person, CheckStep::Judge));
        }
    }
    Ok(())
}

fn restore(run: &mut Run, id: RouteId, journal: &mut Journal) -> Result<(), Problem> {
    let route = run.route_mut(id);
    let next = match route.phase {
        Phase::Killed { next, .. } => next,
        // The task is over, so only the files come back.
        Phase::Landed | Phase::Archived if route.snapshot.is_some() => Next::Rest,
        Phase::Landed | Phase::Archived => {
            return Err(Problem::new(format!("{id} never started, so it has no files")));
        }
        _ if route.fault().is_some() => Next::Work,
        // This brings back a worktree that was deleted by hand, or retries a failed start.
        _ if route.is_judged() && route.has_changes() => Next::Check(Cause::Person),
        _ if route.is_judged() => Next::Work,
        _ => return Err(Problem::new(format!("{id} is {}, not killed", route.state()))),
    };
    // A killed route's files come back in any case.
    if next == Next::Work && route.is_judged() {
        turns::ensure_within_limits(run, id, journal)?;
    }
    journal.person(id, "restored", "");
    let route = run.route_mut(id);
    route.trouble = None;
    route.enter(Phase::Queued(next));
    if run.end == Some(End::Closed) {
        run.end = None;
        // Evidence that nobody can look into any more is taken again.
        if std::mem::take(&mut run.cleaned) {
            run.baseline = Measures { complete: !run.plan.has_measures(), ..Measures::default() };
            run.routes.iter_mut().for_each(|route| route.evidence = None);
        }
    }
    Ok(())
}

fn stop(run: &mut Run, journal: &mut Journal) {
    if run.landing.as_ref().is_some_and(|landing| landing.candidate.is_none()) {
        landing::refuse(run, Problem::new("photofinish was stopped"), journal);
    }
    for route in run.routes.iter_mut().filter(|route| route.ending.is_none()) {
        if route.is_at_rest() {
            route.session = None;
        } else {
            journal.person(route.id, "stop", "");
            route.kill("photofinish was stopped".into());
        }
    }
}
