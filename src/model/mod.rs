//! The nouns and the rules. Nothing here does I/O or reads a clock.

mod diff;
mod ids;
mod problem;
mod shot;
mod snapshot;

pub use diff::*;
pub use ids::*;
pub use problem::*;
pub use shot::*;
pub use snapshot::*;
