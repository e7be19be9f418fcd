//! A long text that fills the screen: a log, the ledger, changed tests or their matrix.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::canvas::{Canvas, Region, Target, last_top, take};
use super::text::{Text, cell, line, span, wrap};
use super::{testing, words};
use crate::app::Theme;
use crate::app::commands::Action;
use crate::app::layer::{Content, Pager};
use crate::app::open::Open;
use crate::model::{Actor, Entry, Timestamp, clock, count, one_line};

/// The time, the route, who decided, and the kind of entry.
const LEDGER_COLUMNS: [usize; 4] = [8, 5, 11, 10];
const MAX_DETAIL_CHARS: usize = 600;

pub fn draw(canvas: &mut Canvas, area: Rect, open: &Open, pager: &Pager) {
    let theme = canvas.theme;
    let strong = |text: &str| Line::from(span(text, theme.strong).bold());
    match &pager.content {
        Content::Ledger(entries) => {
            let since = open.task.as_ref().map(|task| task.added).unwrap_or_default();
            let note = line("time since the task was added", theme.muted);
            let inside = canvas.frame(area, theme.accent, strong("Ledger"), note);
            let rows = |at: usize| entry(&entries[at], since, inside.width.into(), theme);
            body(canvas, inside, pager.top, entries.len(), &rows);
        }
        Content::TestChanges(route, tree) => {
            let title = strong(&format!("What {route} changed in the tests"));
            let key = Line::from(
                words::hint(&canvas.app.keys.hint(Action::Accept), "accepts this content", theme)
                    .to_vec(),
            );
            let inside = canvas.frame(area, theme.accent, title, key);
            let rows = open
                .run()
                .map(|run| testing::changes(run, *route, tree, inside.width.into(), canvas.app));
            sheet(canvas, inside, pager.top, &rows.unwrap_or_default());
        }
        Content::Matrix => {
            let title = strong("Each route's new tests on the others' code");
            let inside = canvas.frame(area, theme.accent, title, Line::default());
            let rows = open.run().map(|run| testing::matrix(run, inside.width.into(), theme));
            sheet(canvas, inside, pager.top, &rows.unwrap_or_default());
        }
        Content::Logs { logs, shown, lines } => {
            // Tabs before the shown one are dropped until it is in view.
            let before = usize::from(area.width) / 40;
            let tabs = logs.iter().enumerate().skip(shown.saturating_sub(before));
            let tabs = tabs.map(|(at, log)| {
                if at == *shown { strong(&log.name) } else { line(&log.name, theme.muted) }
            });
            let size =
                lines.iter().flatten().map(|lines| span(count(lines.len(), "line"), theme.muted));
            let inside =
                canvas.frame(area, theme.accent, words::joined(tabs, " · ", theme), size.collect());
            let width = inside.width.into();
            match lines {
                None => canvas.centred(inside, &[line("…", theme.muted)]),
                Some(Err(problem)) => {
                    canvas.lines(inside, &wrap(&words::problem(problem, theme), width, 2))
                }
                Some(Ok(lines)) if lines.is_empty() => {
                    canvas.centred(inside, &[line("no output", theme.muted)])
                }
                Some(Ok(lines)) => {
                    let rows = |at: usize| wrap(&line(&lines[at], theme.text), width, 0);
                    body(canvas, inside, pager.top, lines.len(), &rows);
                }
            }
        }
    }
}

fn sheet(canvas: &mut Canvas, area: Rect, top: Option<usize>, rows: &[Text]) {
    body(canvas, area, top, rows.len(), &|at| vec![rows[at].clone()]);
}

/// Lays out only the items that are in view.
fn body(
    canvas: &mut Canvas,
    area: Rect,
    top: Option<usize>,
    items: usize,
    rows: &dyn Fn(usize) -> Vec<Text>,
) {
    let last = last_top(items, (0..items).rev().map(|at| rows(at).len()), area.height);
    let (top, mut rest) = (top.unwrap_or(last).min(last), area);
    for rows in (top..items).take(area.height.into()).map(rows) {
        canvas.lines(take(&mut rest, rows.len()), &rows);
    }
    canvas.mark_matches(area);
    canvas.scrollable(Region { area, target: Target::Page, top, reach: 0..=last });
}

fn entry(entry: &Entry, since: Timestamp, width: usize, theme: &Theme) -> Vec<Text> {
    let by_person = entry.by == Actor::Person;
    let cells = [
        span(clock(entry.at.since(since)), theme.muted),
        span(entry.route.map(|route| route.to_string()).unwrap_or_default(), theme.accent),
        span(entry.by, if by_person { theme.leader } else { theme.muted }),
        span(&entry.kind, if by_person { theme.leader } else { theme.strong }),
    ];
    let mut row: Text =
        cells.into_iter().zip(LEDGER_COLUMNS).flat_map(|(text, width)| cell(text, width)).collect();
    row.push_span(span(one_line(&entry.detail, MAX_DETAIL_CHARS), theme.text));
    wrap(&row, width, LEDGER_COLUMNS.iter().sum())
}
