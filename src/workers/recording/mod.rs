//! Recordings. While a task runs, its `reel` and its terminals' tapes are written. An export joins
//! them, with secrets hidden, into one `file`, or turns one terminal into a `cast`.

pub mod cast;
mod file;
mod masking;
pub mod reel;
pub mod terminals;

pub use file::Exported;
pub use masking::Censor;
