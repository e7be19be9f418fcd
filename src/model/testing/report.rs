//! What a test runner reported.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Few;
use crate::model::one_line;

/// Names made from a test's parameters can be of any length.
pub const MAX_NAME_CHARS: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    Passed,
    Failed,
    /// Also a test that is marked as to do, or as expected to fail.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCase {
    pub name: String,
    pub status: TestStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl TestCounts {
    pub fn add(&mut self, status: TestStatus, number: usize) {
        let count = match status {
            TestStatus::Passed => &mut self.passed,
            TestStatus::Failed => &mut self.failed,
            TestStatus::Skipped => &mut self.skipped,
        };
        *count = count.saturating_add(number);
    }

    pub fn ran(self) -> usize {
        self.passed.saturating_add(self.failed)
    }
}

/// "3/4", or "3/4, 1 skipped".
impl fmt::Display for TestCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.passed, self.ran())?;
        if self.skipped > 0 {
            write!(f, ", {} skipped", self.skipped)?;
        }
        Ok(())
    }
}

/// All that one run of a gate said of its tests. It is kept among the records, not in the task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestReport {
    pub counts: TestCounts,
    /// As far as they were named: many runners name only the failures.
    pub cases: Vec<TestCase>,
    /// Failures that are not among the counted tests, such as a file that does not load.
    pub broken: Vec<String>,
}

impl TestReport {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds the tests of another runner, or of another package.
    pub fn absorb(&mut self, other: Self) {
        self.counts.add(TestStatus::Passed, other.counts.passed);
        self.counts.add(TestStatus::Failed, other.counts.failed);
        self.counts.add(TestStatus::Skipped, other.counts.skipped);
        self.cases.extend(other.cases);
        self.broken.extend(other.broken);
    }

    pub fn named(&self, status: TestStatus) -> impl Iterator<Item = &str> {
        self.cases.iter().filter(move |case| case.status == status).map(|case| case.name.as_str())
    }

    pub fn ran(&self) -> impl Iterator<Item = &str> {
        self.named(TestStatus::Failed).chain(self.named(TestStatus::Passed))
    }

    pub fn failing(&self) -> impl Iterator<Item = &str> {
        self.named(TestStatus::Failed).chain(self.broken.iter().map(String::as_str))
    }

    /// Whether a test that is not named did not run.
    pub fn names_all(&self) -> bool {
        self.ran().count() == self.counts.ran()
    }

    pub fn summary(&self, list: PathBuf) -> TestSummary {
        let failing = self.failing().map(|name| one_line(name, MAX_NAME_CHARS)).collect();
        TestSummary { counts: self.counts, failing, list }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestSummary {
    pub counts: TestCounts,
    pub failing: Few<String>,
    /// The whole [`TestReport`], as JSON.
    pub list: PathBuf,
}

/// The part of a run's results that could not be read. The greater loss comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unread {
    /// Its output was read instead.
    Junit,
    /// Only its end was read.
    Output,
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Junit => "its JUnit files could not be read",
            Self::Output => "it printed more than can be read",
        })
    }
}

/// A test's own name, without its file and its groups, which change when it is moved.
pub fn own_name(name: &str) -> &str {
    // pytest's parameters may hold anything.
    let head = parameters_at(name).filter(|_| name.ends_with(']')).map_or(name, |at| &name[..at]);
    let ends = ["::", " > "].map(|mark| head.rfind(mark).map_or(0, |at| at + mark.len()));
    &name[ends[0].max(ends[1])..]
}

/// Whether `written`, a name in a spec or in a file, means the test that a runner calls `reported`.
pub fn is_named(reported: &str, written: &str) -> bool {
    let is_it = |name: &str| {
        let before = name.strip_suffix(written);
        before.is_some_and(|it| it.is_empty() || it.ends_with("::") || it.ends_with(" > "))
    };
    let go_parent = reported.find('/').filter(|_| reported.starts_with("Test"));
    let bare = parameters_at(reported).or(go_parent).map_or(reported, |end| &reported[..end]);
    is_it(reported) || is_it(bare)
}

/// Where pytest's parameters begin. The bracket of a hidden secret is part of the name.
fn parameters_at(name: &str) -> Option<usize> {
    let is_mark =
        |at: &usize| ["[hidden]", "[hidden $"].iter().any(|it| name[*at..].starts_with(it));
    name.match_indices('[').map(|(at, _)| at).find(|at| !is_mark(at))
}
