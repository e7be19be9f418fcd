//! Versioned messages between clients and the supervisor, over any byte stream.

pub mod screen;
