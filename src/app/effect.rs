//! What the dashboard asks of the world outside it, and what comes back.

use std::path::PathBuf;
use std::sync::Arc;

use super::compare::{Fetch, Fetched};
use super::picture::{Framing, Picture};
use super::syntax::{Excerpt, LineColours};
use crate::config::{Choices, Findings, Proposal, ThemeChoice};
use crate::model::{Entry, Order, Pick, Problem, RouteId, Spec, Stats, Steer, Task, TaskId};
use crate::protocol::Notice;
use crate::protocol::screen::LineNumber;
use crate::workers::process::Environment;

pub enum Effect {
    Tell(Notice),
    /// Puts text on the clipboard of the person's terminal.
    Copy(String),
    /// Rings the bell, and shows a notification where the terminal has them.
    Alert(String),
    Call(Call),
    Steer(Steer),
    /// Hands the terminal to an editor or a shell, until that ends.
    Visit(Visit),
    Quit,
}

pub enum Visit {
    Worktree {
        route: RouteId,
        worktree: PathBuf,
        /// What to open in the editor. With nothing, a shell starts.
        edit: Option<String>,
    },
    /// The editor, on the spec of a task in the inbox.
    Spec(Arc<Task>),
}

/// Work that takes time. Each ends in one [`Answer`].
pub enum Call {
    /// Adds a task, and has the writer triage it if there is one.
    Add(Spec),
    Triage(TaskId),
    /// With no variables, the order gets those of the present settings.
    Order(TaskId, Order, Option<Environment>),
    /// First trusts the settings of this digest, if there is one.
    Propose(Arc<Task>, Choices, Option<String>),
    Log(PathBuf),
    /// Of one task, or of all.
    Ledger(Option<TaskId>, usize),
    /// Lands the route on a branch, pushes that, and opens a pull request.
    PullRequest(Pick),
    Search {
        route: RouteId,
        needle: String,
        from: Option<LineNumber>,
        older: bool,
    },
    Selection(RouteId, (LineNumber, u16), (LineNumber, u16)),
    Picture(Framing),
    Colour(Excerpt),
    Fetch(Fetch),
    /// Opens an address in the person's browser.
    Browse(String),
    /// Writes the report, and opens that.
    Report(TaskId),
    Stats,
    Findings,
    /// Writes the theme into the user's settings.
    KeepTheme(ThemeChoice),
}

pub enum Answer {
    /// There is nothing to show of it.
    Done,
    Failed(Problem),
    Added(Result<TaskId, Problem>),
    Ordered(TaskId, Order, Result<(), Problem>),
    Proposed(Arc<Task>, Choices, Result<Box<Proposal>, Problem>),
    Log(PathBuf, Result<Vec<String>, Problem>),
    /// The entries that follow so many others.
    Ledger(Option<TaskId>, usize, Vec<Entry>),
    /// With its address.
    PullRequest(TaskId, Result<String, Problem>),
    Found(RouteId, Option<LineNumber>),
    Selected(String),
    Picture(Framing, Result<Picture, Problem>),
    Coloured(Excerpt, Vec<LineColours>),
    Fetched(Fetched),
    /// With a sentence on what was opened.
    Browsed(String),
    Stats(Result<Stats, Problem>),
    Findings(Result<Box<Findings>, Problem>),
}
