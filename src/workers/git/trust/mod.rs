//! Keeps our git calls from running a program that an agent has put in the settings or the hooks.
//!
//! The [`Lookout`] knows which programs are the user's. Git then reads a [`Frozen`] copy of the
//! settings that names only those, so it does not matter what an agent writes, or when.

mod frozen;
mod hooks;
mod lookout;
mod memory;
mod programs;
mod settings;
mod surroundings;

pub use frozen::Frozen;
pub use lookout::Lookout;
