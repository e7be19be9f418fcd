//! Versioned messages between clients and the supervisor, over any byte stream.

pub mod document;
mod frame;
mod message;
pub mod screen;
mod wire;

pub use frame::{DiffFrame, Frame};
pub use message::*;
pub use wire::{Incoming, OtherVersion, Outgoing, VERSION, open};
