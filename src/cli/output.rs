//! Printing. Agents' and users' text passes through here, so control codes stop here.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use crate::model::plain;

/// A line of the command's result.
pub fn say(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", plain(&line.to_string()))
}

/// A line for the person, which a script that reads the result does not see.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", plain(&format!("note: {line}")));
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}
