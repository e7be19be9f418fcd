//! What jobs report to a task.

use std::ffi::OsString;

use super::{
    AgentEvent, Answer, Assessment, Candidate, CommitId, Crossed, Denial, Inspection, Measurement,
    PartState, Place, Problem, Review, Snapshot, Usage,
};

/// A job's report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// With the draft of the spec.
    Assessed(Assessment, String),
    /// The part of a plan at this place has moved on.
    Part(usize, PartState),
    Placed {
        place: Place,
        seeded: Vec<OsString>,
    },
    Prepared,
    /// The sandbox stopped the setup of the worktree.
    SetupDenied(Denial),
    /// What changed on the user's side while agents were at work, a sentence each.
    Disturbed(Vec<String>),
    Agent(AgentEvent),
    /// The agent left a note that it cannot go on without an answer.
    Blocked(String),
    /// With the snapshot of the files as they were before.
    Grafted(CommitId),
    Snapped(Snapshot),
    /// Somebody has deleted the worktree.
    Deleted,
    Inspected(Inspection),
    Measured(Measurement),
    Reviewed(Review),
    Crossed(Vec<Crossed>),
    Compared(Result<Answer, String>, Usage),
    Retired {
        removed: bool,
    },
    Committed(Candidate),
    Advanced,
    Alerted,
    /// The job could not be done.
    Broke(Problem),
}
