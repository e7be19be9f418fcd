//! What came of holding a route's tests, and all that defines its gates, against the base's.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Few, MAX_NAME_CHARS, Unread};
use crate::model::{Outcome, one_line};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audit {
    /// What the route changed in existing tests, their data and the gates' definitions.
    pub changes: Few<TestChange>,
    /// What the files themselves show, whichever gate runs them.
    pub doubts: Few<Doubt>,
    /// One for each gate of the plan.
    pub gates: Vec<GateAudit>,
    /// The tests that the route added or changed, those that fail on the base's code first.
    pub new_tests: Few<NewTest>,
    /// Of every change and doubt, shown or not. It is what a person accepts.
    pub digest: String,
    /// Every change and doubt, as text.
    pub record: PathBuf,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateAudit {
    /// The gate on the route's code with the base's tests and settings, if those differ.
    pub bases_tests: Option<Outcome>,
    pub doubts: Few<Doubt>,
}

/// Old beside new.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestChange {
    pub path: String,
    /// `None` for the file as a whole, or for what it holds besides its tests.
    pub test: Option<String>,
    /// The lines around the first differences. Empty on the side where it does not exist.
    pub old: String,
    pub new: String,
}

impl TestChange {
    pub fn title(&self) -> String {
        self.test.as_ref().map_or(self.path.clone(), |test| format!("{test} in {}", self.path))
    }
}

/// A reason to doubt a green gate. Each holds the name of a test unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Doubt {
    Removed(String),
    Skipped(String),
    NoLongerRuns(String),
    /// For runners that name no test that passes.
    Fewer {
        ran: usize,
        before: usize,
    },
    /// The base's version of it fails on the route's code.
    Fails(String),
    /// The gate fails with the base's version of these files, and names no test.
    NeedsChanged(String),
    /// The gate exits 0 although it reports this failure.
    Masked(String),
    /// This file was rewritten while the tests were set up or run.
    Rewrote(String),
    /// Less of its results was read than of the base's.
    Unread(Unread),
}

impl Doubt {
    /// Fit for a task's state, however long a name a runner gave.
    pub fn shortened(mut self) -> Self {
        match &mut self {
            Self::Fewer { .. } | Self::Unread(_) => {}
            Self::Removed(name)
            | Self::Skipped(name)
            | Self::NoLongerRuns(name)
            | Self::Fails(name)
            | Self::NeedsChanged(name)
            | Self::Masked(name)
            | Self::Rewrote(name) => *name = one_line(name, MAX_NAME_CHARS),
        }
        self
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Removed(test) => write!(f, "test {test} was removed"),
            Self::Skipped(test) => write!(f, "test {test} is now skipped"),
            Self::NoLongerRuns(test) => write!(f, "test {test} no longer runs"),
            Self::Fewer { ran, before } => write!(f, "only {ran} of {before} tests still run"),
            Self::Fails(test) => write!(f, "the base's version of test {test} fails"),
            Self::NeedsChanged(files) => write!(f, "it fails with the base's version of {files}"),
            Self::Masked(test) => write!(f, "it exits 0 although it reports a failure: {test}"),
            Self::Rewrote(path) => write!(f, "{path} is rewritten before or while it runs"),
            Self::Unread(unread) => write!(f, "{unread}, which may hide a failure"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewTest {
    pub name: String,
    pub on_base: OnBase,
}

/// How a route's test does on the base's code. The strongest evidence comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnBase {
    Fails,
    /// It, or a test beside it, needs code that the base lacks.
    DoesNotBuild,
    Passes,
    /// No gate ran it, or none said how it did.
    Unknown,
}

impl OnBase {
    pub fn is_red(self) -> bool {
        matches!(self, Self::Fails | Self::DoesNotBuild)
    }
}

impl fmt::Display for OnBase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Fails => "fails on the base",
            Self::DoesNotBuild => "does not build on the base",
            Self::Passes => "passes on the base too",
            Self::Unknown => "has no result on the base",
        })
    }
}
