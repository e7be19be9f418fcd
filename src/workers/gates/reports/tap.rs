//! The Test Anything Protocol, with subtests as node and vitest write them.

use super::{Reading, indent, pattern};
use crate::model::TestReport;
use crate::model::TestStatus::{Failed, Passed, Skipped};

pub fn tap(lines: &[&str]) -> TestReport {
    let point = pattern!(r"^ *(not )?ok( [0-9]+)?(?: -)?(?: (.*))?$");
    let directive = pattern!(r"(?i)(?:^| )# *(skip|todo|time=)");
    let has_plan = lines.iter().any(|line| pattern!(r"^1\.\.[0-9]+").is_match(line));
    let mut reading = Reading::default();
    // The depth of the last point.
    let mut last = None;
    let mut block = YamlBlock::default();
    for line in lines.iter().filter(|line| !block.covers(line)) {
        let depth = indent(line);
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

/// The depth of the details that are being passed over, which may quote anything.
#[derive(Default)]
pub struct YamlBlock(Option<usize>);

impl YamlBlock {
    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    /// To be shown each line in turn.
    pub fn covers(&mut self, line: &str) -> bool {
        let depth = indent(line);
        let is_inside = self.0.is_some_and(|block| line.is_empty() || depth >= block);
        self.0 = if is_inside {
            self.0.filter(|block| (*block, line.trim()) != (depth, "..."))
        } else {
            Some(depth).filter(|depth| *depth > 0 && line.trim() == "---")
        };
        is_inside
    }
}
