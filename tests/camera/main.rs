//! The camera, with a real browser and pages served on loopback.

mod browser;
mod failures;
mod overflow;
mod rig;
mod settling;
#[path = "../support/skip.rs"]
mod skip;
mod sources;
