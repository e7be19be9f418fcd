//! Finds what became of each declared test, and cuts long texts down to their differences.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use similar::TextDiff;

use super::outline::{Declared, Kind};
use crate::model::{one_line, plain};

/// Of each side of a change, in a task's state.
const MAX_LINES: usize = 16;
const MAX_LINE_CHARS: usize = 160;
/// After this the differences that are found are coarser.
const DIFF_TIME: Duration = Duration::from_millis(200);

/// A declaration, and the number of its file.
pub type Placed<'a> = (usize, &'a Declared);

/// Each old declaration with the new one that it became, and each new one that is left over.
pub fn pair<'a>(
    old: Vec<Placed<'a>>,
    new: Vec<Placed<'a>>,
) -> Vec<(Option<Placed<'a>>, Option<Placed<'a>>)> {
    type Key<'a> = (Kind, Option<usize>, Option<&'a str>, Option<&'a str>);
    // Which of file, name and body must agree: untouched, moved, edited, both, and renamed.
    let rounds = [[1, 1, 1], [0, 1, 1], [1, 1, 0], [0, 1, 0], [0, 0, 1]];
    let mut pairs: Vec<_> = old.into_iter().map(|old| (Some(old), None)).collect();
    let mut free: Vec<_> = new.into_iter().map(Some).collect();
    for [file, name, body] in rounds.map(|round| round.map(|wanted| wanted == 1)) {
        let key = |(at, it): Placed<'a>| -> Key<'a> {
            // Helpers and examples share names across files, and only tests must be found again.
            let file = file || it.kind != Kind::Test && !(name && body);
            (it.kind, file.then_some(at), name.then_some(&it.name), body.then_some(&it.body))
        };
        let mut offered: HashMap<_, VecDeque<_>> = HashMap::new();
        for (index, new) in free.iter().enumerate() {
            offered.entry(new.map(key)).or_default().push_back(index);
        }
        for (old, new) in pairs.iter_mut().filter(|(_, new)| new.is_none()) {
            let index = offered.get_mut(&old.map(key)).and_then(VecDeque::pop_front);
            *new = index.and_then(|index| free[index].take());
        }
    }
    pairs.extend(free.into_iter().flatten().map(|new| (None, Some(new))));
    pairs
}

/// Both texts, cut down to the lines around their first differences.
pub fn excerpts(old: &str, new: &str) -> [String; 2] {
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
    let groups = diff.grouped_ops(3);
    [(old, true), (new, false)].map(|(text, is_old)| {
        let lines: Vec<_> = text.split_inclusive(['\n']).collect();
        let mut shown = Vec::new();
        for group in &groups {
            shown.extend((!shown.is_empty()).then_some("…"));
            let ranges =
                group.iter().map(|op| if is_old { op.old_range() } else { op.new_range() });
            shown.extend(ranges.flatten().filter_map(|index| lines.get(index)));
        }
        if shown.len() > MAX_LINES {
            shown.splice(MAX_LINES.., ["…"]);
        }
        Vec::from_iter(shown.into_iter().map(shorten)).join("\n")
    })
}

fn shorten(line: &str) -> String {
    match line.len() > MAX_LINE_CHARS {
        true => one_line(line, MAX_LINE_CHARS),
        false => plain(line.trim_end()),
    }
}
