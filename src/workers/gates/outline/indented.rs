//! Finds tests in Python, JavaScript and Go, by their first line and their indentation.

use super::{Declared, Kind};
use crate::workers::gates::reports::pattern;

pub fn declared(extension: &str, text: &str) -> Vec<Declared> {
    // The first group is where the declaration begins, and the last that matches is the name.
    let (head, skip) = match extension {
        "py" => (
            pattern!(r"(?m)^[ \t]*((?:@.*\n[ \t]*)*(?:async +)?def) +(test\w*) *\("),
            pattern!(r"@[\w.]*\b(?:skip|xfail|expectedFailure)\b"),
        ),
        "go" => (
            pattern!(r"(?m)^(func) +((?:Test|Fuzz|Example)\w*) *\((?:\)|\w+ \*testing\.[TF])"),
            pattern!(r"\{\s*\w+\.Skip"),
        ),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => (
            pattern!(
                r#"(?m)^[ \t]*(x?(?:it|test)(?:\.(?:skip|only|todo|concurrent|fails|failing))*)\(\s*(?:'((?:[^'\\\n]|\\.)*)'|"((?:[^"\\\n]|\\.)*)"|`([^`\n]*)`)"#
            ),
            pattern!(r"^(?:x|[\w.]*\.(?:skip|todo|fails|failing)\b)"),
        ),
        _ => return Vec::new(),
    };
    let mut declared: Vec<Declared> = Vec::new();
    for found in head.captures_iter(text) {
        let (Some(start), Some(name)) = (found.get(1), found.iter().flatten().last()) else {
            continue;
        };
        // What stands within a test is part of it, and a pytest fixture is no test by any name.
        if start.as_str().contains("fixture(")
            || start.as_str().contains("fixture\n")
            || declared.last().is_some_and(|outer| start.start() < outer.span.end)
        {
            continue;
        }
        let margin = start.start() - found.get_match().start();
        let span = start.start()..end(text, name.end(), margin);
        let body = [&text[span.start..name.start()], &text[name.end()..span.end]].concat();
        declared.push(Declared {
            name: name.as_str().replace("\\'", "'").replace("\\\"", "\""),
            kind: Kind::Test,
            is_skipped: skip.is_match(&body),
            body: without_formatting(&body),
            span,
        });
    }
    declared
}

/// Where the declaration ends whose first line holds `from` and stands at `margin`.
fn end(text: &str, from: usize, margin: usize) -> usize {
    let (mut at, mut end) = (from, from);
    for (index, line) in text[from..].split_inclusive('\n').enumerate() {
        let content = line.trim_start();
        let depth = line.len() - content.len();
        let closes = depth == margin && content.starts_with([')', '}', ']']);
        if index == 0 || closes || !content.is_empty() && depth > margin {
            end = at + line.trim_end().len();
        } else if !content.is_empty() {
            break;
        }
        at += line.len();
    }
    end
}

/// Without what formatters change: spaces, the kind of quotes, semicolons and trailing commas.
fn without_formatting(code: &str) -> String {
    let dense = code.replace(|c: char| c.is_whitespace() || c == ';', "").replace('\'', "\"");
    pattern!(r",([)\]}])").replace_all(&dense, "$1").into_owned()
}
