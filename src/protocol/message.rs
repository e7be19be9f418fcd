//! What clients and the supervisor say to each other.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::screen::{DefaultColours, Input, LineNumber, Size};
use super::{DiffFrame, Frame};
use crate::model::{
    Arrival, Cleaning, Diff, DiffStat, Disk, Entry, Item, Order, Problem, Route, RouteId, Spec,
    Stats, Survey, Task, TaskId, TaskSummary,
};
use crate::workers::process::{Env, Environment};

#[derive(Debug, Serialize, Deserialize)]
pub enum ToSupervisor {
    /// Answered by a [`ToClient::Reply`] with the same number.
    Call(u32, Box<Request>),
    Notice(Notice),
}

/// A message that needs no answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Notice {
    /// Replaces what this client is sent updates of.
    Watch(Interest),
    Input(RouteId, Input),
    Resize(RouteId, Size),
    Colours(DefaultColours),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interest {
    pub list: bool,
    pub task: Option<TaskId>,
    /// Each from this line, or live.
    pub terminals: BTreeMap<RouteId, Option<LineNumber>>,
    pub diffs: Vec<RouteId>,
    /// Each is served for as long as it is named here.
    pub previews: Vec<RouteId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Puts a task in the inbox. Answered by `Task`.
    Add(Spec),
    /// Puts text from outside there, unless a task has it and `again` is not set. Answered by
    /// `Received`.
    Receive { item: Item, again: bool },
    /// Answered by `Task` once the order has taken full effect: the processes are gone, the files
    /// are back, the winner has landed. An approval gives the task this environment; any other
    /// order does so only if the task has none.
    Order(TaskId, Order, Environment),
    /// Answered by `Status`.
    Status(Option<TaskId>),
    /// What `status --json` prints of all tasks. Answered by `Page`, or at its end by `Text`.
    Document,
    /// The next part of that, answered alike.
    DocumentAfter(TaskId),
    /// Takes in edits that the task's watches have yet to report. Answered by `Done`.
    Refresh(TaskId),
    /// A route's change, or that from one route to another. Answered by `Bytes`.
    Patch(RouteId, Option<RouteId>),
    /// The difference from a route's snapshot, or from the base, to another's. Answered by `Diff`.
    Between(Option<RouteId>, RouteId),
    /// Answered by `Survey`.
    Survey(TaskId),
    /// A task's recording, or a route's terminal as asciicast, with this environment's values
    /// hidden too. Answered by `Bytes`.
    Export(TaskId, Option<RouteId>, Environment),
    /// Answered by `Stats`.
    Stats,
    /// A log or a picture that a task's evidence names. Answered by `Bytes`.
    File(PathBuf),
    /// The entries of a task, or of all, that follow the first `skip`. Answered by `Entries`.
    Ledger { task: Option<TaskId>, skip: usize },
    /// Finds text in a route's terminal, beyond the line `from`. Answered by `Line`.
    Search { route: RouteId, needle: String, from: Option<LineNumber>, older: bool },
    /// The text of a selection in a route's terminal, ends included. Answered by `Text`.
    Selection { route: RouteId, from: (LineNumber, u16), to: (LineNumber, u16) },
    /// Accepts the repository's settings that have this digest. Answered by `Done`.
    Trust(String),
    /// Answered by `Disk`.
    Clean(Cleaning),
    /// Takes the git settings and hooks of this checkout for the user's own. Answered by `Text`,
    /// a line for each that was in dispute.
    TrustGit(OsString, Env),
    /// The values to hide from what is made of a task. Answered by `Variables`.
    Variables(TaskId),
    /// Kills the routes under way, and exits. Answered by `Done`.
    Stop,
    /// Puts a new text for a task that has left the inbox there, as a new task. Answered by `Task`.
    Reissue(TaskId, Spec),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Task(Arc<Task>),
    Received(Arc<Task>, Arrival),
    Status(Status),
    Bytes(Vec<u8>),
    Diff(Arc<Diff>),
    Survey(Survey),
    Stats(Stats),
    Disk(Disk),
    Entries(Vec<Entry>),
    Line(Option<LineNumber>),
    Text(String),
    /// More follows, after this task.
    Page(String, TaskId),
    Variables(Vec<Env>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub supervisor: u32,
    /// Why the ledger is behind, if it is.
    pub trouble: Option<Problem>,
    pub tasks: Vec<Arc<Task>>,
    /// The size of the live diff, for the routes that have one.
    pub live: BTreeMap<RouteId, DiffStat>,
}

impl Status {
    /// The size of a route's change: live while the agent has the files, else as last saved.
    pub fn stat(&self, route: &Route) -> Option<DiffStat> {
        let saved = route.snapshot.as_ref().map(|snapshot| snapshot.stat);
        let live = self.live.get(&route.id).copied();
        if route.is_in_agents_hands() { live.or(saved) } else { saved.or(live) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToClient {
    Reply(u32, Result<Reply, Problem>),
    /// Oldest first.
    List(Vec<TaskSummary>),
    Task(Arc<Task>),
    /// The ledger has fallen behind, or has caught up.
    Trouble(Option<Problem>),
    Frame(RouteId, Frame),
    Diff(RouteId, DiffFrame),
    /// Its address, or why it has ended.
    Preview(RouteId, Result<String, Problem>),
    /// This route's agent has begun to lose what the client types, or none does any more.
    InputLost(Option<RouteId>),
}
