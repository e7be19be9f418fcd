//! Scrolls and searches whatever has the focus.

use crate::app::commands::Scope;
use crate::app::layer::{Content, Field, Layer, Purpose};
use crate::app::open::Pane;
use crate::app::{App, Call};
use crate::panes::{Target, diff_rows};
use crate::protocol::screen::LineNumber;

/// Lines shown above a match, so that it is read in its context.
const LINES_ABOVE_MATCH: usize = 2;

impl App {
    fn focused(&self) -> Target {
        match &self.open {
            Some(open) if self.scope().contains(Scope::ROUTES) => match open.pane {
                Pane::Shot => Target::Picture,
                pane => Target::Body(open.selected, pane),
            },
            _ if self.scope().contains(Scope::COMPARE) => self.drawn.focus.unwrap_or(Target::Table),
            _ => Target::Page,
        }
    }

    /// `lines` turns the height of a page into the distance.
    pub(super) fn scroll_focused(&mut self, lines: fn(isize) -> isize) {
        let target = self.focused();
        let height = self.drawn.region(target).map_or(0, |region| region.area.height);
        self.scroll(target, lines((height as isize - 1).max(1)));
    }

    pub(super) fn scroll(&mut self, target: Target, lines: isize) {
        if self.scroll_comparison(target, lines) {
            return;
        }
        if self.scope() == Scope::LIST && !self.is_welcoming() {
            let last = self.listed().len().saturating_sub(1);
            let place = self.list_position().saturating_add_signed(lines).min(last);
            self.cursor = self.listed().get(place).map(|task| task.id);
        } else if let (true, Some(open)) = (self.scope().contains(Scope::PARTS), &mut self.open) {
            let last = open.run().map_or(0, |run| run.parts.len().saturating_sub(1));
            open.part = open.part.saturating_add_signed(lines).min(last);
        } else if let Some(region) = self.drawn.region(target) {
            let reach = &region.reach;
            let top = region.top.saturating_add_signed(lines).min(*reach.end()).max(*reach.start());
            let at_end = top == *reach.end();
            self.scroll_to(target, top, at_end);
        }
    }

    /// At their end, terminals and pagers go on following what is added.
    fn scroll_to(&mut self, target: Target, top: usize, at_end: bool) {
        // Several keys may come before the next frame.
        for region in self.drawn.regions.iter_mut().filter(|region| region.target == target) {
            region.top = top;
        }
        if let Some(pager) = self.pager() {
            pager.top = (!at_end).then_some(top);
            return;
        }
        if let Some(Layer::Stats { top: first, .. }) = self.layers.last_mut() {
            return *first = top;
        }
        let Some(open) = &mut self.open else { return self.welcome.top = top };
        match target {
            Target::Body(route, Pane::Terminal) if at_end => {
                open.scrolled.remove(&(route, Pane::Terminal));
            }
            Target::Body(route, pane) => drop(open.scrolled.insert((route, pane), top)),
            Target::Picture => open.pan = Some(top),
            Target::Table => open.compare.top = top,
            _ => open.approval.top = top,
        }
    }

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
                    let hit = |entry: &crate::model::Entry| {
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
