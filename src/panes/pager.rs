//! A long text that fills the screen: a log, the ledger, changed tests or their matrix.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::{Canvas, Region, Target, last_top, take};
use super::text::{Text, bold, line, span, wrap};
use super::{ledger, testing, words};
use crate::app::commands::Action;
use crate::app::layer::{Content, Pager};
use crate::app::open::Open;
use crate::model::count;

pub fn draw(canvas: &mut Canvas, area: Rect, open: Option<&Open>, pager: &Pager) {
    let theme = canvas.theme;
    let strong = |text: &str| bold(text, theme.strong);
    match &pager.content {
        Content::Ledger(entries) => {
            let since = open.and_then(|open| open.task.as_ref()).map(|task| task.added);
            let note =
                if since.is_some() { "time since the task was added" } else { "all tasks, UTC" };
            let inside =
                canvas.frame(area, theme.accent, strong("Ledger"), line(note, theme.muted));
            if open.is_none() && canvas.app.listed().is_empty() {
                let text = line("Nothing has happened yet", theme.muted);
                let text = words::offer(text, Action::NewTask, "writes a task", canvas.app);
                canvas.centred(inside, &[text]);
            }
            let layout = ledger::Rows::new(entries, since, theme);
            let rows = |at: usize| layout.of(&entries[at], inside.width.into());
            body(canvas, inside, pager.top, entries.len(), &rows);
        }
        Content::TestChanges(route, tree) => {
            let title = strong(&format!("What {route} changed in the tests"));
            let key = words::key(Action::Accept, "accepts this content", canvas.app);
            let inside = canvas.frame(area, theme.accent, title, key);
            let rows = open
                .and_then(Open::run)
                .map(|run| testing::changes(run, *route, tree, inside.width.into(), canvas.app));
            sheet(canvas, inside, pager.top, &rows.unwrap_or_default());
        }
        Content::Matrix => {
            let title = strong("Each route's new tests on the others' code");
            let inside = canvas.frame(area, theme.accent, title, Line::default());
            let rows = open
                .and_then(Open::run)
                .map(|run| testing::matrix(run, inside.width.into(), theme));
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
                None => canvas.pending(inside),
                Some(Err(problem)) => canvas.problem(inside, problem),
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
