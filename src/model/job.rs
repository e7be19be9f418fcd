//! The work that a task's state calls for.
//!
//! Jobs are derived from the state, never queued. The supervisor starts those that are missing and
//! cancels those that are no longer listed, so recovery after a crash is the ordinary path, and a
//! result from a job that was overtaken is never believed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Alert, CheckStep, Phase, Route, RouteId, Run, Task, TaskId, Verdict};

/// Each is an agent's process, with a checkout of its own.
const BOUTS_AT_ONCE: usize = 4;

/// Tells one run of a job from the next.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Ticket(pub u32);

impl Ticket {
    pub fn advance(&mut self) -> Self {
        self.0 += 1;
        *self
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Job {
    Triage(TaskId),
    /// Start and merge the parts of a plan.
    Conduct(TaskId, Ticket),
    /// Take the measures on the base.
    Baseline(TaskId),
    Route(RouteId, Duty, Ticket),
    /// Run the alert command.
    Alert(Alert),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Duty {
    /// Make or restore the worktree, and run the setup command.
    Prepare,
    /// Keep the live diff, and report edits that make evidence stale.
    Watch,
    Agent,
    Snapshot,
    Measure,
    /// Run the guards. They need no checkout, so they run beside the measures.
    Inspect,
    Review {
        critic: usize,
        asked: u8,
    },
    /// Ask the critic to compare this route with the one of that index and ticket, in this order.
    Compare(u8, Ticket),
    /// Run the new tests of the route of that index on this one's code.
    Cross(u8),
    /// Save the work while the agent still lives.
    Save,
    /// Save it again once every process is gone, and perhaps remove the worktree.
    Retire {
        remove: bool,
    },
    /// Serve the snapshot to a person. Clients call for it, and no task does.
    Preview,
    /// Build and commit the landing in a proving checkout.
    Commit,
    /// Move the destination to that commit.
    Advance,
}

impl Job {
    pub fn task(self) -> TaskId {
        match self {
            Self::Triage(task) | Self::Conduct(task, _) | Self::Baseline(task) => task,
            Self::Alert(alert) => alert.task(),
            Self::Route(route, ..) => route.task,
        }
    }

    pub fn route(self) -> Option<RouteId> {
        match self {
            Self::Triage(_) | Self::Conduct(..) | Self::Baseline(_) | Self::Alert(_) => None,
            Self::Route(route, ..) => Some(route),
        }
    }

    /// Watching alone is no reason for the supervisor to stay.
    pub fn is_watch(self) -> bool {
        matches!(self, Self::Route(_, Duty::Watch, _) | Self::Conduct(..))
    }
}

impl Task {
    pub fn jobs(&self) -> Vec<Job> {
        let Some(run) = self.run() else {
            return Vec::from_iter(self.is_in_triage().then_some(Job::Triage(self.id)));
        };
        let mut jobs: Vec<_> = run.routes.iter().flat_map(|route| duties(run, route)).collect();
        let is_live =
            |route: &&Route| run.is_gathering() && !route.is_over() && route.ending.is_none();
        jobs.extend(
            run.routes.first().filter(is_live).map(|sum| Job::Conduct(self.id, sum.ticket)),
        );
        if let Some(landing) = &run.landing {
            let duty = if landing.candidate.is_some() { Duty::Advance } else { Duty::Commit };
            jobs.push(Job::Route(landing.route, duty, landing.ticket));
        }
        if run.is_measuring_base() {
            jobs.push(Job::Baseline(self.id));
        }
        jobs.extend(run.pending_bouts().into_iter().take(BOUTS_AT_ONCE).map(|(first, second)| {
            Job::Route(first.id, Duty::Compare(second.id.index, second.ticket), first.ticket)
        }));
        let trials = run.trials.iter().filter(|trial| trial.results.is_none());
        jobs.extend(trials.map(|t| Job::Route(t.subject, Duty::Cross(t.author.index), t.ticket)));
        jobs.extend(run.unsent.iter().copied().map(Job::Alert));
        jobs
    }
}

fn duties(run: &Run, route: &Route) -> impl Iterator<Item = Job> {
    let of_phase = match (&route.ending, &route.phase) {
        (Some(ending), _) if ending.saved => Some(Duty::Retire { remove: ending.remove }),
        (Some(_), _) => Some(Duty::Save),
        (None, Phase::Preparing(_)) => Some(Duty::Prepare),
        (None, Phase::Checking(_, CheckStep::Snapshot)) => Some(Duty::Snapshot),
        (None, Phase::Checking(_, CheckStep::Measure)) => Some(Duty::Measure),
        (None, Phase::Checking(_, CheckStep::Judge)) => match run.verdict(route) {
            Verdict::Ask { critic, asked } => Some(Duty::Review { critic, asked }),
            _ => None,
        },
        (None, _) => None,
    };
    let watched =
        route.place.as_ref().is_some_and(|place| place.set_up || route.snapshot.is_some())
            && !route.is_over()
            && !matches!(route.phase, Phase::Preparing(_))
            && !route.ending.as_ref().is_some_and(|ending| ending.saved);
    let uninspected = route.ending.is_none()
        && matches!(route.phase, Phase::Checking(_, CheckStep::Measure | CheckStep::Judge))
        && route.current_evidence().is_some_and(|evidence| evidence.inspection.is_none());
    [
        uninspected.then_some((Duty::Inspect, route.ticket)),
        of_phase.map(|duty| (duty, route.ticket)),
        route.session.map(|session| (Duty::Agent, session.ticket)),
        watched.then_some((Duty::Watch, Ticket::default())),
    ]
    .into_iter()
    .flatten()
    .map(|(duty, ticket)| Job::Route(route.id, duty, ticket))
}
