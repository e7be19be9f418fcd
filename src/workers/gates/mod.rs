//! What gates need besides a shell: their output read, and their definition told from the code.

mod crossing;
mod definition;
mod environment;
mod manifests;
mod outline;
mod pairing;
mod readiness;
mod record;
pub mod reports;
mod roles;
mod scripts;
mod survey;

pub use crossing::cross;
pub use environment::confine;
pub use readiness::reset;
pub use record::Record;
pub use roles::is_linter;
pub use survey::{Edits, Survey, survey};
