//! The output of `cargo test` and of nextest.

use super::{Reading, UNFINISHED, pattern};
use crate::model::TestReport;
use crate::model::TestStatus::{Failed, Passed, Skipped};

pub fn cargo(lines: &[&str]) -> TestReport {
    let mut reading = Reading::default();
    let mut unfinished = 0_usize;
    for line in lines {
        if pattern!(r"^running [0-9]+ tests?$").is_match(line) {
            unfinished += 1;
        } else if let Some(summary) = line.strip_prefix("test result: ") {
            unfinished = unfinished.saturating_sub(1);
            reading.sum_up(summary);
        } else if let Some(name) = line.strip_suffix(" --- FAILED") {
            reading.case(tidy(name), Failed);
        } else if let Some((name, result)) =
            line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "))
        {
            match result.split([',', ' ']).next() {
                Some("ok") => reading.case(tidy(name), Passed),
                Some("FAILED") => reading.case(tidy(name), Failed),
                Some("ignored") => reading.case(tidy(name), Skipped),
                _ => {}
            }
        }
    }
    if unfinished > 0 {
        reading.broken.push(UNFINISHED.into());
    }
    reading.report()
}

/// `src/lib.rs - add (line 3)` becomes `src/lib.rs::add (doc)`, which edits above it leave alone.
fn tidy(name: &str) -> String {
    let name = name.trim_end_matches(" - should panic");
    match pattern!(r"^(\S+) - (.*?) ?\(line [0-9]+\)").captures(name) {
        Some(found) => format!("{}::{} (doc)", &found[1], &found[2]),
        None => name.into(),
    }
}

pub fn nextest(lines: &[&str]) -> TestReport {
    let result =
        pattern!(r"^ *(?:TRY [0-9]+ )?([A-Z+ -]+) \[ *[0-9.]+s\] (?:\([^)]*\) )?(\S+) (\S+)$");
    let mut reading = Reading::default();
    // From the end, so that a test that was tried again has its last result.
    for line in lines.iter().rev() {
        if let Some(found) = pattern!(r"^ *Summary \[.*\] \S+ tests? run: (.*)").captures(line) {
            reading.sum_up(&found[1]);
        } else if let Some(found) = result.captures(line) {
            let status = match &found[1] {
                "PASS" | "LEAK" => Passed,
                "SKIP" => Skipped,
                "SLOW" => continue,
                _ => Failed,
            };
            reading.case(format!("{}::{}", &found[2], &found[3]), status);
        }
    }
    reading.without_repeats().if_summed_up()
}
