//! Starting and ending child processes.

mod environment;
mod launch;
pub mod socket;

pub use environment::Environment;
pub use launch::{Env, Launch};
