//! What a test does when it lacks an outside program.

use std::io::Write;

/// Says that a test is skipped, past the capture of its output. Under `CI` it fails instead.
pub fn skip(why: &str) {
    assert!(std::env::var_os("CI").is_none(), "{why}");
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    let _ = writeln!(std::io::stderr(), "skipped {test}: {why}");
}
