//! photofinish runs several coding agents on one task and shows the evidence side by side.
//!
//! `docs/architecture.md` explains the nouns and how these modules fit together. The library
//! exists for the binary and its tests, and promises no stable interface.

pub mod app;
pub mod cli;
pub mod client;
pub mod config;
pub mod keeper;
pub mod model;
pub mod panes;
pub mod protocol;
pub mod report;
pub mod supervisor;
mod trip;
pub mod workers;
