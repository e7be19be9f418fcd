//! A critic's answer to the question which of two changes is better.

use serde_json::{Value, json};

use super::fields::{Field, fields, words};
use crate::model::{Answer, Preference, one_line, plain};

const MAX_WHY_CHARS: usize = 600;

impl Answer {
    pub fn parse(output: &str) -> Result<Self, String> {
        let fields = fields(&plain(output));
        let values = |wanted| fields.iter().filter(move |f| f.0 == wanted).map(|f| f.1.trim());
        let mut preferences = values(Field::Prefer).map(preference);
        let prefers = preferences.next().ok_or("it has no PREFER")?;
        let prefers = prefers.filter(|_| preferences.all(|other| other == prefers));
        Ok(Self {
            prefers: prefers.ok_or("its PREFER is not one of A, B and neither")?,
            why: one_line(values(Field::Why).next_back().unwrap_or_default(), MAX_WHY_CHARS),
        })
    }

    pub fn schema() -> Value {
        json!({
            "type": "object",
            "properties": {"why": {"type": "string"}, "prefer": {"type": "string", "enum": ["A", "B", "neither"]}},
            "required": ["why", "prefer"],
            "additionalProperties": false,
        })
    }
}

fn preference(value: &str) -> Option<Preference> {
    let words = words(value.lines().next()?).filter(|word| word != "candidate");
    match Vec::from_iter(words).join(" ").as_str() {
        "a" => Some(Preference::First),
        "b" => Some(Preference::Second),
        "neither" | "nenhum" | "nenhuma" => Some(Preference::Neither),
        _ => None,
    }
}
