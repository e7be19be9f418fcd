//! Printing. Agents' and users' text passes through here, so control codes stop here.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use serde_json::json;

use crate::model::{acts_on_terminal, plain};

/// A line of the command's result.
pub fn say(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", plain(&line.to_string()))
}

/// One line. JSON escapes the control codes of ASCII, and this the others that a terminal obeys.
pub fn print_json(document: &impl Display) -> io::Result<()> {
    print_json_part(&document.to_string())?;
    writeln!(io::stdout())
}

pub fn print_json_part(json: &str) -> io::Result<()> {
    // Each of those codes begins with one of these bytes.
    if memchr::memchr3(0x7f, 0xc2, 0xe2, json.as_bytes()).is_none() {
        return io::stdout().write_all(json.as_bytes());
    }
    let mut text = String::new();
    for c in json.chars() {
        match acts_on_terminal(c) {
            true => text += &format!("\\u{:04x}", u32::from(c)),
            false => text.push(c),
        }
    }
    io::stdout().write_all(text.as_bytes())
}

/// The path of a file that the command has written.
pub fn print_file(file: &Path, as_json: bool) -> io::Result<()> {
    if as_json { print_json(&json!({"file": file.to_string_lossy()})) } else { say(file.display()) }
}

/// A line for the person, which a script that reads the result does not see.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", plain(&format!("note: {line}")));
}

/// What a slow command is doing, for a person who is watching it.
pub fn progress(doing: &str) {
    if io::stderr().is_terminal() {
        note(format!("{doing}…"));
    }
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}
