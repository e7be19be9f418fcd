//! The moments at which a person is called.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{RouteId, TaskId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AlertRules {
    /// Run for each alert, whether or not a dashboard is open.
    pub command: Option<String>,
    /// A dashboard rings no bell and shows no notification.
    pub silent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Alert {
    Asking(RouteId),
    /// Every route is at rest, and this one leads.
    Pick(RouteId),
    /// Every route is at rest, and none is ready.
    Failed(TaskId),
}

impl Alert {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Asking(_) => "asking",
            Self::Pick(_) => "pick",
            Self::Failed(_) => "failed",
        }
    }

    pub fn route(self) -> Option<RouteId> {
        match self {
            Self::Asking(route) | Self::Pick(route) => Some(route),
            Self::Failed(_) => None,
        }
    }

    pub fn task(self) -> TaskId {
        match self {
            Self::Asking(route) | Self::Pick(route) => route.task,
            Self::Failed(task) => task,
        }
    }
}

/// Ids only: an alert may end up on a lock screen, or in a chat.
impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Asking(route) => write!(f, "{route} is asking"),
            Self::Pick(route) => write!(f, "task {} needs its pick: {route} leads", route.task),
            Self::Failed(task) => write!(f, "no route of task {task} is ready"),
        }
    }
}
