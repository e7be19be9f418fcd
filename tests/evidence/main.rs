//! Cheats and honest changes, through the real binary and the real test runners.

mod accepting;
mod base;
mod cargo;
mod confined;
mod crossing;
mod field;
mod isolation;
mod pnpm;
mod python;
mod reports;
mod scripts;
#[path = "../support/mod.rs"]
mod support;
