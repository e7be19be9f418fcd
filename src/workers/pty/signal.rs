//! What a program tells its terminal about itself, besides what it draws.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use terminput::KeyEvent;

/// A turn sends a handful of signals, so only a flood or a reader that has stopped gets this far.
const MAX_QUEUED: usize = 256;

/// No text in a signal holds a control character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Signal {
    Status(Status),
    /// The window title has changed.
    Title(String),
    Bell,
    /// OSC 9 or OSC 777.
    Notification(String),
    /// A person has sent it this key, or with `None` a paste.
    Typed(Option<KeyEvent>),
}

/// An OSC 7501 report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    pub state: StatusState,
    /// What a blocked program waits for, such as `permission` or `question`.
    pub kind: Option<String>,
    /// Set when the report is about one part of the program, such as a background job.
    pub id: Option<String>,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StatusState {
    Idle,
    Working,
    Blocked,
    Done,
    Error,
    Clear,
}

/// Signals that nobody has taken yet, in order.
#[derive(Default)]
pub struct SignalQueue(VecDeque<Signal>);

impl SignalQueue {
    /// Statuses end turns, so a full queue gives up its oldest bell, title or notification first.
    pub fn push(&mut self, signal: Signal) {
        self.0.push_back(signal);
        if self.0.len() > MAX_QUEUED {
            let lesser = self.0.iter().position(|signal| !matches!(signal, Signal::Status(_)));
            self.0.remove(lesser.unwrap_or(0));
        }
    }

    pub fn pop(&mut self) -> Option<Signal> {
        self.0.pop_front()
    }
}
