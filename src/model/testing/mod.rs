//! Tests as evidence: what a gate reported, and how a route's tests compare with the base's.

mod audit;
mod compare;
mod few;
mod report;
mod standing;

pub use audit::*;
pub use compare::*;
pub use few::*;
pub use report::*;
pub use standing::*;
