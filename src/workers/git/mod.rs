//! Repositories: git2 reads objects, and the `git` program touches working trees.
//!
//! Every function blocks, may run again after a crash, and may run for several routes at once.

mod advance;
mod attempt;
mod changes;
mod checkout;
mod command;
mod excludes;
pub mod files;
mod fork;
mod forward;
mod generated;
mod graft;
mod holders;
mod inspect;
mod landing;
mod live;
mod locks;
mod mixing;
mod objects;
mod plan_branch;
mod proving;
mod refs;
mod remote;
mod repo;
mod residue;
mod seed;
mod snapshot;
mod spares;
mod stage;
mod start;
mod submodules;
mod survey;
mod trash;
mod trust;
mod upkeep;
mod vault;
mod worktree;

pub use generated::{is_generated, is_manifest};
pub use inspect::{ChangedFile, Content};
pub use live::DiffWatch;
pub use mixing::{Edit, Files};
pub use remote::Remote;
pub use repo::{Repo, check_version};
pub use residue::Seal;
pub use spares::Spares;
pub use start::Start;
pub use trash::Trash;
pub use trust::Lookout;
pub use worktree::Worktree;
