//! An agent's turns: how one begins, and what the agent's reports do to its route.

use crate::model::{AgentEvent, Cause, Journal, Phase, Route, RouteId, Run, Session};

impl Route {
    /// Starts the agent on the present round.
    pub(super) fn work(&mut self) {
        self.enter(Phase::Working);
        self.session = Some(Session { ticket: self.ticket, started: false });
        self.last_exit = None;
    }
}

pub(super) fn observe(run: &mut Run, id: RouteId, event: AgentEvent, journal: &mut Journal) {
    let (plan, route) = (&run.plan, &mut run.routes[usize::from(id.index)]);
    if route.ending.is_some() {
        if matches!(event, AgentEvent::Exited(_) | AgentEvent::Lost) {
            route.session = None;
        }
        return;
    }
    let in_turn = matches!(route.phase, Phase::Working | Phase::Asking(_));
    match event {
        AgentEvent::Started => {
            if let Some(session) = &mut route.session {
                session.started = true;
            }
            journal.note(route.id, "round", format!("{} by {}", route.round, plan.agent(route)));
        }
        AgentEvent::Asks(question) if in_turn => route.phase = Phase::Asking(question),
        AgentEvent::Works if in_turn => route.phase = Phase::Working,
        // A person typed to an agent at rest.
        AgentEvent::Works if route.minds_edits() => {
            route.count_instructed_round();
            route.enter(Phase::Working);
        }
        AgentEvent::Rests if in_turn => end_turn(route),
        AgentEvent::Exited(exit) => {
            route.session = None;
            if in_turn {
                route.last_exit = Some(exit);
                end_turn(route);
            }
        }
        AgentEvent::Lost => {
            route.session = None;
            if in_turn {
                route.kill("its process is gone, as after a reboot".into(), false);
            }
        }
        _ => {}
    }
}

fn end_turn(route: &mut Route) {
    if route.has_waiting_follow_up() {
        route.count_instructed_round();
        route.work();
    } else {
        route.check(Cause::Turn);
    }
}
