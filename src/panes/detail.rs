//! The narrow layout: a table of the routes above one pane. Zoomed, it is that pane alone.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::{Canvas, GUTTER, Target, padded, take};
use super::route::Subject;
use super::text::{Text, cell, cut, line, span};
use super::{shot, words};
use crate::app::commands::Action;
use crate::app::open::{Open, Pane};
use crate::model::Run;
use crate::protocol::screen::Size;

/// The header, the banner, the footer, two borders, the reason and the tabs.
const FIXED_ROWS: u16 = 7;
const MAX_NAME_WIDTH: usize = 24;

pub fn draw(canvas: &mut Canvas, mut area: Rect, open: &Open, run: &Run) {
    let (theme, window) = (canvas.theme, canvas.buffer.area);
    let subjects = Subject::all(canvas.app, open, run);
    let Some(subject) = subjects.iter().copied().find(|s| s.is_selected()) else { return };
    let listed = if open.zoomed { &[][..] } else { &subjects };
    let table_rows =
        if open.zoomed { 0 } else { 1 + listed.len().min(usize::from(window.height / 4)) };
    table(canvas, take(&mut area, table_rows), listed);

    let size = Size {
        cols: padded(window, GUTTER).width,
        rows: window.height.saturating_sub(FIXED_ROWS + table_rows as u16),
    };
    for shown in subjects.iter().filter(|s| s.is_selected() || !open.zoomed) {
        canvas.drawn.sizes.push((shown.route.id, size));
        canvas.drawn.diffs.push(shown.route.id);
    }

    let title = words::joined([subject.name(), subject.state()], "  ", theme);
    let mut inside = canvas.frame(area, subject.border(), title, subject.round());
    let mut reason = subject.reason(inside.width.into());
    if open.typing {
        reason.truncate(1);
    }
    canvas.lines(take(&mut inside, reason.len()), &reason);
    tabs(canvas, take(&mut inside, 1), subject);
    if subject.wants(open.pane, inside.width.into()) == 0 && open.pane != Pane::Terminal {
        canvas.centred(inside, &[subject.summary(open.pane), Line::default(), next_step(subject)]);
    }
    subject.draw(canvas, open.pane, inside, true);
}

fn tabs(canvas: &mut Canvas, row: Rect, subject: Subject) {
    let labels = Pane::ALL.map(|pane| subject.label(pane));
    let mut x = row.x;
    for (pane, label) in Pane::ALL.into_iter().zip(&labels) {
        let width = label.width() as u16;
        canvas.clickable(Rect { x, width, ..row }, Target::Title(subject.route.id, pane));
        x += width + 2;
    }
    let room = usize::from(row.right().saturating_sub(x + 1));
    let summary = cut(&subject.summary(subject.open.pane), room);
    canvas.rule(row, subject.border(), words::joined(labels, "  ", subject.theme), summary);
}

fn table(canvas: &mut Canvas, mut area: Rect, subjects: &[Subject]) {
    let theme = canvas.theme;
    let cells = |subject: &Subject| {
        let (diff, gates) = (subject.summary(Pane::Diff), subject.summary(Pane::Gates));
        let (critic, shots) = (subject.summary(Pane::Critic), shot::verdict(*subject));
        [subject.name(), subject.state(), diff, gates, critic, shots]
    };
    let heading =
        ["route", "state", "diff", "gates", "critic", "shots"].map(|h| line(h, theme.muted));
    let rows: Vec<_> = subjects.iter().map(cells).collect();
    let mut widths = [0, 1, 2, 3, 4, 5].map(|column| {
        let widest = rows.iter().chain([&heading]).map(|row| row[column].width()).max();
        widest.unwrap_or(0).min(MAX_NAME_WIDTH) + 2
    });
    while widths.iter().sum::<usize>() > usize::from(area.width.saturating_sub(GUTTER))
        && let Some(widest) = widths.iter_mut().max()
    {
        *widest -= 1;
    }
    let text = |mark: &str, row: [Text; 6]| -> Text {
        let cells = row.into_iter().zip(widths).flat_map(|(text, width)| cell(text, width));
        Line::from_iter([span(mark, theme.accent)].into_iter().chain(cells))
    };
    canvas.line(take(&mut area, 1), &text("  ", heading));
    let selected = subjects.iter().position(|subject| subject.is_selected()).unwrap_or(0);
    let skipped = (selected + 1).saturating_sub(area.height.into());
    for ((subject, cells), row) in subjects.iter().zip(rows).skip(skipped).zip(area.rows()) {
        if subject.is_selected() {
            canvas.highlight(row);
        }
        canvas.line(row, &text(if subject.is_selected() { "▌ " } else { "  " }, cells));
        canvas.clickable(row, Target::Route(subject.route.id));
    }
}

/// What would fill a pane that has nothing to show.
fn next_step(subject: Subject) -> Text {
    let Subject { open, run, route, app, theme } = subject;
    let unset = |what| line(format!("{what} in the settings, for the next task"), theme.muted);
    match open.pane {
        Pane::Gates if run.plan.gates.is_empty() => unset("List your tests under [[gates]]"),
        Pane::Critic if run.plan.reviewers(route).next().is_none() => {
            unset("Name one under [[critics]]")
        }
        Pane::Shot if run.plan.shots.is_none() => unset("Name a dev server under [shots]"),
        _ if route.is_over() => words::key(Action::Undo, "restores the route", app),
        _ if route.is_at_rest() => {
            words::key(Action::Feedback, "sends feedback, which starts a round", app)
        }
        Pane::Diff => line("It fills as the agent edits", theme.muted),
        _ => line("It fills once the agent's turn has ended", theme.muted),
    }
}
