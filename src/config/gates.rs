//! The `[[gates]]` and `[tests]` settings.

use std::collections::BTreeSet;
use std::time::Duration;

use humantime_serde::Serde;
use serde::Deserialize;

use super::settings::Settings;
use crate::model::{Gate, Problem, TestRules};

const GATE_TIMEOUT: Duration = Duration::from_mins(10);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GateEntry {
    pub name: String,
    pub run: String,
    pub timeout: Option<Serde<Duration>>,
    pub required: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestsEntry {}

impl Settings {
    /// `None` if no file lists any, not even an empty list.
    pub fn gates(&self) -> Result<Option<Vec<Gate>>, Problem> {
        let Some((file, entries)) = self.find(|content| content.gates.as_ref()) else {
            return Ok(None);
        };
        let mut names = BTreeSet::new();
        let mut gates = Vec::new();
        for spanned in entries {
            let entry = spanned.get_ref();
            if entry.name.trim().is_empty() || entry.run.trim().is_empty() {
                return Err(file.problem(spanned.span(), "a gate needs a name and a command"));
            }
            if !names.insert(&entry.name) {
                let what = format!("two gates are named `{}`", entry.name);
                return Err(file.problem(spanned.span(), what));
            }
            let default = gate(&entry.name, &entry.run);
            gates.push(Gate {
                timeout: entry.timeout.map_or(default.timeout, |timeout| *timeout),
                required: entry.required.unwrap_or(default.required),
                ..default
            });
        }
        Ok(Some(gates))
    }

    pub fn tests(&self) -> Result<TestRules, Problem> {
        self.value(|content| Some(&content.tests));
        Ok(TestRules {})
    }
}

/// A gate with the default limits.
pub fn gate(name: &str, run: &str) -> Gate {
    Gate { name: name.into(), run: run.into(), timeout: GATE_TIMEOUT, required: true }
}
