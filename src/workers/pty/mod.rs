//! The terminal behind each PTY.
