//! Settings: where they are, what they may say, and the plan that they make for a task.

mod agents;
mod bond;
mod course;
mod definitions;
mod detect;
mod file;
mod findings;
mod gates;
mod guards;
mod home;
mod inventory;
mod limits;
mod preferences;
mod profiles;
mod project;
mod prompts;
mod proposal;
mod roles;
mod rubric;
mod sandbox;
mod settings;
mod shot_states;
mod shots;
mod wishes;
mod writer;

pub use file::{did_you_mean, schema};
pub use findings::Findings;
pub use home::{Home, point, repository_name};
pub use inventory::{Inventory, KnownAgent};
pub use preferences::{Binding, Preferences, ThemeChoice, ThemeText, keep_theme};
pub use project::{Project, Untrusted, digest, user_file};
pub use proposal::{Choices, Proposal};
