//! A critic's report, read as models really write them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::plain;

/// A field is cut here; the critic's whole output stays in its log.
const MAX_FIELD_CHARS: usize = 8_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub decision: Decision,
    pub why: String,
    pub evidence: String,
    pub missing: String,
    pub next_command: Option<String>,
    pub stop_rule: Option<String>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Decision,
    Why,
    Evidence,
    Missing,
    NextCommand,
    StopRule,
}

impl Field {
    fn named(label: &str) -> Option<Self> {
        let words: Vec<_> = words(label).collect();
        Some(match words.join(" ").as_str() {
            "decision" | "final decision" | "decisão" | "decisao" => Self::Decision,
            "why" | "por quê" | "por que" | "porquê" | "motivo" => Self::Why,
            "evidence" | "evidência" | "evidências" | "evidencia" => Self::Evidence,
            "missing" | "falta" | "faltando" => Self::Missing,
            "next command" | "nextcommand" | "próximo comando" => Self::NextCommand,
            "stop rule" | "stoprule" | "regra de parada" => Self::StopRule,
            _ => return None,
        })
    }
}

impl Report {
    /// The error says why the report is unreadable. In doubt it is never an approval.
    pub fn parse(output: &str) -> Result<Self, String> {
        let text = plain(output.trim_start_matches('\u{feff}'));
        let mut fields = labelled_fields(&text);
        fields.extend(json_fields(&text));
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
        Ok(Self {
            decision,
            why: required(Field::Why, "WHY")?,
            evidence: required(Field::Evidence, "EVIDENCE")?,
            missing: required(Field::Missing, "MISSING")?,
            next_command: optional(Field::NextCommand).filter(|value| !value.is_empty()),
            stop_rule: optional(Field::StopRule).filter(|value| !value.is_empty()),
        })
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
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

/// `LABEL: value` lines and Markdown headings, each with the lines that follow it.
fn labelled_fields(text: &str) -> Vec<(Field, String)> {
    let mut fields: Vec<(Field, String)> = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("```")) {
        if let Some((field, value)) = label(line) {
            fields.push((field, value.into()));
        } else if let Some((_, value)) = fields.last_mut() {
            value.push('\n');
            value.push_str(line);
        }
    }
    fields
}

fn label(line: &str) -> Option<(Field, &str)> {
    let line = line.trim();
    // Quoted lines, added lines of a diff and JSON keys are not the critic's own labels.
    if line.starts_with(['>', '+', '"', '{']) {
        return None;
    }
    let (name, value) = line.split_once(':').unwrap_or((line, ""));
    let emphasis_is_open = name.matches("**").count() % 2 == 1;
    let value = match (emphasis_is_open, value.trim()) {
        (true, value) => value.strip_prefix("**").or(value.strip_suffix("**")).unwrap_or(value),
        (false, value) => value,
    };
    let is_label =
        line.contains(':') || line.starts_with(['#', '*']) || line == line.to_uppercase();
    Field::named(name).filter(|_| is_label).map(|field| (field, value))
}

/// The fields of each JSON object that starts a line.
fn json_fields(text: &str) -> Vec<(Field, String)> {
    let mut fields = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let mut read = 0;
        if rest.trim_start_matches(' ').starts_with('{')
            && let Some(Ok(Value::Object(object))) = stream.next()
        {
            let field = |(key, value): (&String, _)| Some((Field::named(key)?, prose(value)));
            fields.extend(object.iter().filter_map(field));
            read = stream.byte_offset();
        }
        rest = rest[read..].split_once('\n').map_or("", |(_, next)| next);
    }
    fields
}

fn prose(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => plain(text),
        Value::Array(items) => items.iter().map(prose).collect::<Vec<_>>().join("\n"),
        Value::Object(parts) => parts.values().map(prose).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REST: &str = "WHY: it wraps\nEVIDENCE: confirmed a.css:2\nMISSING: nothing\n";

    #[test]
    fn all_six_fields_are_read() {
        let report = Report::parse(
            "DECISION: reject\nWHY: too wide\nEVIDENCE: confirmed a.css:2\ninferred b.css:9\n\
             MISSING: a test\nNEXT COMMAND: npm test\nSTOP RULE: when it fits",
        );
        let expected = Report {
            decision: Decision::Reject,
            why: "too wide".into(),
            evidence: "confirmed a.css:2\ninferred b.css:9".into(),
            missing: "a test".into(),
            next_command: Some("npm test".into()),
            stop_rule: Some("when it fits".into()),
        };
        assert_eq!(report, Ok(expected));
    }

    #[test]
    fn dressed_up_reports_read_like_the_plain_one() {
        let expected = Report::parse(&format!("DECISION: approve\n{REST}")).unwrap();
        for text in [
            "I read it all.\n\n```\nDecision: Approved.\nwhy: it wraps\nevidence: confirmed a.css:2\nmissing: nothing\n```",
            "**DECISION:** `approve`\r\n**WHY:** it wraps\r\n- **Evidence**: confirmed a.css:2\r\n4. **MISSING: nothing**",
            "## Decision\n\n✅ APPROVE\n## Why\nit wraps\n### Evidence\nconfirmed a.css:2\n## Missing\nnothing",
            "\x1b[1mDECISION\x1b[0m: \x1b[32maprovado\x1b[0m\nWHY: it wraps\nEVIDENCE: confirmed a.css:2\nMISSING: nothing",
            "Here:\n```json\n{\n \"decision\": \"approve\", \"why\": \"it wraps\",\n \"evidence\": [\"confirmed a.css:2\"],\n \"missing\": \"nothing\", \"next_command\": null}\n```",
        ] {
            assert_eq!(Report::parse(text).as_ref(), Ok(&expected), "{text}");
        }
    }

    #[test]
    fn a_doubtful_report_is_never_an_approval() {
        for head in [
            "Looks good, I approve.",
            "DECISION: approve | reject | escalate",
            "DECISION: do not approve",
            "DECISION: não aprovado",
            "DECISION: approve? no",
            "DECISION: approve\nDECISION: reject",
            "{\"decision\": \"reject\"}\nDECISION: approve",
            "> DECISION: approve",
            "+DECISION: approve",
            "DECISION:",
        ] {
            assert!(Report::parse(&format!("{head}\n{REST}")).is_err(), "{head}");
        }
        assert_eq!(Report::parse("DECISION: approve"), Err("it has no WHY".into()));
    }
}
