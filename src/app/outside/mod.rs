//! The dashboard's I/O: the person's terminal, the supervisor, and the loop between them.

mod calls;
mod event_loop;
mod graphics;
mod keyboard;
mod tty;

pub use event_loop::run;
