//! Starting and ending child processes.

mod capture;
pub mod census;
pub mod channel;
mod child;
mod environment;
mod errand;
mod launch;
pub mod lineage;
pub mod platform;
pub mod socket;

pub use capture::{Captured, Output, excerpt};
pub use child::{Child, Hold, Keeper, Unguarded};
pub use environment::Environment;
pub use errand::errand;
pub use launch::{Env, Launch};
