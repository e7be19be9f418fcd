//! A critic's findings, and what a re-review says became of them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Decision;
use super::fields::words;
use crate::model::one_line;

const MAX_CONCERN_CHARS: usize = 600;

/// A critic's finding. Those that the camera measures are [`Finding`](crate::model::Finding)s.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Concern {
    pub severity: Severity,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Critical,
    Important,
    Minor,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Earlier {
    pub concern: Concern,
    /// `None` if the critic did not say.
    pub resolved: Option<bool>,
}

impl Concern {
    /// In a rejection a line with no severity is important; otherwise it is a remark.
    pub(super) fn read(line: &str, decision: Decision) -> Option<Self> {
        let marked = line.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (first, rest) =
            marked.split_at(marked.find(|c: char| !c.is_alphabetic()).unwrap_or(marked.len()));
        let severity = match first.to_lowercase().as_str() {
            "critical" | "crítico" | "critico" | "crítica" => Some(Severity::Critical),
            "important" | "importante" => Some(Severity::Important),
            "minor" | "menor" => Some(Severity::Minor),
            _ => None,
        };
        // "Minor: …" is a mark, and "Minor versions break" is a sentence.
        let marks = [':', '*', ']', ')', '(', '-', '–', '—'];
        let is_mark = rest.trim_start().starts_with(marks) || first == first.to_uppercase();
        let (severity, text) = match severity.filter(|_| is_mark) {
            Some(severity) => {
                (severity, rest.trim_start_matches(|c| c == ' ' || c != '(' && marks.contains(&c)))
            }
            None if decision == Decision::Reject => (Severity::Important, line),
            None => return None,
        };
        let is_nothing = matches!(
            Vec::from_iter(words(text)).join(" ").as_str(),
            "" | "none"
                | "none found"
                | "nothing"
                | "n a"
                | "no findings"
                | "nada"
                | "nenhum"
                | "nenhuma"
        );
        (!is_nothing).then(|| Self { severity, text: one_line(text, MAX_CONCERN_CHARS) })
    }

    pub fn is_serious(&self) -> bool {
        self.severity != Severity::Minor
    }
}

impl Earlier {
    /// Reads lines such as `2: not resolved`, numbered as the prompt numbered the findings.
    pub(super) fn read(concerns: &[Concern], text: &str) -> Vec<Self> {
        let mark = |line: &str| {
            let rest = line.trim_start_matches(|c: char| !c.is_ascii_digit());
            let (number, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
            let resolved = words(rest).find_map(|word| match word.as_str() {
                "resolved" | "fixed" | "resolvido" | "resolvida" => Some(true),
                "not" | "unresolved" | "partly" | "partially" | "open" | "não" | "nao" => {
                    Some(false)
                }
                _ => None,
            });
            Some((number.parse::<usize>().ok()?, resolved?))
        };
        let marks: Vec<_> = text.split(['\n', ';']).filter_map(mark).collect();
        let resolved =
            |number| marks.iter().filter(|mark| mark.0 == number).map(|mark| mark.1).min();
        let numbered = concerns.iter().zip(1..);
        numbered
            .map(|(concern, number)| Self { concern: concern.clone(), resolved: resolved(number) })
            .collect()
    }

    pub fn word(&self) -> &'static str {
        match self.resolved {
            Some(true) => "resolved",
            Some(false) => "not resolved",
            None => "not marked",
        }
    }
}
