//! An agent's turns: how one begins, and what the agent's reports do to its route.

use crate::model::{
    AgentEvent, Cause, Conversation, Cost, Delivery, Fault, FaultKind, Journal, Limits, Phase,
    Plan, Problem, Route, RouteId, Run, Session, Timestamp, Usage,
};

impl Route {
    /// Puts the agent on the present round: the living one if it can be handed the prompt.
    pub(super) fn work(&mut self) {
        self.enter(Phase::Working);
        if !self.session.is_some_and(|it| it.responsive && it.ended.is_none())
            || self.conversation().is_none()
        {
            self.replace_session();
        }
        self.last_exit = None;
        self.talk.last_lines.clear();
        self.talk.delivery = Delivery::Due;
        (self.talk.restarted, self.talk.stalled, self.talk.fault) = (false, false, None);
    }

    fn replace_session(&mut self) {
        let resumed = self.conversation().is_some_and(|conversation| conversation.begun);
        self.session =
            Some(Session { ticket: self.ticket.advance(), resumed, ..Session::default() });
    }

    fn with_session(&mut self, change: impl FnOnce(&mut Session)) {
        self.session.as_mut().map(change);
    }

    fn with_conversation(&mut self, change: impl FnOnce(&mut Conversation)) {
        self.talk.conversations.last_mut().map(change);
    }

    fn deliver(&mut self, delivery: Delivery) {
        let (round, taken) = (self.round, delivery == Delivery::Taken);
        self.talk.delivery = delivery;
        self.with_session(|session| session.responsive |= taken);
        self.with_conversation(|conversation| {
            conversation.begun |= taken || delivery == Delivery::Given;
            if taken {
                conversation.heard = Some(round);
            }
        });
    }

    /// Saves the work and ends the agent. `restore` takes the same round up again.
    fn halt(&mut self, fault: Fault) {
        self.with_conversation(|conversation| conversation.heard = None);
        self.end(Phase::Failed(fault.to_string()), false);
        self.talk.fault = Some(fault);
    }
}

pub(super) fn observe(run: &mut Run, id: RouteId, event: AgentEvent, journal: &mut Journal) {
    let (plan, route) = (&run.plan, &mut run.routes[usize::from(id.index)]);
    let in_turn = route.is_in_turn();
    match event {
        AgentEvent::Counted { id, usage } => route.with_conversation(|conversation| {
            conversation.id = conversation.id.take().or(id);
            conversation.usage = conversation.usage.max(usage);
        }),
        AgentEvent::Judged(usage) => {
            let talk = &mut route.talk;
            talk.critics_usage = talk.critics_usage + usage.of_one_agent();
        }
        AgentEvent::Exited(exit) => {
            route.session = None;
            if in_turn {
                route.last_exit = Some(exit);
                end_turn(route);
            }
        }
        AgentEvent::Lost => {
            // Nobody knows for how much of that time it worked.
            (route.session, route.talk.working_since) = (None, None);
            if in_turn {
                route.kill("its process is gone, as after a reboot".into());
                run.plan.land = false;
            }
        }
        _ if route.ending.is_some() => {}
        AgentEvent::Opens(id) => {
            let (seat, usage) = (route.seat(), Usage::default());
            let conversation = Conversation { seat, id, begun: false, heard: None, usage };
            route.talk.conversations.push(conversation);
            route.with_session(|session| session.resumed = false);
        }
        AgentEvent::Ended(exit) => route.with_session(|session| session.ended = Some(exit)),
        AgentEvent::Started => route.with_session(|session| session.started = true),
        AgentEvent::Delivery(delivery) if in_turn => {
            if route.talk.delivery == Delivery::Due && delivery != Delivery::Due {
                journal.note(id, "round", format!("{} by {}", route.round, plan.agent(route)));
            }
            route.deliver(delivery);
        }
        AgentEvent::Asks(question) if in_turn => route.phase = Phase::Asking(question),
        AgentEvent::Works if in_turn => route.phase = Phase::Working,
        // A person typed to an agent at rest.
        AgentEvent::Works if route.minds_edits() || matches!(route.phase, Phase::Blocked(_)) => {
            route.count_instructed_round();
            route.enter(Phase::Working);
            if route.session.is_some_and(|session| session.responsive) {
                route.deliver(Delivery::Taken);
            }
        }
        AgentEvent::Said(lines) if in_turn => route.talk.last_lines = lines,
        AgentEvent::Rests if in_turn => end_turn(route),
        AgentEvent::Restart { forget } if in_turn => {
            route.with_conversation(|conversation| conversation.begun &= !forget);
            route.replace_session();
            (route.talk.delivery, route.talk.restarted) = (Delivery::Due, true);
        }
        AgentEvent::Fault(fault) if in_turn || matches!(route.phase, Phase::Preparing(_)) => {
            fail(plan, route, fault, journal);
        }
        AgentEvent::Draft(draft) => route.with_session(|session| session.draft = draft),
        AgentEvent::Stalled(stalled) => {
            if stalled {
                journal.note(id, "stalled", "no file has changed for a long while");
            }
            route.talk.stalled = stalled;
        }
        _ => {}
    }
}

pub(super) fn end_turn(route: &mut Route) {
    if route.has_waiting_follow_up() {
        route.count_instructed_round();
        route.work();
    } else {
        route.check(Cause::Turn);
    }
}

fn fail(plan: &Plan, route: &mut Route, mut fault: Fault, journal: &mut Journal) {
    let agent = plan.agent(route);
    let rung = plan.lane(route).rung(route.rung).filter(|_| !route.seat().fallback);
    if let Some(fallback) = rung.and_then(|rung| rung.fallback.as_ref()) {
        journal.note(route.id, "fallback", format!("from {agent} to {fallback}, after {fault}"));
        route.talk.fell_back = Some(route.rung);
        return route.work();
    }
    if let Some(login) = agent.login().filter(|_| fault.kind == FaultKind::Login) {
        fault.detail += &format!("; {login}, then restore the route");
    }
    route.halt(fault);
}

/// Counts each route's working time, and stops the agents that are over a limit.
pub(super) fn keep_limits(run: &mut Run, journal: &Journal) {
    let (limits, spent, now) = (run.plan.limits, run.usage().cost, journal.now);
    for route in &mut run.routes {
        if let Some(fault) = limit_reached(limits, route, spent, now).filter(|_| route.is_in_turn())
        {
            route.halt(fault);
        }
        let is_working = route.is_in_turn() && route.phase == Phase::Working;
        if is_working != route.talk.working_since.is_some() {
            route.talk.worked = route.worked(now);
            route.talk.working_since = is_working.then_some(now);
        }
    }
}

/// Refuses a round that would be stopped before its agent had started.
pub(super) fn ensure_within_limits(
    run: &Run,
    id: RouteId,
    journal: &Journal,
) -> Result<(), Problem> {
    let reached = |route| limit_reached(run.plan.limits, route, run.usage().cost, journal.now);
    run.route(id).and_then(reached).map_or(Ok(()), |fault| {
        Err(Problem::new(format!("{id} can have no further round: {fault}"))
            .hint("edit its files yourself, or raise `[limits]` and start a new task"))
    })
}

fn limit_reached(
    limits: Limits,
    route: &Route,
    spent: Option<Cost>,
    now: Timestamp,
) -> Option<Fault> {
    if let Some(limit) = limits.time.filter(|limit| route.worked(now) >= *limit) {
        let detail = format!("it has worked for {}", humantime::format_duration(limit));
        return Some(Fault::new(FaultKind::TimeLimit, &detail));
    }
    let (spent, limit) = spent.zip(limits.cost).filter(|(spent, limit)| spent >= limit)?;
    Some(Fault::new(
        FaultKind::CostLimit,
        &format!("the task has cost {spent}, and may cost {limit}"),
    ))
}
