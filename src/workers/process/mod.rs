//! Starting and ending child processes.

mod launch;

pub use launch::{Env, Launch};
