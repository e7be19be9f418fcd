//! Where a task came from, when a person did not write it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Journal, Spec, Task, TaskId, TaskState, TaskSummary, count, visible};

/// An error seen in more versions than this keeps the latest.
const MAX_VERSIONS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub kind: SourceKind,
    /// The same for every way of naming one issue, page or fault.
    pub key: String,
    /// As people say it: `acme/site#12`, `ENG-7`, a page's host.
    pub name: String,
    pub link: Option<String>,
    /// How often the error was reported again.
    pub repeats: u32,
    /// Those that the error was seen in, oldest first.
    pub versions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    Page,
    Github,
    Linear,
    Notion,
    /// A report from telemetry.
    Error,
}

/// Text from outside, on its way to the inbox.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub spec: Spec,
    pub source: Source,
}

/// What became of an [`Item`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arrival {
    New,
    /// A task has it already, and stays as it is.
    Known,
    /// An error that was counted on its task.
    Repeat,
    /// An error that gets a new task, since this one was meant to mend it and has landed.
    Relapse(TaskId),
}

impl Arrival {
    pub fn is_new(self) -> bool {
        matches!(self, Self::New | Self::Relapse(_))
    }
}

impl Source {
    pub fn new(kind: SourceKind, key: String, name: &str, link: Option<&str>) -> Self {
        let (name, link) = (visible(name), link.map(visible));
        Self { kind, key, name, link, repeats: 0, versions: Vec::new() }
    }

    /// The latest task that has this source, and what that makes of one more arrival.
    pub fn precedent(&self, tasks: &[TaskSummary]) -> Option<(TaskId, Arrival)> {
        let is_same = |source: &Self| (source.kind, &source.key) == (self.kind, &self.key);
        let task = tasks.iter().rfind(|task| task.source.as_ref().is_some_and(is_same))?;
        let arrival = match (self.kind, task.state) {
            (SourceKind::Error, TaskState::Landed) => Arrival::Relapse(task.id),
            (SourceKind::Error, _) => Arrival::Repeat,
            _ => Arrival::Known,
        };
        Some((task.id, arrival))
    }

    /// For a row of a list.
    pub fn label(&self) -> String {
        match self.repeats {
            0 => self.name.clone(),
            repeats => format!("{} ×{}", self.name, u64::from(repeats) + 1),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.link.as_ref().unwrap_or(&self.name))?;
        if self.repeats > 0 {
            write!(f, ", {}", count(self.repeats as usize, "repeat"))?;
        }
        if !self.versions.is_empty() {
            write!(f, ", seen in {}", self.versions.join(", "))?;
        }
        Ok(())
    }
}

impl Task {
    pub fn receive(id: TaskId, item: Item, arrival: Arrival, journal: &mut Journal) -> Self {
        let task = Self::add(id, item.spec, journal);
        journal.note(None, "source", &item.source);
        if let Arrival::Relapse(landed) = arrival {
            journal.note(None, "relapse", format!("the error is back after task {landed} landed"));
        }
        Self { source: Some(item.source), ..task }
    }

    /// The spec stays as it is, since a person may have approved it.
    pub fn count_repeat(&mut self, report: &Source, journal: &mut Journal) {
        let Some(source) = &mut self.source else { return };
        source.repeats = source.repeats.saturating_add(1);
        let new = report.versions.iter().find(|version| !source.versions.contains(version));
        source.versions.extend(new.cloned());
        source.versions.drain(..source.versions.len().saturating_sub(MAX_VERSIONS));
        // A flood of reports must not bury the decisions in the ledger.
        if new.is_some() || 10u32.pow(source.repeats.ilog10()) == source.repeats {
            journal.note(None, "repeated", &*source);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_text_has_no_front_matter() {
        let settings = "---\nscope: [src\n---\nGo";
        for (title, body) in
            [("Fix", settings), ("", settings), (settings, "Go"), ("---", "a\n---")]
        {
            let spec = Spec::from_outside(title, body).unwrap();
            assert!(spec.scope().is_empty() && spec.text.starts_with("# "), "{spec:?}");
            assert!(spec.text.ends_with(body));
        }
        assert!(Spec::from_outside("Fix", " \u{200b}\n").is_err());
    }
}
