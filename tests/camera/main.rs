//! The camera, with a real browser and pages served on loopback.

mod browser;
mod failures;
mod incidents;
mod layout;
mod overflow;
mod rig;
mod settling;
#[path = "../support/sites.rs"]
mod sites;
#[path = "../support/skip.rs"]
mod skip;
mod sources;
mod states;
mod templates;
