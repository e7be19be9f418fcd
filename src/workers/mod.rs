//! All that touches the outside. Workers measure and act; they never decide.

pub mod agents;
pub mod camera;
pub mod gates;
pub mod git;
pub mod guards;
pub mod process;
pub mod prompts;
pub mod pty;
pub mod recording;
pub mod sandbox;
pub mod sources;
pub mod text_file;
