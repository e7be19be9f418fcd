//! What a recording of a task holds, and where a replay of it stands.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Diff, Entry, RouteId, Survey, Task, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub at: Timestamp,
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    Task(Arc<Task>),
    Entry(Box<Entry>),
    Diff(RouteId, Arc<Diff>),
    Survey(Survey),
    Output(RouteId, String),
    /// To so many columns and rows.
    Resize(RouteId, u16, u16),
    Banner(RouteId, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Playhead {
    pub place: Duration,
    pub length: Duration,
    /// The task's own time at this place. It runs ahead where nothing happened for long.
    pub time: Timestamp,
    /// Twice as fast for each step above 0.
    pub speed: i8,
    pub paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Steer {
    Pause,
    Faster,
    Slower,
    SeekBack,
    SeekOn,
    SeekStart,
    SeekEnd,
}

/// From a quarter of the speed to 32 times.
pub const SPEEDS: std::ops::RangeInclusive<i8> = -2..=5;
/// A seek covers a twentieth of the recording, and no less than this.
const SHORTEST_SEEK: Duration = Duration::from_secs(1);

impl Playhead {
    pub fn factor(&self) -> f64 {
        2f64.powi(self.speed.into())
    }

    pub fn is_running(&self) -> bool {
        !self.paused && self.place < self.length
    }

    pub fn run_for(&mut self, elapsed: Duration) {
        if !self.paused {
            self.place = self.length.min(self.place + elapsed.mul_f64(self.factor()));
        }
    }

    pub fn steer(&mut self, steer: Steer) {
        let seek = (self.length / 20).max(SHORTEST_SEEK);
        match steer {
            Steer::Pause if self.place == self.length => {
                (self.place, self.paused) = (Duration::ZERO, false)
            }
            Steer::Pause => self.paused = !self.paused,
            Steer::Faster => self.speed = (self.speed + 1).min(*SPEEDS.end()),
            Steer::Slower => self.speed = (self.speed - 1).max(*SPEEDS.start()),
            Steer::SeekBack => self.place = self.place.saturating_sub(seek),
            Steer::SeekOn => self.place = self.length.min(self.place + seek),
            Steer::SeekStart => self.place = Duration::ZERO,
            Steer::SeekEnd => self.place = self.length,
        }
    }
}
