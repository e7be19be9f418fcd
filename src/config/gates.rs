//! The `[[gates]]` and `[tests]` settings.

use std::collections::BTreeSet;
use std::time::Duration;

use humantime_serde::Serde;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::settings::Settings;
use crate::model::{Gate, Problem, TestRules};

const GATE_TIMEOUT: Duration = Duration::from_mins(10);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GateEntry {
    pub name: String,
    /// A shell command, run at the top of a checkout of the snapshot.
    pub run: String,
    /// Default: 10m.
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Serde<Duration>>,
    /// False: it is shown, and fails no route.
    pub required: Option<bool>,
    /// The JUnit reports that it writes, as a pattern. Default: its output is read.
    pub junit: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestsEntry {
    /// Files that count as tests besides the usual names, in gitignore syntax.
    #[schemars(with = "Option<Vec<String>>")]
    pub paths: Option<Vec<Spanned<String>>>,
    /// True: a route needs a test that fails on the base.
    pub red_before_green: Option<bool>,
}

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
            if let Some(why) = entry.junit.as_deref().and_then(fault) {
                return Err(file.problem(spanned.span(), format!("a gate's `junit` {why}")));
            }
            let default = gate(&entry.name, &entry.run);
            gates.push(Gate {
                timeout: entry.timeout.map_or(default.timeout, |timeout| *timeout),
                required: entry.required.unwrap_or(default.required),
                junit: entry.junit.as_ref().map(|it| it.trim_start_matches("./").into()),
                ..default
            });
        }
        Ok(Some(gates))
    }

    pub fn tests(&self) -> Result<TestRules, Problem> {
        let mut paths = Vec::new();
        if let Some((file, patterns)) = self.find(|content| content.tests.paths.as_ref()) {
            for pattern in patterns {
                // As in gitignore, a pattern may be negated, and a slash ties it to the top.
                if let Some(why) = fault(pattern.get_ref().trim_start_matches(['!', '/'])) {
                    return Err(file.problem(pattern.span(), format!("[tests] `paths` {why}")));
                }
                paths.push(pattern.get_ref().clone());
            }
        }
        let red_before_green = self.value(|content| content.tests.red_before_green);
        Ok(TestRules { paths, red_before_green: red_before_green.unwrap_or(false) })
    }
}

/// What is wrong with a pattern of paths.
fn fault(pattern: &str) -> Option<String> {
    if pattern.is_empty() || pattern.starts_with('/') || pattern.split('/').any(|it| it == "..") {
        return Some("must be a path inside the repository, from its top".into());
    }
    globset::Glob::new(pattern).err().map(|error| format!("is no pattern: {}", error.kind()))
}

/// A gate with the default limits.
pub fn gate(name: &str, run: &str) -> Gate {
    Gate { name: name.into(), run: run.into(), timeout: GATE_TIMEOUT, required: true, junit: None }
}
