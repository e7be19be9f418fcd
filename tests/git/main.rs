//! The git worker, on real repositories and with the `git` that is on `PATH`.

mod discovery;
mod fixture;
mod formats;
mod landing;
#[cfg(target_os = "linux")]
mod limits;
mod live;
mod live_property;
mod proving;
mod restoring;
mod seeding;
#[path = "../support/skip.rs"]
mod skip;
mod snapshots;
mod spares;
mod submodules;
mod worktrees;
