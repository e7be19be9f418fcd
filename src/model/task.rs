//! A spec, and the run that a person approved for it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{
    Alert, Assessment, Bout, CommitId, Denial, Destination, Gate, Measures, Outcome, PartOf, Plan,
    Problem, Progress, Publication, Route, RouteId, RouteState, Snapshot, Source, Spec, Strategy,
    TaskId, Ticket, Timestamp, Triage, Trial,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub spec: Spec,
    pub added: Timestamp,
    pub stage: Stage,
    /// `None` if the person wrote it.
    #[serde(default)]
    pub source: Option<Source>,
    #[serde(default)]
    pub triage: Option<Triage>,
    #[serde(default)]
    pub part: Option<PartOf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Inbox,
    /// Closed without having been approved.
    Declined,
    Approved(Box<Run>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub plan: Plan,
    /// From the spec, as it was approved.
    pub expected_to_change: Vec<String>,
    pub started: Timestamp,
    /// When the last route came to rest; `None` while one is under way.
    pub rested: Option<Timestamp>,
    pub routes: Vec<Route>,
    /// One for each part, if it is a plan.
    #[serde(default)]
    pub parts: Vec<Progress>,
    /// The same measures, taken on the base.
    pub baseline: Measures,
    /// Those that a person's `check` has called for. They take its place once they are complete.
    #[serde(default)]
    pub next_baseline: Option<Measures>,
    /// When that last was. No results of a base from before then serve this task.
    #[serde(default)]
    pub rechecked: Option<Timestamp>,
    /// The critic's comparisons of ready routes.
    pub bouts: Vec<Bout>,
    /// Runs of one route's new tests on another's code, which a person asked for.
    pub trials: Vec<Trial>,
    /// A nomination. Only a pick lands it.
    pub leader: Option<RouteId>,
    /// There has been a leader. The first one ends a race and answers `--land`; later ones do not.
    pub nominated: bool,
    /// The last order was to stop, so no comparison or trial goes on.
    pub stopped: bool,
    /// The logs and pictures that its evidence names have been deleted.
    #[serde(default)]
    pub cleaned: bool,
    pub landing: Option<Landing>,
    /// Why the last landing was refused.
    pub refusal: Option<Problem>,
    pub end: Option<End>,
    #[serde(default)]
    pub publication: Option<Publication>,
    /// Those that were raised and still stand.
    pub alerts: Vec<Alert>,
    /// Those that the alert command has yet to be run for.
    pub unsent: Vec<Alert>,
    /// Why the sandbox stopped the setup of a worktree.
    #[serde(default)]
    pub setup_denied: Option<Denial>,
    /// The latest changes on the user's side while agents were at work.
    #[serde(default)]
    pub disturbed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landing {
    pub route: RouteId,
    pub ticket: Ticket,
    pub snapshot: Snapshot,
    pub destination: Destination,
    /// The reason given for landing a route that is not ready.
    pub overridden: Option<String>,
    /// Stored before the destination moves, so that a landing cut short can be finished.
    pub candidate: Option<Candidate>,
}

/// The finished commit, and the commit that the destination must still be at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    pub parent: CommitId,
    pub commit: CommitId,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    Landed { route: RouteId, commit: CommitId, branch: String },
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Inbox,
    Running,
    Deciding,
    Landed,
    Closed,
}

impl TaskState {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Landed | Self::Closed)
    }
}

impl fmt::Display for TaskState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A row of the task list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskSummary {
    pub id: TaskId,
    pub title: String,
    pub state: TaskState,
    pub added: Timestamp,
    pub strategy: Option<Strategy>,
    pub leader: Option<RouteId>,
    pub routes: Vec<RouteState>,
    /// How its triage stands, while it is in the inbox.
    #[serde(default)]
    pub triage: Option<String>,
    /// The task of the plan that it is a part of.
    #[serde(default)]
    pub part_of: Option<TaskId>,
    /// A dashboard rings for each that it has not seen.
    pub alerts: Vec<Alert>,
    #[serde(default)]
    pub source: Option<Source>,
}

impl Task {
    pub fn unknown(id: TaskId) -> Problem {
        Problem::usage(format!("there is no task {id}")).hint("`photofinish status` lists them")
    }

    pub fn not_in_inbox(&self) -> Problem {
        Problem::new(format!("task {} is {}, not in the inbox", self.id, self.state()))
    }

    pub fn run(&self) -> Option<&Run> {
        match &self.stage {
            Stage::Approved(run) => Some(run),
            Stage::Inbox | Stage::Declined => None,
        }
    }

    pub fn is_in_triage(&self) -> bool {
        self.stage == Stage::Inbox && matches!(self.triage, Some(Triage::Pending(_)))
    }

    pub fn assessment(&self) -> Option<&Assessment> {
        self.triage.as_ref()?.assessment()
    }

    /// Why triage found it not ready.
    pub fn lacks(&self) -> Option<&str> {
        self.assessment()?.lacks.as_deref()
    }

    /// The tasks that its plan has started, and has yet to merge.
    pub fn part_tasks(&self) -> impl Iterator<Item = TaskId> {
        let parts = self.run().into_iter().flat_map(|run| &run.parts);
        parts.filter(|part| !part.state.is_merged()).filter_map(|part| part.state.task())
    }

    /// The user's checkout that its jobs start from.
    pub fn checkout(&self) -> Option<&std::ffi::OsStr> {
        match (self.run(), &self.triage) {
            (Some(run), _) => Some(&run.plan.origin.checkout),
            (None, Some(Triage::Pending(brief))) => Some(&brief.checkout),
            (None, _) => None,
        }
    }

    pub fn routes(&self) -> &[Route] {
        self.run().map_or(&[], |run| &run.routes)
    }

    pub fn route(&self, id: RouteId) -> Result<(&Run, &Route), Problem> {
        let found = self.run().and_then(|run| Some((run, run.route(id)?)));
        found.ok_or_else(|| {
            let known: Vec<_> = self.routes().iter().map(|route| route.id.to_string()).collect();
            Problem::usage(format!("there is no route {id}")).hint(match known.as_slice() {
                [] => format!("task {} has not been approved, so it has no routes", self.id),
                known => format!("task {} has {}", self.id, known.join(", ")),
            })
        })
    }

    pub fn state(&self) -> TaskState {
        match &self.stage {
            Stage::Inbox => TaskState::Inbox,
            Stage::Declined => TaskState::Closed,
            Stage::Approved(run) => match run.end {
                Some(End::Landed { .. }) => TaskState::Landed,
                Some(End::Closed) => TaskState::Closed,
                None if run.is_ranked() => TaskState::Deciding,
                None => TaskState::Running,
            },
        }
    }

    /// Nothing more will happen without a person, and it is not waiting for approval.
    pub fn is_settled(&self) -> bool {
        match &self.stage {
            Stage::Inbox => false,
            Stage::Declined => true,
            Stage::Approved(run) => run.is_ranked() && run.landing.is_none(),
        }
    }

    /// It has landed or was closed, and none of its routes is on its way in or out.
    pub fn is_finished(&self) -> bool {
        self.state().is_over() && self.is_settled()
    }

    pub fn summary(&self) -> TaskSummary {
        let audible = self.run().filter(|run| !run.plan.alerts.silent);
        TaskSummary {
            id: self.id,
            title: self.spec.title.clone(),
            state: self.state(),
            added: self.added,
            strategy: self.run().map(|run| run.plan.strategy),
            leader: self.run().and_then(|run| run.leader),
            routes: self.routes().iter().map(Route::state).collect(),
            source: self.source.clone(),
            triage: self
                .triage
                .as_ref()
                .filter(|_| self.stage == Stage::Inbox)
                .map(Triage::to_string),
            part_of: self.part.map(|part| part.plan),
            alerts: audible.map_or_default(|run| run.alerts.clone()),
        }
    }
}

impl Run {
    pub fn route(&self, id: RouteId) -> Option<&Route> {
        self.routes.iter().find(|route| route.id == id)
    }

    pub fn is_at_rest(&self) -> bool {
        self.routes.iter().all(Route::is_at_rest)
    }

    /// Every route is at rest, and the critic has compared those that are ready.
    pub fn is_ranked(&self) -> bool {
        self.is_at_rest() && self.pending_bouts().is_empty()
    }

    pub(super) fn is_measuring_base(&self) -> bool {
        let is_due = !self.baseline.complete || self.next_baseline.is_some();
        is_due && !self.is_at_rest() && self.end.is_none()
    }

    /// A sentence on the route that has landed.
    pub fn landed(&self) -> Option<String> {
        let Some(End::Landed { route, commit, branch }) = &self.end else { return None };
        Some(format!("{route} landed on {branch} as {}", commit.short()))
    }

    /// The required gates that fail on the base, before any agent has touched it.
    pub fn red_on_base(&self) -> impl Iterator<Item = (&Gate, &Outcome)> {
        let gates = self.plan.gates.iter().zip(&self.baseline.gates);
        gates.filter(|(gate, base)| gate.required && !base.passed() && base.denials.is_empty())
    }
}
