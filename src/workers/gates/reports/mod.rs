//! Reads test results out of JUnit XML, and out of what runners print.

mod go;
mod javascript;
mod junit;
mod python;
mod rust;
mod sieve;
mod tap;

use std::collections::BTreeMap;

pub use self::junit::{junit_files, read_junit};
pub use self::sieve::{Sieve, Sifted};
use crate::model::{TestCase, TestCounts, TestReport, TestStatus, plain};

/// A pattern that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(super) use pattern;

/// Each reads the lines that are its runner's and passes over the rest. A line that one heeds
/// must get through the [`Sieve`].
const READERS: [fn(&[&str]) -> TestReport; 9] = [
    rust::cargo,
    rust::nextest,
    python::pytest,
    python::unittest,
    javascript::jest,
    javascript::vitest,
    javascript::node,
    tap::tap,
    go::go,
];

/// Of an output that overflowed the [`Sieve`] the last are read, since they hold the runner's totals.
const MAX_LINES: usize = 250_000;

/// The tests in a gate's output, which may be that of several runners.
pub fn read_output(output: &str) -> TestReport {
    let start = output.rmatch_indices('\n').nth(MAX_LINES).map_or(0, |(at, _)| at);
    let text = plain(&output[start..]);
    let mut streams: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (package, line) in text.lines().map(split_package) {
        streams.entry(package).or_default().push(line);
    }
    let mut all = TestReport::default();
    for lines in streams.values() {
        READERS.iter().for_each(|read| all.absorb(read(lines)));
    }
    all
}

/// pnpm and turbo run packages side by side, and put the package before each line.
fn split_package(line: &str) -> (&str, &str) {
    let prefix = pattern!(r"^[\w@./-]+(?: [\w:-]*test[\w:-]*|:test[\w:-]*):(?: |$)");
    let (package, rest) = line.split_at(prefix.find(line).map_or(0, |found| found.end()));
    (package.trim_end(), rest.trim_end())
}

/// What a reader gathers.
#[derive(Default)]
struct Reading {
    cases: Vec<TestCase>,
    broken: Vec<String>,
    /// The runner's own totals, which are right even where it names few tests.
    totals: Option<TestCounts>,
}

impl Reading {
    fn case(&mut self, name: impl Into<String>, status: TestStatus) {
        self.cases.push(TestCase { name: name.into(), status });
    }

    /// Adds up a summary such as "1 failed, 2 passed".
    fn sum_up(&mut self, summary: &str) {
        let totals = self.totals.get_or_insert_default();
        for found in pattern!(r"([0-9]+) ([a-z]+)").captures_iter(summary) {
            let status = match &found[2] {
                "passed" | "xpassed" => TestStatus::Passed,
                "failed" | "timed" => TestStatus::Failed,
                "skipped" | "ignored" | "todo" | "xfailed" | "expected" => TestStatus::Skipped,
                _ => continue,
            };
            totals.add(status, found[1].parse().unwrap_or(0));
        }
    }

    /// For runners that list a test again at the end.
    fn without_repeats(mut self) -> Self {
        let mut seen = std::collections::HashSet::new();
        self.cases.retain(|case| seen.insert(case.name.clone()));
        self
    }

    /// For runners whose marks are too plain to be believed without their summary.
    fn if_summed_up(self) -> TestReport {
        if self.totals.is_some() { self.report() } else { TestReport::default() }
    }

    fn report(mut self) -> TestReport {
        let mut named = TestCounts::default();
        self.cases.iter().for_each(|case| named.add(case.status, 1));
        self.broken.sort();
        self.broken.dedup();
        TestReport { counts: self.totals.unwrap_or(named), cases: self.cases, broken: self.broken }
    }
}

/// Stands for the tests that a runner announced and never reported on.
const UNFINISHED: &str = "a run that ended early";

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
