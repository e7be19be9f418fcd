//! The `[limits]` settings.

use std::num::NonZeroUsize;
use std::time::Duration;

use humantime_serde::Serde;
use schemars::JsonSchema;
use serde::Deserialize;

use super::settings::Settings;
use crate::model::{Cost, Limits};

const AGENTS_AT_ONCE: usize = 16;
/// Longer than an agent usually reads and thinks before it writes.
const STALL: Duration = Duration::from_mins(10);

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LimitsEntry {
    /// Routes under way at once; more are queued. Default: 16.
    pub agents: Option<NonZeroUsize>,
    /// Checks at once. Default: half the cores, at least 2.
    pub checks: Option<NonZeroUsize>,
    /// Of work for each route, such as 30m.
    #[schemars(with = "Option<String>")]
    pub time: Option<Serde<Duration>>,
    /// For the task, in US dollars.
    pub cost: Option<Dollars>,
    /// A route that changes no file for this long is shown as stalled. Default: 10m.
    #[schemars(with = "Option<String>")]
    pub stall: Option<Serde<Duration>>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(with = "f64")]
pub struct Dollars(Cost);

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        let cost = Some(Cost::from_dollars(dollars)).filter(|cost| cost.0 > 0);
        cost.map(Self).ok_or("a cost is a number of US dollars above zero")
    }
}

impl Settings {
    pub fn limits(&self) -> Limits {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Limits {
            agents: self.value(|c| c.limits.agents).map_or(AGENTS_AT_ONCE, NonZeroUsize::get),
            checks: self.value(|c| c.limits.checks).map_or((cores / 2).max(2), NonZeroUsize::get),
            time: self.value(|c| c.limits.time).map(|time| *time),
            cost: self.value(|c| c.limits.cost).map(|Dollars(cost)| cost),
            stall: self.value(|c| c.limits.stall).map_or(STALL, |stall| *stall),
        }
    }
}
