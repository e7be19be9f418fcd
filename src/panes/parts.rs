//! A plan under way: its parts, each with its agent and how far it has got.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, GUTTER, Target, narrowed, padded, take};
use super::text::{Text, bold, cell, first_rows, line, paragraphs, span};
use super::words::{self, offer};
use crate::app::App;
use crate::app::commands::Action;
use crate::app::open::Open;
use crate::model::{Part, PartState, Phase, RouteState, Run, Split};

const MAX_WIDTH: u16 = 120;
/// The headings above the parts, and the least that is shown of the selected one below them.
const OTHER_ROWS: usize = 4 + 7;
const MAX_REASON_ROWS: usize = 4;
/// A part's label, title, agent, state and task.
const COLUMNS: [usize; 5] = [5, 0, 18, 14, 6];

pub fn draw(canvas: &mut Canvas, area: Rect, open: &Open, run: &Run) {
    let (app, theme, Some(split)) = (canvas.app, canvas.theme, run.plan.course.split()) else {
        return;
    };
    canvas.clickable(area, Target::Page);
    let mut area = narrowed(area, MAX_WIDTH);
    let width = usize::from(padded(area, GUTTER).width);
    let height = usize::from(area.height).saturating_sub(OTHER_ROWS).max(1);
    take(&mut area, 1);
    canvas.line(padded(take(&mut area, 2), GUTTER), &standing(run, app));

    let heads = ["", "part", "agent", "state", "task"].map(|head| span(head, theme.muted));
    canvas.line(padded(take(&mut area, 1), GUTTER), &in_columns(heads, width));

    let top = open.part.saturating_sub(height / 2).min(run.parts.len().saturating_sub(height));
    let parts = split.outline.parts.iter().zip(&run.parts);
    for (index, (part, progress)) in parts.clone().enumerate().skip(top).take(height) {
        let cells = take(&mut area, 1);
        if index == open.part {
            canvas.highlight(cells);
            canvas.line(cells, &line("▌", theme.accent));
        }
        canvas.line(padded(cells, GUTTER), &row(split, part, &progress.state, width, app));
        canvas.clickable(cells, Target::Part(index));
    }
    take(&mut area, 1);

    let Some((part, progress)) = parts.clone().nth(open.part) else { return };
    let mut rows = match (&progress.state, &run.routes[0].phase) {
        (PartState::Stuck(_, why), _) | (_, Phase::Failed(why)) => {
            first_rows(paragraphs(why, theme.warning, width), MAX_REASON_ROWS, width)
        }
        _ => Vec::new(),
    };
    rows.extend((!rows.is_empty()).then(Line::default));
    rows.extend(match part.text.as_str() {
        "" => vec![line("The plan says no more of it", theme.muted)],
        text => paragraphs(text, theme.text, width),
    });
    let title = bold(&part.title, theme.strong);
    let inside =
        canvas.frame(take(&mut area, rows.len() + 2), theme.border, title, Line::default());
    canvas.lines(inside, &first_rows(rows, inside.height.into(), width));
}

fn standing(run: &Run, app: &App) -> Text {
    let (theme, route) = (app.theme(), &run.routes[0]);
    let merged = run.parts.iter().filter(|part| part.state.is_merged()).count();
    let (all, branch) = (run.parts.len(), route.id.task.plan_branch());
    let text = bold(format!("{merged} of {all} merged into {branch}"), theme.strong);
    match route.phase {
        Phase::Gathering => text,
        Phase::Failed(_) => offer(text, Action::Open, "opens the selected part", app),
        _ => {
            let text = words::joined([text, words::state(run, route, theme)], " · ", theme);
            offer(text, Action::Undo, "takes it up again", app)
        }
    }
}

fn row(split: &Split, part: &Part, state: &PartState, width: usize, app: &App) -> Text {
    let theme = app.theme();
    let task = app.listed().iter().find(|task| Some(task.id) == state.task());
    let live = task.and_then(|task| task.routes.first().copied());
    let (word, colour) = match (state, live) {
        (PartState::Waiting, _) => match split.outline.after(part) {
            Some(after) => (format!("after {after}"), theme.muted),
            None => (state.word().into(), theme.muted),
        },
        (PartState::Running(_), Some(live))
        | (PartState::Stuck(..), Some(live @ RouteState::Killed)) => {
            (live.to_string(), words::route_colour(live, theme))
        }
        (PartState::Running(_), None) => (state.word().into(), theme.busy),
        (PartState::Stuck(..), _) => ("▲ needs you".into(), theme.warning),
        (PartState::Merged(..), _) => (format!("✓ {}", state.word()), theme.good),
    };
    let number = state.task().map_or_default(|task| format!("#{task}"));
    let cells = [
        span(&part.label, theme.muted),
        span(&part.title, theme.strong),
        span(&split.lane(part.complexity).first.agent, theme.text),
        span(word, colour),
        span(number, theme.muted),
    ];
    in_columns(cells, width)
}

/// The title takes what the others leave.
fn in_columns(cells: [Span<'static>; 5], width: usize) -> Text {
    let mut widths = COLUMNS;
    widths[1] = width.saturating_sub(COLUMNS.iter().sum());
    cells.into_iter().zip(widths).flat_map(|(text, width)| cell(text, width)).collect()
}
