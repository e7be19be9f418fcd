//! JUnit XML.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::GlobBuilder;
use ignore::WalkBuilder;
use junit_parser::TestStatus as Junit;

use super::Reading;
use crate::model::{TestReport, TestStatus};

/// The parser calls itself for each level of suites, and real reports have a few.
const MAX_DEPTH: usize = 64;
/// And as many suites. The parser takes 400 bytes for each, however short it is.
const MAX_CASES: usize = 100_000;

/// The files in a checkout that match a gate's `junit`.
pub fn junit_files(checkout: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build()?.compile_matcher();
    let fixed = pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{']));
    let start = checkout.join(PathBuf::from_iter(fixed));
    // A link must not lead out of the checkout, since these files are removed before a run.
    let real = checkout.canonicalize()?;
    let entries = WalkBuilder::new(start).standard_filters(false).build().flatten();
    let mut files: Vec<_> = entries.map(ignore::DirEntry::into_path).collect();
    files.retain(|path| {
        path.strip_prefix(checkout).is_ok_and(|inside| glob.is_match(inside))
            && path.canonicalize().is_ok_and(|path| path.starts_with(&real) && path.is_file())
    });
    files.sort();
    Ok(files)
}

pub fn read_junit(xml: &str) -> Result<TestReport> {
    for (tag, what) in [("<testcase", "tests"), ("<testsuite", "suites")] {
        ensure!(xml.matches(tag).count() <= MAX_CASES, "it has more than {MAX_CASES} {what}");
    }
    let mut depth = 0_usize;
    for tag in super::pattern!(r"</?testsuite\b[^>]*>").find_iter(xml).map(|tag| tag.as_str()) {
        depth += usize::from(!tag.starts_with("</") && !tag.ends_with("/>"));
        depth = depth.saturating_sub(usize::from(tag.starts_with("</")));
        ensure!(depth <= MAX_DEPTH, "its suites are nested more than {MAX_DEPTH} deep");
    }
    let mut suites =
        junit_parser::from_reader(xml.as_bytes()).context("it is not JUnit XML")?.suites;
    let mut reading = Reading::default();
    while let Some(suite) = suites.pop() {
        for case in suite.cases {
            let class = case.classname.filter(|class| !class.is_empty());
            let own = case.original_name;
            let name = class.as_ref().map_or(own.clone(), |class| format!("{class}::{own}"));
            match case.status {
                Junit::Success => reading.case(name, TestStatus::Passed),
                Junit::Skipped(_) => reading.case(name, TestStatus::Skipped),
                // pytest and vitest report a file that does not load as a test named after it.
                Junit::Error(_) if class.is_none() => reading.broken.push(own),
                _ if class.is_some_and(|class| class == own && own.contains('.')) => {
                    reading.broken.push(own);
                }
                _ => reading.case(name, TestStatus::Failed),
            }
        }
        suites.extend(suite.suites);
    }
    Ok(reading.report())
}
