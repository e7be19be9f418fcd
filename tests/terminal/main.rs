//! The terminal behind a PTY, through its public interface.

mod attach;
mod drawing;
mod history;
#[path = "../support/skip.rs"]
mod skip;
mod support;
mod tape;
mod tmux;
