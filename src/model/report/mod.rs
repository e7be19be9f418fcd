//! A critic's report, read as models really write them.

mod answer;
mod assessment;
mod claims;
mod concerns;
mod fields;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::claims::*;
pub use self::concerns::*;
use self::fields::{Field, fields, words};
use super::{Marks, plain};

/// A field is cut here; the critic's whole output stays in its log.
const MAX_FIELD_CHARS: usize = 8_000;
/// Of claims, and of findings. More than anyone reads.
const MAX_ITEMS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub decision: Decision,
    pub why: String,
    pub evidence: String,
    pub missing: String,
    pub next_command: Option<String>,
    pub stop_rule: Option<String>,
    /// `evidence`, line by line.
    pub claims: Vec<Claim>,
    /// Its findings.
    pub concerns: Vec<Concern>,
    /// On a re-review, what became of each finding of the last one.
    pub earlier: Vec<Earlier>,
    /// On the rubric, as given: [`Rubric`](super::Rubric) says whether they are whole.
    pub marks: Vec<Marks>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decision {
    Approve,
    Reject,
    /// The spec and the code disagree, and a person decides.
    Escalate,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Approve => "approve",
            Self::Reject => "reject",
            Self::Escalate => "escalate",
        })
    }
}

impl Report {
    /// The error says why the report is unreadable. In doubt it is never an approval.
    pub fn parse(output: &str) -> Result<Self, String> {
        Self::parse_review(output, &[])
    }

    /// Reads a report that was also asked what became of these `earlier` findings.
    pub fn parse_review(output: &str, earlier: &[Concern]) -> Result<Self, String> {
        let text = plain(output.trim_start_matches('\u{feff}'));
        let fields = fields(&text);
        let values = |wanted| {
            fields.iter().filter(move |(field, _)| *field == wanted).map(|(_, value)| value.trim())
        };
        let decisions: Vec<_> = values(Field::Decision).map(decision).collect::<Result<_, _>>()?;
        let decision = *decisions.first().ok_or("it has no DECISION")?;
        if decisions.iter().any(|other| *other != decision) {
            return Err("it has two decisions that differ".into());
        }
        let optional = |field| {
            let value = values(field).next_back()?;
            Some(value.chars().take(MAX_FIELD_CHARS).collect::<String>())
        };
        let required = |field, label| optional(field).ok_or(format!("it has no {label}"));
        let why = required(Field::Why, "WHY")?;
        let evidence = required(Field::Evidence, "EVIDENCE")?;
        let missing = required(Field::Missing, "MISSING")?;
        let findings: Vec<_> = values(Field::Findings).collect();
        let findings = if findings.is_empty() { missing.clone() } else { findings.join("\n") };
        Ok(Self {
            next_command: optional(Field::NextCommand).filter(|value| !value.is_empty()),
            stop_rule: optional(Field::StopRule).filter(|value| !value.is_empty()),
            claims: items(&evidence).map(Claim::read).collect(),
            concerns: items(&findings).filter_map(|line| Concern::read(line, decision)).collect(),
            earlier: Earlier::read(earlier, &optional(Field::Earlier).unwrap_or_default()),
            marks: items(&optional(Field::Scores).unwrap_or_default())
                .filter_map(Marks::read)
                .collect(),
            decision,
            why,
            evidence,
            missing,
        })
    }

    /// Whether it sends the route back. Findings outweigh the decision in both directions: minor
    /// ones alone never cost a round, and an approval does not cancel a serious one.
    pub fn costs_a_round(&self) -> bool {
        let open = self.open_concerns();
        match self.decision {
            Decision::Escalate => false,
            Decision::Reject if self.concerns.is_empty() => true,
            Decision::Approve | Decision::Reject => open.iter().any(Concern::is_serious),
        }
    }

    /// What a re-review has to account for.
    pub fn open_concerns(&self) -> Vec<Concern> {
        let unresolved = self.earlier.iter().filter(|earlier| earlier.resolved == Some(false));
        let mut open: Vec<_> = unresolved.map(|earlier| earlier.concern.clone()).collect();
        if self.decision == Decision::Reject && self.concerns.is_empty() {
            open.push(Concern { severity: Severity::Important, text: self.why.clone() });
        }
        let new = self.concerns.iter().filter(|concern| !open.contains(concern)).cloned();
        open.extend(Vec::from_iter(new));
        open
    }

    /// For CLIs that take one. It is strict, so every field is required, and may be empty.
    pub fn schema() -> Value {
        let text = |about: &str| json!({"type": "string", "description": about});
        let lines = |about: &str| json!({"type": "array", "items": text(about)});
        let properties = json!({
            "decision": {"type": "string", "enum": ["approve", "reject", "escalate"]},
            "why": text("One or two sentences."),
            "evidence": lines("confirmed, inferred or unverified, a colon, and a claim that cites file:line, a gate or a screenshot."),
            "missing": text("What the change still lacks, or: nothing."),
            "findings": lines("critical, important or minor, a colon, and the finding."),
            "earlier": lines("The number of an earlier finding, a colon, and: resolved, or: not resolved."),
            "scores": lines("If a rubric was given: a screenshot's number, a colon, and its points for each criterion."),
            "next_command": text("The one command to run next, or empty."),
            "stop_rule": text("How to tell that it is done, or empty."),
        });
        let required =
            Vec::from_iter(properties.as_object().into_iter().flat_map(|all| all.keys()));
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }
}

/// The lines of a field, without their bullets.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim).map(|line| {
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let bullets = ["- ", "* ", "• ", ". ", ") "];
        bullets.iter().find_map(|bullet| unnumbered.strip_prefix(bullet)).unwrap_or(line).trim()
    });
    lines.filter(|line| line.contains(char::is_alphanumeric)).take(MAX_ITEMS)
}

/// The value must begin with its decision and name no other, so that neither "do not approve" nor
/// our own "approve | reject | escalate" reads as one.
fn decision(value: &str) -> Result<Decision, String> {
    let line = value.lines().next().unwrap_or_default();
    let mut named = words(line).map(|word| match word.as_str() {
        "approve" | "approved" | "aprovar" | "aprovado" | "aprovada" | "aprovo" => {
            Some(Decision::Approve)
        }
        "reject" | "rejected" | "rejeitar" | "rejeitado" | "rejeitada" | "rejeito" | "reprovar"
        | "reprovado" | "reprovada" => Some(Decision::Reject),
        "escalate" | "escalated" | "escalar" | "escalado" => Some(Decision::Escalate),
        _ => None,
    });
    match named.next().flatten() {
        Some(first) if !line.contains('?') && named.flatten().all(|other| other == first) => {
            Ok(first)
        }
        _ => Err("its DECISION is not one of approve, reject and escalate".into()),
    }
}
