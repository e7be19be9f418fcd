//! The whole list of a run's tests, in a file beside its log.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::reports::{junit_files, read_junit, read_output};
use crate::model::{Outcome, TestReport, TestSummary, Unread};
use crate::workers::guards::Mask;

/// Of all the JUnit files of one run together. That of 20,000 tests has about 3 MiB.
const MAX_JUNIT_BYTES: u64 = 16 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub report: TestReport,
    /// The files that setup and the gate wrote and nothing ignores.
    pub written: Vec<String>,
}

impl Record {
    /// Removes the JUnit files that are there before a run: a route may have brought its own.
    pub fn clear_junit(checkout: &Path, pattern: &str) -> Result<()> {
        Ok(junit_files(checkout, pattern)?.iter().try_for_each(fs::remove_file)?)
    }

    /// Reads the tests of a gate that has just run into its outcome, and keeps their list.
    pub fn keep(
        mut outcome: Outcome,
        output: &str,
        checkout: &Path,
        junit: Option<&str>,
        mut written: Vec<String>,
        mask: &Mask,
    ) -> Result<Outcome> {
        // Reading takes several times the memory of what is read.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let mut report = match junit.map(|pattern| from_junit(checkout, pattern)) {
            Some(Ok(report)) => {
                outcome.unread = None;
                report
            }
            other => {
                if let Some(Err(error)) = other {
                    if junit
                        .is_some_and(|it| junit_files(checkout, it).is_ok_and(|it| !it.is_empty()))
                    {
                        outcome.unread.get_or_insert(Unread::Junit);
                    }
                    let mut log = File::options().append(true).open(&outcome.log)?;
                    let why = mask.hide(&format!("{error:#}"));
                    writeln!(log, "\n[photofinish read the output instead of `junit`: {why}]")?;
                }
                read_output(output)
            }
        };
        if report.is_empty() {
            return Ok(outcome);
        }
        let names = report.cases.iter_mut().map(|case| &mut case.name).chain(&mut report.broken);
        names.chain(&mut written).for_each(|name| *name = mask.hide(name));
        let summary = report.summary(outcome.log.with_extension("tests.json"));
        fs::write(&summary.list, serde_json::to_vec(&Self { report, written })?)?;
        Ok(Outcome { tests: Some(summary), ..outcome })
    }

    /// Whether its names are as they were printed, and would be under `mask` too.
    pub fn hides_nothing(list: &Path, mask: &Mask) -> bool {
        fs::read(list).is_ok_and(|it| !it.contains_str("[hidden") && mask.find(&it).is_empty())
    }

    pub fn of(outcome: &Outcome) -> Result<Self> {
        let Some(TestSummary { list, .. }) = &outcome.tests else { return Ok(Self::default()) };
        let bytes = fs::read(list).with_context(|| format!("cannot read {}", list.display()))?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}

fn from_junit(checkout: &Path, pattern: &str) -> Result<TestReport> {
    let files = junit_files(checkout, pattern)?;
    anyhow::ensure!(!files.is_empty(), "the gate wrote no {pattern}");
    let (mut all, mut room) = (TestReport::default(), MAX_JUNIT_BYTES);
    for file in files {
        let mut bytes = Vec::new();
        room -= File::open(&file)?.take(room).read_to_end(&mut bytes)? as u64;
        anyhow::ensure!(room > 0, "{pattern} has more than {} MiB", MAX_JUNIT_BYTES >> 20);
        all.absorb(
            read_junit(&String::from_utf8_lossy(&bytes)).with_context(|| pattern.to_owned())?,
        );
    }
    Ok(all)
}
