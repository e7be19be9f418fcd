//! The terminal behind each PTY.
//!
//! The `pump` reads output from the `attachment`. It goes to the `tape`, and by the `shortcut` or
//! through the `scanner` to the `device`, which draws on alacritty's grid and moves the rows that
//! leave it into the `history`. The `view` builds rows for a client only when one asks. Keys go the
//! other way, through `input`.

mod attachment;
mod checkpoint;
mod device;
mod emulator;
mod grids;
mod handler;
mod history;
mod input;
mod keys;
mod line;
mod modes;
mod osc;
mod page;
mod print;
mod pump;
mod reflow;
mod scanner;
mod shortcut;
mod signal;
mod spill;
mod tape;
mod terminal;
mod text;
mod view;

pub use attachment::Attachment;
pub use signal::{Signal, Status, StatusState};
pub use tape::{Recording, TapeEntry, TapeEvent};
pub use terminal::Terminal;
