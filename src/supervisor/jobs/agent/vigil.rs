//! Keeps time over a working route: for how long it has changed no file, and its time limit.

use std::sync::Arc;
use std::time::Instant;

use super::{Alarm, tell};
use crate::model::{AgentEvent, Diff, Limits, Phase, Route};
use crate::supervisor::hub::journal;
use crate::supervisor::jobs::Context;

#[derive(Default)]
pub struct Vigil {
    diff: Option<Arc<Diff>>,
    /// Since when it has been working on that diff.
    since: Option<Instant>,
}

impl Vigil {
    pub fn keep(&mut self, context: &Context, limits: &Limits, route: &Route, alarm: &mut Alarm) {
        let diff = context.hub.views.live_diff(route.id);
        let is_working = route.is_in_turn() && route.phase == Phase::Working;
        if diff != self.diff || !is_working {
            self.since = None;
        }
        self.diff = diff;
        let stalled =
            is_working && alarm.passed(*self.since.get_or_insert_with(Instant::now), limits.stall);
        if stalled != route.talk.stalled {
            tell(context, AgentEvent::Stalled(stalled));
        }
        if let Some(limit) = limits.time.filter(|_| is_working)
            && alarm.passed(Instant::now(), limit.saturating_sub(route.worked(journal().now)))
        {
            tell(context, AgentEvent::Tick);
        }
    }
}
