//! Printing. Agents' and users' text passes through here, so control codes stop here.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use crate::model::plain;

/// A line of the command's result.
pub fn say(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", plain(&line.to_string()))
}

/// One line. JSON escapes the control codes of ASCII, and this the others that a terminal obeys.
pub fn print_json(document: &impl Display) -> io::Result<()> {
    let mut line = String::new();
    for c in document.to_string().chars() {
        match c.is_control() {
            true => line += &format!("\\u{:04x}", u32::from(c)),
            false => line.push(c),
        }
    }
    writeln!(io::stdout(), "{line}")
}

/// A line for the person, which a script that reads the result does not see.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", plain(&format!("note: {line}")));
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}
