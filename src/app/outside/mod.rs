//! The dashboard's I/O: the person's terminal, the supervisor, and the loop between them.

mod background;
mod calls;
pub(super) mod editing;
mod enquiry;
mod event_loop;
mod graphics;
mod keyboard;
mod painter;
mod tty;
mod visits;

pub use enquiry::ask_graphics;
pub use event_loop::{replay, run};
