//! The terminal behind a PTY, through its public interface.

mod attach;
mod drawing;
mod history;
mod support;
mod tape;
mod tmux;
