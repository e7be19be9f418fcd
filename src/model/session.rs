//! A route's agent: its process, its conversation, and what it reports.

use serde::{Deserialize, Serialize};

use super::{Exit, Ticket};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub ticket: Ticket,
    pub started: bool,
}

/// What is known of a route's agent beyond one process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Talk {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AgentEvent {
    Started,
    Asks(String),
    Works,
    /// The agent says that its turn is over, and stays.
    Rests,
    Exited(Exit),
    /// The agent had started, but its process is gone, as after a reboot.
    Lost,
}
