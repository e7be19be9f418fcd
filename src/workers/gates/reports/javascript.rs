//! The output of jest, of vitest, and of node's `spec` reporter.

use super::{Reading, indent, pattern};
use crate::model::TestStatus::{Failed, Passed, Skipped};
use crate::model::{TestReport, TestStatus};

pub fn jest(lines: &[&str]) -> TestReport {
    let marked = pattern!(r"^ +(✓|○ skipped|✎ todo) (.*?)(?: \([0-9.]+ m?s\))?$");
    let mut reading = Reading::default();
    let (mut file, mut has_failed) = ("", false);
    for line in lines {
        if let Some(found) = pattern!(r"^ ?(PASS|FAIL) +(.*?)(?: \(.*\))?$").captures(line) {
            let (_, [word, path]) = found.extract();
            (file, has_failed) = (path, word == "FAIL");
        } else if let Some(summary) = line.strip_prefix("Tests: ").filter(|_| !file.is_empty()) {
            reading.sum_up(summary);
            has_failed = false;
        } else if let Some(found) = marked.captures(line) {
            let status = if &found[1] == "✓" { Passed } else { Skipped };
            reading.case(format!("{file} > {}", &found[2]), status);
        } else if let Some(name) = line.strip_prefix("  ● ").filter(|_| has_failed) {
            let name = format!("{file} > {}", name.replace(" › ", " > "));
            if line.ends_with("● Test suite failed to run") {
                reading.broken.push(file.into());
            } else if !line.ends_with("● Console")
                && !reading.cases.iter().any(|case| case.status == Failed && case.name == name)
            {
                reading.case(name, Failed);
            }
        }
    }
    reading.if_summed_up()
}

pub fn vitest(lines: &[&str]) -> TestReport {
    let heading = pattern!(r"^ [✓❯↓] +(.*?) \([0-9]+ tests?\b");
    let marked = pattern!(r"^ +([✓↓]) (.*?)(?: +[0-9]+ms)?$");
    let mut reading = Reading::default();
    let mut file = "";
    for line in lines {
        if let Some(found) = pattern!(r"^ +Tests  (.*)").captures(line) {
            reading.sum_up(&found[1]);
        } else if let Some((_, [path])) = heading.captures(line).map(|it| it.extract()) {
            file = path;
        } else if let Some(failed) = line.strip_prefix(" FAIL  ") {
            match failed.split_once(" [ ").filter(|_| !failed.contains(" > ")) {
                Some((path, _)) => reading.broken.push(path.into()),
                None => reading.case(failed, Failed),
            }
        } else if let Some(found) = marked.captures(line) {
            // Only the verbose reporter repeats the file on each line.
            let name = match indent(line) {
                1 => found[2].into(),
                _ => format!("{file} > {}", &found[2]),
            };
            reading.case(name, if &found[1] == "✓" { Passed } else { Skipped });
        }
    }
    reading.if_summed_up()
}

pub fn node(lines: &[&str]) -> TestReport {
    let marked = pattern!(r"^ *([✔✖﹣⚠]) (.*) \([0-9.]+ms\)( # .*)?$");
    let mut reading = Reading::default();
    let (mut groups, mut is_list_of_failures) = (Vec::new(), false);
    for line in lines {
        if line.trim_start().starts_with("▶ ") {
            groups.push(indent(line));
        } else if *line == "✖ failing tests:" {
            is_list_of_failures = true;
        } else if let Some(found) = marked.captures(line).filter(|_| !is_list_of_failures) {
            if groups.pop_if(|depth| *depth >= indent(line)).is_some() {
                continue;
            }
            let status = match &found[1] {
                _ if found.get(3).is_some() => Skipped,
                "✔" => Passed,
                "✖" => Failed,
                _ => Skipped,
            };
            reading.node_case(&found[2], status);
        }
    }
    let is_nodes = lines.iter().any(|line| line.starts_with("ℹ tests "));
    if is_nodes { reading.report() } else { TestReport::default() }
}

impl Reading {
    /// Node reports a file that does not load as one failed test, named after the file.
    pub(super) fn node_case(&mut self, name: &str, status: TestStatus) {
        if status == Failed && pattern!(r"^\S+\.[cm]?[jt]s$").is_match(name) {
            self.broken.push(name.into());
        } else {
            self.case(name, status);
        }
    }
}
