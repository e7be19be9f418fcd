//! What waits for a person, over all tasks, most pressing first.

use std::fmt;

use crate::model::{RouteId, RouteState, TaskId, TaskState, TaskSummary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Asking(RouteId),
    Leader(RouteId),
    Flagged(RouteId),
    /// Every route is at rest, and none can be picked as it is.
    NoWinner(TaskId),
    Inbox(TaskId),
}

impl Need {
    pub fn place(self) -> (TaskId, Option<RouteId>) {
        match self {
            Self::Asking(id) | Self::Leader(id) | Self::Flagged(id) => (id.task, Some(id)),
            Self::NoWinner(task) | Self::Inbox(task) => (task, None),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Asking(route) => write!(f, "{route} is asking"),
            Self::Leader(route) => write!(f, "{route} leads"),
            Self::Flagged(route) => write!(f, "{route} is flagged"),
            Self::NoWinner(task) => write!(f, "#{task} has no winner"),
            Self::Inbox(task) => write!(f, "#{task} awaits approval"),
        }
    }
}

/// The need that follows the one in view, so that one key visits them all.
pub fn next(tasks: &[TaskSummary], here: Option<RouteId>) -> Option<Need> {
    let mut needs: Vec<_> = tasks.iter().flat_map(of_task).collect();
    needs.sort();
    let is_here = |need: &Need| {
        let (task, route) = need.place();
        here.is_some_and(|here| here.task == task && route.is_none_or(|route| route == here))
    };
    let after = needs.iter().position(is_here).map_or(0, |at| at + 1);
    needs.rotate_left(after);
    needs.into_iter().find(|need| !is_here(need))
}

fn of_task(task: &TaskSummary) -> Vec<Need> {
    match task.state {
        TaskState::Inbox => return vec![Need::Inbox(task.id)],
        TaskState::Landed | TaskState::Closed => return Vec::new(),
        TaskState::Running | TaskState::Deciding => {}
    }
    let routes = (0..).map(|index| RouteId { task: task.id, index }).zip(&task.routes);
    let of_routes = routes.filter_map(|(id, state)| match state {
        RouteState::Asking => Some(Need::Asking(id)),
        RouteState::Flagged => Some(Need::Flagged(id)),
        _ => None,
    });
    let mut needs: Vec<_> = of_routes.chain(task.leader.map(Need::Leader)).collect();
    if needs.is_empty() && task.state == TaskState::Deciding {
        needs.push(Need::NoWinner(task.id));
    }
    needs
}
