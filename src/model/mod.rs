//! The nouns and the rules. Nothing here does I/O or reads a clock.
//!
//! A [`Task`] changes only through [`Task::obey`] and [`Task::observe`], and [`Task::jobs`] says
//! what should be running for it.

mod agent;
mod alert;
mod cli;
mod comparison;
mod diff;
mod event;
mod evidence;
mod fault;
mod finding;
mod gate;
mod guard;
mod ids;
mod job;
mod measures;
mod plan;
mod problem;
mod ranking;
mod report;
mod route;
mod rules;
mod session;
mod shot;
mod snapshot;
mod spec;
mod stopwatch;
mod take;
mod task;
mod testing;
mod text;
mod usage;
mod verdict;

pub use agent::*;
pub use alert::*;
pub use cli::*;
pub use comparison::*;
pub use diff::*;
pub use event::*;
pub use evidence::*;
pub use fault::*;
pub use finding::*;
pub use gate::*;
pub use guard::*;
pub use ids::*;
pub use job::*;
pub use measures::*;
pub use plan::*;
pub use problem::*;
pub use report::*;
pub use route::*;
pub use rules::admissions;
pub use session::*;
pub use shot::*;
pub use snapshot::*;
pub use spec::*;
pub use stopwatch::*;
pub use take::*;
pub use task::*;
pub use testing::*;
pub use text::*;
pub use usage::*;
pub use verdict::*;
