//! Finds a report's fields in plain text, Markdown or JSON.

use serde_json::Value;

use crate::model::plain;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Decision,
    Why,
    Evidence,
    Missing,
    NextCommand,
    StopRule,
    Findings,
    Earlier,
    Scores,
    Prefer,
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
            "findings" | "finding" | "achados" | "problemas" => Self::Findings,
            "earlier" | "earlier findings" | "anteriores" => Self::Earlier,
            "scores" | "notas" => Self::Scores,
            "prefer" | "prefiro" => Self::Prefer,
            _ => return None,
        })
    }
}

/// Every field that the text gives, repeats included.
pub fn fields(text: &str) -> Vec<(Field, String)> {
    fields_named(text, Field::named)
}

/// The same for another answer, whose labels `named` knows.
pub fn fields_named<F: Clone>(text: &str, named: Named<F>) -> Vec<(F, String)> {
    [labelled_fields(text, named), json_fields(text, named)].concat()
}

type Named<F> = fn(&str) -> Option<F>;

pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// `LABEL: value` lines and Markdown headings, each with the lines that follow it.
fn labelled_fields<F>(text: &str, named: Named<F>) -> Vec<(F, String)> {
    let mut fields: Vec<(F, String)> = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("```")) {
        if let Some((field, value)) = label(line, named) {
            fields.push((field, value.into()));
        } else if let Some((_, value)) = fields.last_mut() {
            value.push('\n');
            value.push_str(line);
        }
    }
    fields
}

fn label<F>(line: &str, named: Named<F>) -> Option<(F, &str)> {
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
    named(name).filter(|_| is_label).map(|field| (field, value))
}

/// The fields of each JSON object that starts a line.
fn json_fields<F>(text: &str, named: Named<F>) -> Vec<(F, String)> {
    let mut fields = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let mut read = 0;
        if rest.trim_start_matches(' ').starts_with('{')
            && let Some(Ok(Value::Object(object))) = stream.next()
        {
            let field = |(key, value): (&String, _)| Some((named(key)?, prose(value)));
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
        // A line's mark or number comes first, wherever the object has it.
        Value::Object(parts) => {
            let is_mark = |key: &str| ["severity", "status", "standing"].contains(&key);
            let mut parts: Vec<_> = parts.iter().collect();
            parts.sort_by_key(|(key, value)| {
                (*key != "number" && !(value.is_number() && *key == "id"), !is_mark(key))
            });
            parts.iter().map(|(_, value)| prose(value)).collect::<Vec<_>>().join(": ")
        }
        other => other.to_string(),
    }
}
