//! The lines of a report's EVIDENCE: how sure each is, and what it cites.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::fields::words;
use crate::model::pattern;

/// `path:12`, `path:12-20` and `path#L12`.
static CITATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([^\s:#,;`'"*<>=]+)(?::|#L)([0-9]{1,9})"#));

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub text: String,
    /// As the critic marked it. See [`Claim::standing`].
    pub marked: Standing,
    pub citations: Vec<Citation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Confirmed,
    Inferred,
    Unverified,
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    /// As the critic wrote it, or the path in the tree once it has been found.
    pub path: String,
    pub line: u32,
    /// The snapshot has that line, or the change deleted a file that had it.
    pub found: bool,
}

impl Claim {
    pub(super) fn read(line: &str) -> Self {
        let words: Vec<_> = words(line).collect();
        let mark = |index: usize| {
            let denied = index > 0 && matches!(words[index - 1].as_str(), "not" | "não" | "nao");
            match words[index].as_str() {
                "confirmed" | "confirmado" | "confirmada" if denied => Some(Standing::Unverified),
                "confirmed" | "confirmado" | "confirmada" => Some(Standing::Confirmed),
                "inferred" | "inferido" | "inferida" => Some(Standing::Inferred),
                "unverified" | "unconfirmed" => Some(Standing::Unverified),
                _ => None,
            }
        };
        let citations = CITATION.captures_iter(line).filter_map(|parts| {
            // Brackets are prose before a path, and part of it within: `app/(shop)/[id].tsx`.
            let path = parts[1].rsplit_once("](").map_or(&parts[1], |(_, target)| target);
            let path = path.trim_start_matches(['(', '[']);
            let is_address = path.starts_with("//") || !path.contains(char::is_alphabetic);
            (!is_address).then_some(Citation {
                path: path.into(),
                line: parts[2].parse().ok()?,
                found: false,
            })
        });
        Self {
            text: line.into(),
            marked: (0..words.len()).find_map(mark).unwrap_or(Standing::Unverified),
            citations: citations.collect(),
        }
    }

    /// A claim that cites what is not there is unverified, however the critic marked it.
    pub fn standing(&self) -> Standing {
        if self.citations.iter().all(|citation| citation.found) {
            self.marked
        } else {
            Standing::Unverified
        }
    }

    /// The text without the mark that it begins with.
    pub fn statement(&self) -> &str {
        let rest = self.text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (first, after) =
            rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        let after = after.trim_start_matches([':', '*', ']', ')', '-', '–', '—', ',', ' ']);
        if first.eq_ignore_ascii_case(&self.marked.to_string()) { after } else { &self.text }
    }

    /// Holds each citation to the tree. `lines` gives the length of a file that `paths` lists.
    pub fn check(&mut self, paths: &[String], lines: impl Fn(&str) -> usize) {
        self.citations.retain_mut(|citation| {
            let cited = citation.path.trim_start_matches("./");
            let within = |long: &str, short: &str| {
                long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'))
            };
            // Critics shorten paths, and lengthen them by the checkout's own or a diff's `b/`.
            let exact = paths.iter().filter(|path| *path == cited);
            let shortened = paths.iter().filter(|path| within(path, cited));
            let is_prefixed =
                cited.starts_with('/') || cited.starts_with("a/") || cited.starts_with("b/");
            let lengthened = paths
                .iter()
                .filter(|path| is_prefixed && within(cited, path))
                .max_by_key(|path| path.len());
            let mut candidates = exact.chain(lengthened).chain(shortened).peekable();
            // Otherwise it is a word before a number, such as `localhost:3000`.
            let names_a_file = candidates.peek().is_some() || cited.contains(['.', '/']);
            let has_line = |path: &&String| (1..=lines(path)).contains(&(citation.line as usize));
            if let Some(path) = candidates.find(has_line) {
                (citation.path, citation.found) = (path.clone(), true);
            }
            names_a_file
        });
    }
}
