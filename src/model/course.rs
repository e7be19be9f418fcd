//! How a task goes from its spec to a route that can be picked, when that takes several steps.

use serde::{Deserialize, Serialize};

use super::{CommitId, Complexity, Lane, Outline, Part, Route, Run, TaskId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Course {
    /// Each route's agent does all of it.
    #[default]
    Direct,
    /// The agents take the one route over in turn.
    Pipeline(Vec<Leg>),
    /// Each part is a task of its own, and the one route begins as their sum.
    Parts(Box<Split>),
}

/// A stage of a pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leg {
    pub lane: Lane,
    pub instruction: String,
    /// It waits for a person before it starts.
    pub needs_approval: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    pub outline: Outline,
    /// For low, medium and high complexity.
    pub lanes: [Lane; 3],
}

impl Split {
    pub fn lane(&self, complexity: Complexity) -> &Lane {
        &self.lanes[complexity as usize]
    }
}

/// How far one part of a plan has got.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub state: PartState,
    /// Its first result did not fit the parts that were merged meanwhile, so it was begun again.
    pub redone: bool,
    /// Another part has been merged since it began.
    pub overtaken: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PartState {
    #[default]
    Waiting,
    Running(TaskId),
    /// It needs a person, for this reason.
    Stuck(TaskId, String),
    Merged(TaskId, CommitId),
}

impl PartState {
    pub fn task(&self) -> Option<TaskId> {
        match self {
            Self::Waiting => None,
            Self::Running(task) | Self::Stuck(task, _) | Self::Merged(task, _) => Some(*task),
        }
    }

    pub fn word(&self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running(_) => "running",
            Self::Stuck(..) => "stuck",
            Self::Merged(..) => "merged",
        }
    }

    pub fn is_merged(&self) -> bool {
        matches!(self, Self::Merged(..))
    }
}

/// Marks a task that a plan has started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartOf {
    pub plan: TaskId,
    pub index: usize,
    pub redone: bool,
}

impl TaskId {
    /// Where the parts of this task's plan are merged.
    pub fn plan_branch(self) -> String {
        format!("photofinish/plan-{self}")
    }
}

impl Course {
    pub fn legs(&self) -> &[Leg] {
        match self {
            Self::Pipeline(legs) => legs,
            Self::Direct | Self::Parts(_) => &[],
        }
    }

    pub fn split(&self) -> Option<&Split> {
        match self {
            Self::Parts(split) => Some(split),
            Self::Direct | Self::Pipeline(_) => None,
        }
    }

    pub fn parts(&self) -> &[Part] {
        self.split().map_or(&[], |split| &split.outline.parts)
    }
}

impl Run {
    /// It is a plan, and some part is yet to be merged.
    pub fn is_gathering(&self) -> bool {
        self.parts.iter().any(|part| !part.state.is_merged())
    }

    /// The part has yet to start, and all that it depends on is merged.
    pub(super) fn is_part_due(&self, index: usize) -> bool {
        let is_merged = |&need: &usize| self.parts[need].state.is_merged();
        self.parts[index].state == PartState::Waiting
            && self.plan.course.parts()[index].after.iter().all(is_merged)
    }

    /// `stage 2 of 3`, in a pipeline.
    pub fn stage(&self, route: &Route) -> Option<String> {
        let legs = self.plan.course.legs().len();
        (legs > 0).then(|| format!("stage {} of {legs}", route.leg + 1))
    }

    /// The stage that follows the route's present one.
    pub fn next_leg(&self, route: &Route) -> Option<&Leg> {
        self.plan.course.legs().get(route.leg + 1)
    }
}
