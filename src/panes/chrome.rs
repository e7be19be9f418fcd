//! The header and the footer that every screen has.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::{Canvas, padded, take};
use super::text::{bold, cut, first_rows, line, wrap};
use super::{dialogs, hints, words};
use crate::app::Toast;
use crate::app::commands::Action;
use crate::app::layer::{Layer, Purpose};
use crate::app::needs::Need;
use crate::model::clock;

const MAX_TOAST_ROWS: usize = 3;

/// Returns the room between them.
pub fn draw(canvas: &mut Canvas, mut window: Rect) -> Rect {
    let (app, theme) = (canvas.app, canvas.theme);
    header(canvas, take(&mut window, 1));

    let width = usize::from(padded(window, 1).width);
    let refusal = app.run().and_then(|run| run.refusal.as_ref());
    let footer = match &app.toast {
        Some(Toast::Note(note)) => vec![line(note, theme.strong)],
        // The banner shows a refused landing.
        Some(Toast::Problem(problem)) if Some(problem) != refusal => {
            first_rows(wrap(&words::problem(problem, theme), width, 2), MAX_TOAST_ROWS, width)
        }
        _ => vec![hints::fitting(app, width)],
    };
    let height = usize::from(window.height).saturating_sub(footer.len());
    let body = take(&mut window, height);
    let mut area = padded(window, 1);
    match app.layers.last() {
        Some(Layer::Prompt(prompt)) if prompt.purpose == Purpose::Search => {
            canvas.line(area, &line("/", theme.accent));
            area = padded(area, 1);
            dialogs::field(canvas, area, &prompt.field, true, "");
        }
        _ if canvas.covered => {}
        _ => canvas.lines(area, &footer),
    }
    body
}

pub fn header(canvas: &mut Canvas, row: Rect) {
    canvas.drawn.header = row;
    let (app, theme) = (canvas.app, canvas.theme);
    canvas.fill(row, theme.dialog);
    let row = padded(row, 1);
    let alert = match app.next_need() {
        _ if !app.connected => line("reconnecting to the supervisor…", theme.warning),
        _ if app.ledger_is_behind => line("▲ the ledger cannot be written", theme.warning),
        _ if let Some(playhead) = &app.playhead => {
            super::playhead::line(playhead, row.width, theme)
        }
        None => Line::default(),
        Some(need) => {
            let colour = match need {
                Need::Asking(_) | Need::Inbox(_) => theme.asking,
                Need::Leader(_) => theme.leader,
                Need::Flagged(_) | Need::NoWinner(_) => theme.warning,
            };
            let key = bold(app.keys.hint(Action::Attend), theme.accent);
            words::joined([line(format!("▲ {need}"), colour), key], " · ", theme)
        }
    };
    let repository = bold(&app.repository, theme.accent);
    let left = match app.open.as_ref().and_then(|open| open.task.as_ref()) {
        None => words::joined([repository, line("photofinish", theme.muted)], " · ", theme),
        Some(task) => {
            let facts = match task.run() {
                Some(run) => {
                    let time = run
                        .rested
                        .unwrap_or(app.playhead.map_or(app.now, |it| it.time))
                        .since(run.started);
                    let spent = words::spent(run.usage()).map(|spent| format!(" · {spent}"));
                    let kind = match task.part {
                        Some(part) => format!("part of #{}", part.plan),
                        None => run.plan.strategy.to_string(),
                    };
                    format!("{kind} · {}{}", clock(time), spent.unwrap_or_default())
                }
                None => task.state().to_string(),
            };
            let facts = line(facts, theme.muted);
            // The title gives way, so that the clock stays in view.
            let others = repository.width() + facts.width() + alert.width() + 8;
            let title = bold(format!("#{} {}", task.id, task.spec.title), theme.strong);
            let room = usize::from(row.width).saturating_sub(others).max(16);
            words::joined([repository, cut(&title, room), facts], " · ", theme)
        }
    };
    canvas.ends(row, &left, &alert);
}
