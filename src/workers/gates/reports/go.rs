//! The output of `go test`.

use super::{Reading, pattern};
use crate::model::TestStatus::{Failed, Passed, Skipped};
use crate::model::{TestCounts, TestReport};

pub fn go(lines: &[&str]) -> TestReport {
    let result = pattern!(r"^ *--- (PASS|FAIL|SKIP): (\S+) \(");
    let is_verbose = lines.iter().any(|line| line.starts_with("=== RUN "));
    let mut reading = Reading::default();
    // Without `-v` only failures are named, and packages are all that can be counted.
    let mut packages = TestCounts::default();
    for line in lines {
        if let Some(found) = result.captures(line) {
            match &found[1] {
                "PASS" => reading.case(&found[2], Passed),
                "SKIP" => reading.case(&found[2], Skipped),
                _ if is_verbose => reading.case(&found[2], Failed),
                _ => reading.broken.push(found[2].into()),
            }
        } else if line.starts_with("ok  \t") {
            packages.add(if line.ends_with("[no tests to run]") { Skipped } else { Passed }, 1);
        } else if let Some(package) = line.strip_prefix("FAIL\t") {
            match package.split_once(" [") {
                Some((unbuilt, _)) => reading.broken.push(unbuilt.into()),
                None => packages.add(Failed, 1),
            }
        }
    }
    reading.totals = (!is_verbose).then_some(packages);
    reading.report()
}
