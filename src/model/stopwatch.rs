//! Time that adds up over several spells.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Timestamp;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stopwatch {
    /// Of the spells that are over.
    total: Duration,
    since: Option<Timestamp>,
}

impl Stopwatch {
    pub fn set(&mut self, running: bool, now: Timestamp) {
        if running {
            self.since.get_or_insert(now);
        } else if let Some(since) = self.since.take() {
            self.total += now.since(since);
        }
    }

    /// `None` while it runs, and before it has.
    pub fn reading(self) -> Option<Duration> {
        Some(self.total).filter(|total| self.since.is_none() && !total.is_zero())
    }
}

/// `4:12`, or `1:04:12`.
pub fn clock(time: Duration) -> String {
    let (minutes, seconds) = (time.as_secs() / 60, time.as_secs() % 60);
    match minutes / 60 {
        0 => format!("{minutes}:{seconds:02}"),
        hours => format!("{hours}:{:02}:{seconds:02}", minutes % 60),
    }
}
