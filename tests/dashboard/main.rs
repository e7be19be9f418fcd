//! The dashboard: its screens and keys without any I/O, and then the real binary in a PTY.

#[expect(dead_code, reason = "the command line's tests use the rest")]
#[path = "../cli/services.rs"]
mod services;
#[path = "../support/mod.rs"]
mod support;

mod compare;
mod comparison;
#[cfg(target_os = "linux")]
mod crashes;
mod end_to_end;
mod inbox;
mod keys;
mod manual;
mod patches;
mod pictures;
mod pull_request;
mod rebinding;
mod replay;
mod rig;
mod screens;
#[cfg(target_os = "linux")]
mod soak;
mod story;
mod themes;
mod visits;
mod window;
