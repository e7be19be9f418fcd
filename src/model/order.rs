//! What people ask of a task.

use serde::{Deserialize, Serialize};

use super::{Brief, CommitId, Plan, Publication, RouteId, Spec, TreeId};

/// A person's decision. It may be refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// Ask the writer about a task in the inbox.
    Triage(Box<Brief>),
    /// Replace the spec of a task in the inbox, if it still has this digest.
    Edit(String, Box<Spec>),
    Approve(Box<Plan>),
    /// Let the next stage of a pipeline start.
    Proceed(RouteId),
    /// A follow-up, which starts a round.
    Send(RouteId, String),
    /// Run the checks again, on the base too. It ends the agent's turn, if that is under way.
    Check(RouteId),
    /// Make the gate of this name advisory.
    Waive(String),
    /// Run the gate of this name, the setup or the shots outside the sandbox.
    Free(String),
    /// Accept the route's changes to existing tests, as they are in this tree.
    Accept(RouteId, TreeId),
    /// Run each route's new tests on the code of the others.
    CrossTest,
    /// Take files from one route into another, which is then checked again.
    Graft(Graft),
    /// With the person's reason, if they gave one.
    Kill(RouteId, Option<String>),
    Restore(RouteId),
    Pick(Pick),
    /// Record a step on the way to a pull request.
    Publish(Publication),
    /// Kill every route and give up the worktrees, perhaps with a reason.
    Close(Option<String>),
    /// Give up the logs and pictures of a task that has ended.
    Clean,
    /// From a plan to one of its parts: land on the plan's branch.
    Merge(RouteId),
    /// From a plan to one of its parts: close, since the part is begun again.
    Supersede,
    /// Kill the routes that are under way, so that the supervisor can exit.
    Stop,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pick {
    pub route: RouteId,
    /// Land on this new branch instead of the target.
    pub branch: Option<String>,
    /// The reason for landing a route that is flagged or failed.
    pub overridden: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Graft {
    pub from: RouteId,
    /// The snapshot of `from` that the person looked at.
    pub commit: CommitId,
    /// As a diff shows them: one, or both of a rename.
    pub paths: Vec<String>,
    pub into: RouteId,
}

impl Order {
    /// `None` if it is for the task as a whole.
    pub fn route(&self) -> Option<RouteId> {
        match self {
            Self::Proceed(id)
            | Self::Send(id, _)
            | Self::Check(id)
            | Self::Accept(id, _)
            | Self::Kill(id, _)
            | Self::Restore(id)
            | Self::Merge(id) => Some(*id),
            Self::Graft(graft) => Some(graft.into),
            Self::Pick(pick) => Some(pick.route),
            Self::Triage(_)
            | Self::Edit(..)
            | Self::Approve(_)
            | Self::Waive(_)
            | Self::Free(_)
            | Self::CrossTest
            | Self::Publish(_)
            | Self::Close(_)
            | Self::Clean
            | Self::Supersede
            | Self::Stop => None,
        }
    }
}
