//! The readers of test results, on what real runners printed.
//!
//! Each file in `outputs/` is a run of the same four tests: two that pass, `divides`, which fails,
//! and `rounds`, which is skipped. Cargo adds a doc test, go a subtest, and the `broken` ones a file
//! that does not load.

use std::fs;

use photofinish::model::{TestReport, TestStatus};
use photofinish::workers::gates::reports::{read_junit, read_output};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn outputs() -> Vec<(String, String)> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/evidence/outputs");
    let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let read = |file: fs::DirEntry| {
        (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())
    };
    let mut outputs: Vec<_> = files.map(read).collect();
    outputs.sort();
    outputs
}

fn describe(report: &TestReport) -> String {
    let marks = [(TestStatus::Passed, '+'), (TestStatus::Failed, '-'), (TestStatus::Skipped, '~')];
    let named = marks.iter().flat_map(|(status, mark)| {
        report.named(*status).map(move |name| format!("\n  {mark} {name}"))
    });
    let broken = report.broken.iter().map(|name| format!("\n  ! {name}"));
    format!("{}{}", report.counts, String::from_iter(named.chain(broken)))
}

#[test]
fn every_runners_counts_and_names_are_read() {
    let read = outputs().into_iter().map(|(name, text)| {
        let report =
            if name.ends_with(".xml") { read_junit(&text).unwrap() } else { read_output(&text) };
        format!("{name}: {}\n", describe(&report))
    });
    insta::assert_snapshot!(String::from_iter(read));
}

#[test]
fn colours_and_a_package_prefix_change_nothing() {
    for (name, text) in outputs() {
        let dressed =
            text.lines().map(|line| format!("packages/a test: \x1b[32m{line}\x1b[0m\r\n"));
        assert_eq!(read_output(&String::from_iter(dressed)), read_output(&text), "{name}");
    }
}

#[test]
fn other_output_holds_no_tests() {
    let text = "ok\nok so far\nFAILED to fetch\nERROR main.c\n ✓ built in 2s\nTests: 3 passed\n";
    assert_eq!(read_output(text), TestReport::default());
}

#[test]
fn junit_that_nests_without_end_is_refused() {
    let error = read_junit(&"<testsuite>".repeat(100_000)).unwrap_err();
    assert!(error.to_string().contains("nested"));
}

#[test]
fn junit_of_over_100_000_tests_is_refused() {
    let suite = |tests: usize| {
        let cases = String::from_iter((0..tests).map(|n| format!("<testcase name='{n}'/>")));
        read_junit(&format!("<testsuites><testsuite>{cases}</testsuite></testsuites>"))
    };
    assert_eq!(suite(100_000).unwrap().named(TestStatus::Passed).count(), 100_000);
    assert_eq!(suite(100_001).unwrap_err().to_string(), "it has more than 100000 tests");
    let suites = read_junit(&"<testsuite/>".repeat(100_001));
    assert_eq!(suites.unwrap_err().to_string(), "it has more than 100000 suites");
}

/// Real lines in any order, cut anywhere, with huge numbers, among arbitrary text.
fn mangled() -> impl Strategy<Value = String> {
    let lines =
        outputs().into_iter().flat_map(|(_, text)| Vec::from_iter(text.lines().map(String::from)));
    let real = (prop::sample::select(Vec::from_iter(lines)), 0..400_usize, any::<bool>());
    let real = real.prop_map(|(line, length, huge)| {
        let line = String::from_iter(line.chars().take(length));
        if huge { line.replace('1', &usize::MAX.to_string()) } else { line }
    });
    prop::collection::vec(prop_oneof![9 => real, 1 => ".*"], 0..80)
        .prop_map(|lines| lines.join("\n"))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_input_panics_a_reader_or_makes_more_tests_than_it_has_lines(text in mangled()) {
        for report in [read_output(&text), read_junit(&text).unwrap_or_default()] {
            prop_assert!(report.cases.len() <= text.lines().count() + text.matches("<testcase").count());
        }
    }
}
