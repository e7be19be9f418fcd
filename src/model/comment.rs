//! A person's comments on lines of a diff, and the one follow-up that they make.

use std::fmt::Write;

use super::{RouteId, plain};

/// A line of a route's diff.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub route: RouteId,
    pub path: String,
    pub line: usize,
    /// The line is on the other side of the diff, and `line` is its number there.
    pub absent: bool,
    pub code: String,
}

/// Each line is quoted, so that the agent finds it even after the file has changed.
pub fn review_follow_up<'a>(comments: impl Iterator<Item = (&'a Spot, &'a String)>) -> String {
    let mut text = String::from("Address these comments on your change.\n");
    for (Spot { path, line, absent, code, .. }, comment) in comments {
        let place =
            if *absent { ", on a line that yours lacks".into() } else { format!(":{line}") };
        let _ = write!(text, "\n{path}{place}\n> {}\n{}\n", code.trim(), comment.trim());
    }
    plain(&text)
}
