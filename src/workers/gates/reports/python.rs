//! The output of pytest and of unittest.

use super::{Reading, UNFINISHED, pattern};
use crate::model::TestStatus::{Failed, Passed, Skipped};
use crate::model::{TestReport, TestStatus};

pub fn pytest(lines: &[&str]) -> TestReport {
    let summary = pattern!(r"^(?:=+ )?((?:[0-9]+ [a-z ]+(?:, )?)+|no tests ran) in [0-9.]+s");
    let verbose = pattern!(r"^(\S+\.\w+::.*?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: |$)");
    let listed = pattern!(
        r"^(?:\[gw.*%\] )?(PASSED|FAILED|ERROR|XFAIL|XPASS) ([^\s\[]+(?:\[.*?\])?)(?: - .*)?$"
    );
    let mut reading = Reading::default();
    let mut is_under_way = false;
    for line in lines {
        let (word, name) = if let Some(found) = summary.captures(line) {
            is_under_way = false;
            reading.sum_up(&found[1]);
            continue;
        } else if let Some((_, [word, name])) = listed.captures(line).map(|it| it.extract()) {
            (word, name)
        } else if let Some((_, [name, word])) = verbose.captures(line).map(|it| it.extract()) {
            (word, name)
        } else {
            is_under_way |= line.contains("= test session starts =");
            continue;
        };
        match word {
            _ if !name.contains("::") && !name.ends_with(".py") => {}
            "ERROR" => reading.broken.push(name.into()),
            "PASSED" | "XPASS" => reading.case(name, Passed),
            "FAILED" => reading.case(name, Failed),
            _ => reading.case(name, Skipped),
        }
    }
    if is_under_way {
        reading.broken.push(UNFINISHED.into());
    }
    reading.without_repeats().report()
}

pub fn unittest(lines: &[&str]) -> TestReport {
    let listed = pattern!(r"^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)");
    let verbose = pattern!(r"^(\w+) \(([\w.]+)\) \.\.\. (ok|skipped|expected failure)");
    let mut reading = Reading::default();
    let mut ran = None;
    for line in lines {
        let name = |test: &str, place: &str| {
            format!("{}::{test}", place.trim_suffix(test).trim_end_matches('.'))
        };
        if let Some(found) = pattern!(r"^Ran ([0-9]+) tests? in ").captures(line) {
            ran = found[1].parse::<usize>().ok();
        } else if (line.starts_with("OK") || line.starts_with("FAILED"))
            && let Some(ran) = ran.take()
        {
            let number = |status| stated(line, status).min(ran);
            let (failed, skipped) = (number(Failed), number(Skipped));
            let totals = reading.totals.get_or_insert_default();
            totals.add(Passed, (ran - failed).saturating_sub(skipped));
            totals.add(Failed, failed);
            totals.add(Skipped, skipped);
        } else if let Some(found) = listed.captures(line) {
            match found[2].contains("_FailedTest") || found[1].starts_with("setUp") {
                true => reading.broken.push(found[1].into()),
                false => reading.case(name(&found[1], &found[2]), Failed),
            }
        } else if let Some(found) = verbose.captures(line) {
            let status = if &found[3] == "ok" { Passed } else { Skipped };
            reading.case(name(&found[1], &found[2]), status);
        }
    }
    reading.without_repeats().if_summed_up()
}

/// How many tests a line such as `FAILED (failures=1, skipped=2)` gives this status.
fn stated(line: &str, status: TestStatus) -> usize {
    let numbers = pattern!(r"([a-z][a-z ]*)=([0-9]+)").captures_iter(line).filter(|found| {
        status
            == if matches!(&found[1], "skipped" | "expected failures") { Skipped } else { Failed }
    });
    numbers.filter_map(|found| found[2].parse().ok()).fold(0, usize::saturating_add)
}
