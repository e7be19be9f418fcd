//! What `[agents.NAME]` may say, and how the files and `extends` add up to one definition.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use super::file::File;
use super::settings::Settings;
use crate::model::{BuilderMode, CriticMode, Problem};

/// The entry that the built-in agents extend. It is no agent itself.
pub const COMMON: &str = "common";

pub static BUILT_IN: LazyLock<File> = LazyLock::new(|| {
    let text = include_str!("agents.toml").into();
    File::parse(Path::new("built-in agents"), text).expect("the tests read this file")
});

/// The fields that have no comment here are those of [`crate::model::Cli`].
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentEntry {
    /// Any program, started again for each round. It takes the place of `program`.
    pub command: Option<Vec<String>>,
    pub extends: Option<String>,
    pub model: Option<String>,
    pub stronger: Option<String>,
    /// The model for the simple tasks of a plan.
    pub lighter: Option<String>,
    pub env: BTreeMap<String, String>,
    /// Confines a `command` as gates are confined.
    pub sandbox: bool,
    pub program: Option<String>,
    pub vendor: Option<String>,
    /// The version that the tests run.
    pub tested: Option<String>,
    /// The first of these whose variables are set.
    pub home: Vec<String>,
    pub login: Option<String>,
    pub logged_out: String,
    /// The variables that it hands to the commands that it runs.
    pub leaks: Vec<String>,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub steering: Vec<String>,
    pub escape_at: bool,
    pub builder: BuilderMode,
    pub critic: CriticMode,
}

/// An agent with all that it inherits.
pub struct Definition<'a> {
    pub entry: AgentEntry,
    /// The nearest place that defines it.
    file: &'a File,
    at: &'a Spanned<AgentEntry>,
}

impl Definition<'_> {
    pub fn problem(&self, what: impl std::fmt::Display) -> Problem {
        if std::ptr::eq(self.file, &*BUILT_IN) {
            return Problem::usage(what.to_string());
        }
        self.file.problem(self.at.span(), what)
    }
}

impl Settings {
    /// `None` if no file defines it.
    pub fn definition(&self, name: &str) -> Result<Option<Definition<'_>>, Problem> {
        let files = || self.0.iter().chain([&*BUILT_IN]);
        let layers = |name: String| {
            files().filter_map(move |file| Some((file, file.content.agents.get(&name)?)))
        };
        let Some((file, at)) = layers(name.into()).next() else { return Ok(None) };
        let refuse = |what: String| file.problem(at.span(), what);
        let (mut merged, mut seen) = (Table::new(), Vec::<String>::new());
        let mut next = Some(name.to_owned());
        while let Some(own) = next.take() {
            if seen.contains(&own) {
                return Err(refuse(format!("agent `{name}` extends itself")));
            }
            if layers(own.clone()).next().is_none() {
                return Err(refuse(format!("there is no agent named `{own}`")));
            }
            // An agent on a model of its own, such as GLM, has no use for its parent's others.
            let has_own_model = merged.contains_key("model");
            for (file, entry) in layers(own.clone()) {
                let mut table = file.table["agents"][&own].as_table().cloned().unwrap_or_default();
                table.retain(|key, _| !(has_own_model && ["stronger", "lighter"].contains(&key)));
                fill(&mut merged, table);
                next.clone_from(&entry.get_ref().extends);
                if next.is_some() || entry.get_ref().command.is_some() {
                    break;
                }
            }
            seen.push(own);
        }
        let entry =
            merged.try_into().map_err(|error| refuse(format!("agent `{name}`: {error}")))?;
        Ok(Some(Definition { entry, file, at }))
    }
}

/// In the order of their file, which is the order of preference.
pub fn built_in_names() -> Vec<&'static str> {
    let mut agents = Vec::from_iter(&BUILT_IN.content.agents);
    agents.sort_by_key(|(_, entry)| entry.span().start);
    agents.into_iter().map(|(name, _)| name.as_str()).filter(|name| *name != COMMON).collect()
}

/// Adds what `table` does not say yet. Tables are merged; a list is taken whole.
fn fill(table: &mut Table, defaults: Table) {
    for (key, default) in defaults {
        match (table.get_mut(&key), default) {
            (None, default) => drop(table.insert(key, default)),
            (Some(Value::Table(own)), Value::Table(default)) => fill(own, default),
            (Some(_), _) => {}
        }
    }
}

/// Every value that the file gives an agent, whatever its field, for a person to accept.
pub fn listed(file: &File) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    let agents = file.table.get("agents").and_then(Value::as_table);
    for (name, entry) in agents.into_iter().flatten() {
        list(format!("agent {name}"), entry, &mut lines);
    }
    lines
}

fn list(setting: String, value: &Value, lines: &mut Vec<(String, String)>) {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    match value {
        Value::Table(variables) if setting.ends_with(" env") => {
            let assigned = variables.iter().map(|(name, value)| format!("{name}={}", text(value)));
            lines.extend(assigned.map(|line| (setting.clone(), line)));
        }
        Value::Table(fields) => {
            for (key, value) in fields {
                let own =
                    if key == "command" { setting.clone() } else { format!("{setting} {key}") };
                list(own, value, lines);
            }
        }
        Value::Array(words) => {
            let words: Vec<_> = words.iter().map(text).collect();
            let line = shlex::try_join(words.iter().map(String::as_str));
            lines.push((setting, line.unwrap_or_else(|_| format!("{words:?}"))));
        }
        value => lines.push((setting, text(value))),
    }
}
