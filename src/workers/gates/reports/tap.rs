//! The Test Anything Protocol, with subtests as node and vitest write them.

use super::{Reading, indent, pattern};
use crate::model::TestReport;
use crate::model::TestStatus::{Failed, Passed, Skipped};

pub fn tap(lines: &[&str]) -> TestReport {
    let point = pattern!(r"^ *(not )?ok( [0-9]+)?(?: -)?(?: (.*))?$");
    let directive = pattern!(r"(?i)(?:^| )# *(skip|todo|time=)");
    let has_plan = lines.iter().any(|line| pattern!(r"^1\.\.[0-9]+").is_match(line));
    let mut reading = Reading::default();
    // The depth of the last point, and that of the YAML block that is being passed over.
    let (mut last, mut block) = (None, None);
    for line in lines {
        let depth = indent(line);
        if block.is_some_and(|block| line.is_empty() || depth >= block) {
            block = block.filter(|block| (*block, line.trim()) != (depth, "..."));
            continue;
        }
        block = Some(depth).filter(|depth| *depth > 0 && line.trim() == "---");
        // Without a plan or a number, "ok" is only a word. Go's is followed by a tab.
        let Some(found) = point.captures(line).filter(|it| has_plan || it.get(2).is_some()) else {
            continue;
        };
        let text = found.get(3).map_or("", |text| text.as_str());
        let said = directive.captures(text);
        let name = &text[..said.as_ref().map_or(text.len(), |said| said.get_match().start())];
        let opens_group = text.ends_with(" {") && said.is_some();
        let closes_group = last.replace(depth).is_some_and(|last| last > depth)
            && !text.contains("# time=")
            && said.is_none();
        if opens_group || closes_group || text.contains('\t') {
            continue;
        }
        let status = match (said, found.get(1)) {
            (Some(said), _) if &said[1] != "time=" => Skipped,
            (_, Some(_)) => Failed,
            (_, None) => Passed,
        };
        match (name.trim(), found.get(2)) {
            ("", number) => {
                reading.case(format!("#{}", number.map_or("", |n| n.as_str().trim())), status)
            }
            (name, _) => reading.node_case(name, status),
        }
    }
    reading.report()
}
