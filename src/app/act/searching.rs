//! Finds a line in whatever has the focus: a match of the search, or one that a critic cites.

use crate::app::layer::{Content, Field, Layer, Purpose};
use crate::app::open::Pane;
use crate::app::{App, Call};
use crate::model::Entry;
use crate::panes::{Target, diff_rows};
use crate::protocol::screen::LineNumber;

/// Lines shown above a match, so that it is read in its context.
const LINES_ABOVE_MATCH: usize = 2;

impl App {
    /// Shows the next line of the diff that the route's critics cite.
    pub(super) fn open_citation(&mut self) {
        let Some(open) = &mut self.open else { return };
        let reviews = open.route().and_then(|(_, route)| route.current_evidence());
        let reports = reviews.iter().flat_map(|e| &e.reviews).flat_map(|review| &review.report);
        let citations =
            reports.flat_map(|report| &report.claims).flat_map(|claim| &claim.citations);
        let good: Vec<_> = citations.filter(|citation| citation.found).cloned().collect();
        let Some(turn) = open.citations_opened.checked_rem(good.len()) else {
            return self.note("The critic cites no line of this snapshot");
        };
        let (cited, route) = (&good[turn], open.selected);
        let find = |diff| diff_rows(diff).position(|row| row.is_line(&cited.path, cited.line));
        open.cited_row = open.diffs.get(&route).and_then(|diff| find(diff));
        open.citations_opened = turn + 1;
        let mut text = format!("{}:{}", cited.path, cited.line);
        if let Some(row) = open.cited_row {
            open.pane = Pane::Diff;
            open.scrolled.insert((route, Pane::Diff), row.saturating_sub(LINES_ABOVE_MATCH));
        } else {
            text += " is in the snapshot, but not in the diff";
        }
        self.note(format!("{text} · citation {} of {}", turn + 1, good.len()));
    }

    pub(super) fn begin_search(&mut self) {
        let content = self.pager().map(|pager| &pager.content);
        let is_text = matches!(content, Some(Content::Logs { .. } | Content::Ledger(_)));
        match (self.focused(), is_text) {
            (Target::Page, true) | (Target::Body(_, Pane::Terminal | Pane::Diff), _) => {
                self.prompt(Purpose::Search, Field::line(""));
            }
            _ => self.note("Terminals, diffs, logs and the ledger can be searched"),
        }
    }

    /// A terminal is searched from its end towards older lines, and all else from the top.
    pub(super) fn find(&mut self, onwards: bool) {
        let target = self.focused();
        let Some(search) = &self.search else { return };
        let from = search.found.filter(|(place, _)| *place == target).map(|(_, line)| line);
        let matches = |text: &str| search.fold(text).contains(&search.needle);
        let hits: Vec<bool> = match (target, self.layers.last(), &self.open) {
            (Target::Body(route, Pane::Terminal), ..) => {
                let (needle, from) = (search.needle.clone(), from.map(|n| LineNumber(n as u64)));
                return self.call(Call::Search { route, needle, from, older: onwards });
            }
            (Target::Body(route, Pane::Diff), _, Some(open)) => {
                let rows = open.diffs.get(&route).into_iter().flat_map(|diff| diff_rows(diff));
                rows.map(|row| matches(row.text())).collect()
            }
            (_, Some(Layer::Pager(pager)), _) => match &pager.content {
                Content::Logs { lines, .. } => {
                    lines.iter().flatten().flatten().map(|line| matches(line)).collect()
                }
                Content::TestChanges(..) | Content::Matrix => Vec::new(),
                Content::Ledger(entries) => {
                    let hit = |entry: &Entry| {
                        let notes = entry.notes().map(|(_, note)| note);
                        let own = [entry.who(), entry.kind.clone(), entry.detail.clone()];
                        own.into_iter().chain(notes).any(|text| matches(&text))
                    };
                    entries.iter().map(hit).collect()
                }
            },
            _ => Vec::new(),
        };
        let mut lines = (0..hits.len()).filter(|&line| hits[line]);
        let found = if onwards {
            lines.find(|&line| from.is_none_or(|from| line > from))
        } else {
            lines.rfind(|&line| from.is_none_or(|from| line < from))
        };
        self.show_match(target, found);
    }

    pub(in crate::app) fn show_match(&mut self, target: Target, line: Option<usize>) {
        let is_focused = self.focused() == target;
        let Some(search) = self.search.as_mut().filter(|_| is_focused) else { return };
        let Some(line) = line else {
            let further = if search.found.is_some() { "further " } else { "" };
            let text = format!("No {further}match for “{}”", search.needle);
            return self.note(text);
        };
        search.found = Some((target, line));
        self.scroll_to(target, line.saturating_sub(LINES_ABOVE_MATCH), false);
    }
}
