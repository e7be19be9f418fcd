//! A client's side of the socket, shared by the command line and the dashboard.

mod calls;
mod connect;
mod import;
mod link;
mod pull_request;
mod replay;

pub use connect::{connect, connect_if_running, reconnect};
pub use import::{Import, import};
pub use link::{Client, Update, Updates};
pub use pull_request::PullRequest;
pub use replay::replay;
