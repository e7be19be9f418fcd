//! One agent's attempt at a task.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    Concern, Evidence, Exit, GateResult, Graft, MeasureStep, Outcome, Roll, RouteId, Session,
    Snapshot, Talk, Ticket, TreeId,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub id: RouteId,
    pub phase: Phase,
    /// Set while the route is being saved and stopped. Its phase stands still meanwhile.
    pub ending: Option<Ending>,
    /// From 1, across escalations.
    pub round: u32,
    /// The stage of a pipeline that it is at, from 0.
    #[serde(default)]
    pub leg: usize,
    /// The files as the stage before left them.
    #[serde(default)]
    pub inherited: Option<TreeId>,
    /// The rung of its lane that is at work, and the round in which that rung's allowance began.
    pub rung: usize,
    pub rung_began: u32,
    /// `None` before the worktree is made and after it is removed.
    pub place: Option<Place>,
    /// Ignored paths that were copied into the worktree.
    pub seeded: Vec<OsString>,
    /// The agent's process, while there should be one.
    pub session: Option<Session>,
    pub talk: Talk,
    /// How the agent's process last ended by itself.
    pub last_exit: Option<Exit>,
    pub snapshot: Option<Snapshot>,
    /// The latest, which may be stale: see [`Route::current_evidence`].
    pub evidence: Option<Evidence>,
    /// Digests of the changes to existing tests that a person has accepted.
    pub accepted: Vec<String>,
    /// Every result so far, by which a flaky gate is known.
    pub rolls: Vec<Roll>,
    /// The rounds that failed their checks.
    pub attempts: Vec<Attempt>,
    pub follow_ups: Vec<FollowUp>,
    /// Files to take from another route, before the snapshot of the present phase.
    pub graft: Option<Graft>,
    /// Why the last attempt to save or remove the worktree failed.
    pub trouble: Option<String>,
    /// Names the job of the present phase.
    pub ticket: Ticket,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// It is the sum of a plan, whose parts are under way.
    Gathering,
    Queued(Next),
    Preparing(Next),
    Working,
    /// With the agent's question.
    Asking(String),
    /// The agent ended its turn with a question, which a follow-up answers.
    Blocked(String),
    Checking(Cause, CheckStep),
    /// A stage of a pipeline has passed, and the next waits for approval.
    Paused(String),
    Ready,
    Flagged(String),
    Failed(String),
    Killed {
        reason: String,
        next: Next,
    },
    Landed,
    Archived,
}

/// What a route does once it has its worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Next {
    Work,
    Check(Cause),
    /// Its task has landed, and only its files were asked for.
    Rest,
}

/// Why a route is being checked. Only a failure after a turn goes back to the agent: an agent
/// must not start on top of a person who is editing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Turn,
    Person,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CheckStep {
    Snapshot,
    /// Another route with the same files is being checked, and its results will serve.
    Share,
    Measure,
    /// The measures are in; critics or the base's measures are awaited.
    Judge,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub into: Phase,
    /// The worktree is given up too.
    pub remove: bool,
    /// The work was saved once with the agent alive, in case it tidies up when told to stop.
    pub saved: bool,
    /// That save, if there was one.
    pub while_alive: Option<Snapshot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub worktree: PathBuf,
    pub port: u16,
    /// The setup command has passed here.
    pub set_up: bool,
}

/// A round that failed its checks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub round: u32,
    pub tree: TreeId,
    pub summary: String,
    /// Equal for two failures that differ only in times, paths and addresses.
    pub signature: String,
    /// The open findings of each critic that reviewed it.
    pub concerns: Vec<Vec<Concern>>,
}

/// A person's words to the agent, and the round that they start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowUp {
    pub round: u32,
    pub text: String,
}

/// A route's state as scripts and panes name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RouteState {
    Queued,
    Preparing,
    Working,
    Asking,
    Checking,
    Ready,
    Flagged,
    Failed,
    Killed,
    Landed,
    Archived,
}

impl fmt::Display for RouteState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Route {
    pub fn new(id: RouteId) -> Self {
        Self {
            id,
            phase: Phase::Queued(Next::Work),
            ending: None,
            round: 1,
            leg: 0,
            inherited: None,
            rung: 0,
            rung_began: 1,
            place: None,
            seeded: Vec::new(),
            session: None,
            talk: Talk::default(),
            accepted: Vec::new(),
            rolls: Vec::new(),
            last_exit: None,
            snapshot: None,
            evidence: None,
            attempts: Vec::new(),
            follow_ups: Vec::new(),
            graft: None,
            trouble: None,
            ticket: Ticket::default(),
        }
    }

    pub fn state(&self) -> RouteState {
        match self.phase {
            Phase::Gathering | Phase::Queued(_) => RouteState::Queued,
            Phase::Preparing(_) => RouteState::Preparing,
            Phase::Working => RouteState::Working,
            Phase::Asking(_) | Phase::Blocked(_) | Phase::Paused(_) => RouteState::Asking,
            Phase::Checking(..) => RouteState::Checking,
            Phase::Ready => RouteState::Ready,
            Phase::Flagged(_) => RouteState::Flagged,
            Phase::Failed(_) => RouteState::Failed,
            Phase::Killed { .. } => RouteState::Killed,
            Phase::Landed => RouteState::Landed,
            Phase::Archived => RouteState::Archived,
        }
    }

    pub fn tree(&self) -> Option<&TreeId> {
        self.snapshot.as_ref().map(|snapshot| &snapshot.tree)
    }

    pub fn reason(&self) -> Option<&str> {
        match &self.phase {
            Phase::Asking(reason)
            | Phase::Blocked(reason)
            | Phase::Paused(reason)
            | Phase::Flagged(reason)
            | Phase::Failed(reason)
            | Phase::Killed { reason, .. } => Some(reason),
            _ => None,
        }
    }

    /// The checks have had their say.
    pub fn is_judged(&self) -> bool {
        matches!(self.phase, Phase::Ready | Phase::Flagged(_) | Phase::Failed(_))
    }

    pub fn is_over(&self) -> bool {
        matches!(self.phase, Phase::Killed { .. } | Phase::Landed | Phase::Archived)
    }

    /// Nothing more will happen to it without a person.
    pub fn is_at_rest(&self) -> bool {
        self.ending.is_none() && (self.is_judged() || self.is_over())
    }

    pub fn is_ready(&self) -> bool {
        self.phase == Phase::Ready && self.ending.is_none()
    }

    /// The agent has the files, or is about to.
    pub fn is_in_agents_hands(&self) -> bool {
        matches!(
            self.phase,
            Phase::Queued(Next::Work)
                | Phase::Preparing(Next::Work)
                | Phase::Working
                | Phase::Asking(_)
                | Phase::Blocked(_)
                | Phase::Checking(Cause::Turn, CheckStep::Snapshot)
        )
    }

    /// Its agent's turn is over, so each edit is followed by a snapshot.
    pub fn minds_edits(&self) -> bool {
        let has_stopped =
            matches!(self.phase, Phase::Checking(..) | Phase::Blocked(_) | Phase::Paused(_));
        self.ending.is_none() && (self.is_judged() || has_stopped)
    }

    /// The evidence, if it is about the files as they are now.
    pub fn current_evidence(&self) -> Option<&Evidence> {
        let tree = self.tree()?;
        self.evidence.as_ref().filter(|e| e.tree == *tree && !self.is_in_agents_hands())
    }

    /// The result of the plan's gate at `index`, with its last outcome even if that is stale.
    pub fn gate(&self, index: usize) -> (GateResult, Option<&Outcome>) {
        let Some(evidence) = &self.evidence else { return (GateResult::NotRun, None) };
        let outcome = evidence.measures.gates.get(index);
        let running = evidence.measures.step == Some(MeasureStep::Gate(index))
            && matches!(self.phase, Phase::Checking(_, CheckStep::Measure));
        let result = match outcome {
            None if running => GateResult::Running,
            None => GateResult::NotRun,
            Some(_) if self.current_evidence().is_none() => GateResult::Stale,
            Some(outcome) => outcome.result(),
        };
        (result, outcome)
    }

    /// The follow-ups that the agent has been given, up to and including this round's.
    pub fn instructions(&self) -> impl Iterator<Item = &FollowUp> {
        self.follow_ups.iter().filter(|follow_up| follow_up.round <= self.round)
    }

    pub fn has_new_instructions(&self) -> bool {
        self.follow_ups.iter().any(|follow_up| follow_up.round == self.round)
    }

    /// The failure of the round before this one.
    pub fn last_failure(&self) -> Option<&Attempt> {
        self.attempts.iter().rfind(|attempt| attempt.round + 1 == self.round)
    }

    /// What this critic found when it last reviewed a round that failed.
    pub fn earlier_concerns(&self, critic: usize) -> &[Concern] {
        self.attempts
            .iter()
            .rev()
            .find_map(|attempt| attempt.concerns.get(critic))
            .map_or(&[], Vec::as_slice)
    }

    /// A follow-up waits for the present turn to end.
    pub fn has_waiting_follow_up(&self) -> bool {
        self.follow_ups.last().is_some_and(|follow_up| follow_up.round > self.round)
    }
}
