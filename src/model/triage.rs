//! What the writer is asked about a task in the inbox, and what it makes of it.

use std::ffi::OsString;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{CommitId, Critic, Problem, TaskId, Usage};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Triage {
    Pending(Box<Brief>),
    Done(Assessment),
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brief {
    /// It is run as a critic is: fresh, headless and read-only.
    pub writer: Critic,
    /// The user's checkout, and the commit of it that the writer reads a copy of.
    pub checkout: OsString,
    pub base: CommitId,
    /// The names of the profiles to choose from, each with the tasks that it is for.
    pub kinds: Vec<(String, String)>,
}

/// A model's opinion. It can hold a task back from `auto`, and it approves nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assessment {
    /// One of the brief's kinds, if any fits.
    pub kind: Option<String>,
    pub risks: Vec<Risk>,
    /// Set when the task has no definition of done that could be checked.
    pub lacks: Option<String>,
    pub usage: Usage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Risk {
    pub area: RiskArea,
    pub why: String,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RiskArea {
    Security,
    Architecture,
    Cost,
    Product,
}

impl RiskArea {
    pub const ALL: [Self; 4] = [Self::Security, Self::Architecture, Self::Cost, Self::Product];

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|area| area.to_string().eq_ignore_ascii_case(word))
    }
}

impl fmt::Display for RiskArea {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The parts of a spec: each one's label in the writer's answer, its heading, and what goes in it.
pub const SECTIONS: [(&str, &str, &str); 7] = [
    ("behaviour", "Behaviour", "what happens once it is done, as a user sees it"),
    (
        "surfaces",
        "Surfaces and states",
        "the pages or commands, and their loading, empty and error states",
    ),
    ("breakpoints", "Breakpoints", "the widths at which it must look right"),
    ("keyboard", "Keyboard", "what must work without a mouse"),
    ("budgets", "Budgets", "limits on time, size or requests, in numbers"),
    ("proof", "How it is proven", "the tests, commands or screenshots that show that it is done"),
    ("out of scope", "Out of scope", "what must stay as it is"),
];

impl Brief {
    pub fn missing(task: TaskId) -> Problem {
        Problem::new("there is no writer").hint(format!(
            "name an agent as `writer` under [roles], or write the spec with `photofinish edit {task}`"
        ))
    }
}

impl Triage {
    pub fn assessment(&self) -> Option<&Assessment> {
        match self {
            Self::Done(assessment) => Some(assessment),
            Self::Pending(_) | Self::Failed(_) => None,
        }
    }
}

/// In a few words, for a list.
impl fmt::Display for Triage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let assessment = match self {
            Self::Pending(_) => return f.write_str("in triage"),
            Self::Failed(_) => return f.write_str("triage failed"),
            Self::Done(assessment) => assessment,
        };
        let mut words = Vec::from_iter(assessment.lacks.as_ref().map(|_| "not ready".to_owned()));
        words.push(assessment.kind.clone().unwrap_or_else(|| "triaged".into()));
        words.extend(assessment.risks.iter().map(|risk| format!("{} risk", risk.area)));
        words.dedup();
        f.write_str(&words.join(", "))
    }
}
