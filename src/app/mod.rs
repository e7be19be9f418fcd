//! The dashboard: its state, the commands that change it, and the loop that feeds it.
//!
//! [`App`] does no I/O. Input, updates and answers go in, [`Effect`]s come out, and `outside`
//! carries those out. `crate::panes` draws it.

mod act;
mod cache;
pub mod commands;
pub mod compare;
mod effect;
mod keymap;
pub mod layer;
pub mod needs;
pub mod open;
mod outside;
pub mod palette;
pub mod picture;
mod receive;
mod state;
pub mod syntax;
mod taste;
pub mod theme;

pub use effect::{Answer, Call, Effect, Visit};
pub use keymap::Keymap;
pub use outside::editing::{Edited, edit_spec};
pub use outside::{ask_graphics, replay, run};
pub use state::{App, Search, Toast};
pub use taste::Taste;
pub use theme::Theme;

use crate::model::TaskId;

/// What the dashboard shows first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Opening {
    /// The list of tasks.
    List,
    /// One task: its approval screen while it is in the inbox, else its routes.
    Task(TaskId),
    /// The same, proposing what the command line chose.
    Approval(TaskId, crate::config::Choices),
}
