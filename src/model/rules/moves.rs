//! The small moves of one route that the rules are built from.

use crate::model::{Cause, CheckStep, Ending, Next, Phase, Route};

impl Route {
    /// Changes phase, which overtakes the job of the old one.
    pub(super) fn enter(&mut self, phase: Phase) {
        (self.phase, self.graft) = (phase, None);
        self.ticket.advance();
    }

    /// Counts a round that a person started. New instructions renew the agent's allowance.
    pub(super) fn count_instructed_round(&mut self) {
        self.round += 1;
        self.rung_began = self.round;
    }

    pub(super) fn has_changes(&self) -> bool {
        self.snapshot.as_ref().is_some_and(|snapshot| snapshot.stat.files > 0)
    }

    pub(super) fn check(&mut self, cause: Cause) {
        self.enter(Phase::Checking(cause, CheckStep::Snapshot));
    }

    /// Kills the route, unless it is already over.
    pub(super) fn kill(&mut self, reason: String) {
        if !self.is_over() {
            self.end(self.killed(reason), false);
        }
    }

    /// Gives up the worktree too, also that of a route which is over.
    pub(super) fn close(&mut self) {
        self.end(self.killed("its task was closed".into()), true);
    }

    /// The phase that a kill leaves it in.
    fn killed(&self, reason: String) -> Phase {
        let next = match self.phase {
            Phase::Queued(next) | Phase::Preparing(next) => next,
            Phase::Working | Phase::Asking(_) | Phase::Blocked(_) => Next::Work,
            Phase::Checking(cause, _) => Next::Check(cause),
            _ if !self.has_changes() => Next::Work,
            _ => Next::Check(Cause::Person),
        };
        match &self.ending {
            Some(ending) => ending.into.clone(),
            None if self.is_over() => self.phase.clone(),
            None => Phase::Killed { reason, next },
        }
    }

    /// Saves the work and stops every process, and only then takes on the phase `into`.
    pub(super) fn end(&mut self, into: Phase, remove: bool) {
        let remove = remove || self.ending.as_ref().is_some_and(|ending| ending.remove);
        self.ending =
            Some(Ending { into, remove, saved: self.session.is_none(), while_alive: None });
        self.ticket.advance();
    }
}
