//! A plan under way: its parts, each with its agent and how far it has got.

use ratatui::layout::Rect;

use super::canvas::{Canvas, Target, narrowed, padded, take};
use super::text::{Text, bold, cell, first_rows, line, span, wrap};
use super::words::offer;
use crate::app::App;
use crate::app::commands::Action;
use crate::app::open::Open;
use crate::model::{Part, PartState, Phase, Run, Split};

const MAX_WIDTH: u16 = 120;
const MAX_REASON_ROWS: usize = 4;
/// The heading above the parts, and the selected one's reason below them.
const OTHER_ROWS: usize = 4 + MAX_REASON_ROWS;

pub fn draw(canvas: &mut Canvas, area: Rect, open: &Open, run: &Run) {
    let (app, theme, Some(split)) = (canvas.app, canvas.theme, run.plan.course.split()) else {
        return;
    };
    canvas.clickable(area, Target::Page);
    let mut area = narrowed(area, MAX_WIDTH);
    let width = usize::from(padded(area, 2).width);
    let height = usize::from(area.height).saturating_sub(OTHER_ROWS).max(1);
    take(&mut area, 1);
    canvas.line(padded(take(&mut area, 2), 2), &standing(run, app));

    let top = open.part.saturating_sub(height / 2).min(run.parts.len().saturating_sub(height));
    let parts = split.outline.parts.iter().zip(&run.parts).enumerate();
    for (index, (part, progress)) in parts.skip(top).take(height) {
        let cells = take(&mut area, 1);
        if index == open.part {
            canvas.fill(cells, theme.selection);
            canvas.line(cells, &line("▌", theme.accent));
        }
        canvas.line(padded(cells, 2), &row(split, part, &progress.state, width, app));
    }
    take(&mut area, 1);
    let reason = match (run.parts.get(open.part).map(|it| &it.state), &run.routes[0].phase) {
        (Some(PartState::Stuck(_, why)), _) | (_, Phase::Failed(why)) => line(why, theme.warning),
        _ => return,
    };
    canvas.lines(padded(area, 2), &first_rows(wrap(&reason, width, 0), MAX_REASON_ROWS, width));
}

fn standing(run: &Run, app: &App) -> Text {
    let (theme, route) = (app.theme(), &run.routes[0]);
    let merged = run.parts.iter().filter(|part| part.state.is_merged()).count();
    let (all, branch) = (run.parts.len(), route.id.task.plan_branch());
    let text = bold(format!("{merged} of {all} merged into {branch}"), theme.strong);
    match route.phase {
        Phase::Gathering => text,
        Phase::Failed(_) => offer(text, Action::Open, "opens the part that needs you", app),
        _ => offer(text, Action::Undo, "takes the plan up again", app),
    }
}

fn row(split: &Split, part: &Part, state: &PartState, width: usize, app: &App) -> Text {
    let theme = app.theme();
    let task = state.task().map(|task| format!(" #{task}")).unwrap_or_default();
    let (word, colour) = match (state, split.outline.after(part)) {
        (PartState::Waiting, Some(after)) => (format!("after {after}"), theme.muted),
        (PartState::Waiting, None) => (state.word().into(), theme.muted),
        (PartState::Running(_), _) => (state.word().into(), theme.busy),
        (PartState::Stuck(..), _) => ("needs you".into(), theme.warning),
        (PartState::Merged(..), _) => (format!("✓ {}", state.word()), theme.good),
    };
    let cells = [
        cell(span(&part.label, theme.muted), 5),
        cell(span(&part.title, theme.strong), width.saturating_sub(5 + 20 + 17)),
        cell(span(&split.lane(part.complexity).first.agent, theme.text), 20),
        cell(span(word + &task, colour), 17),
    ];
    cells.into_iter().flatten().collect()
}
