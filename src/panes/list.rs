//! The list of tasks, with the inbox at its top.

use ratatui::layout::Rect;
use ratatui::style::Stylize;

use super::canvas::{Canvas, Target, narrowed, padded, take};
use super::text::{Text, cell, line, span};
use super::{welcome, words};
use crate::app::Theme;
use crate::model::{RouteId, Source, TaskState, TaskSummary};

/// A wider list would part a title from its routes.
const MAX_WIDTH: u16 = 140;
/// From this width on, every route is named with its state.
const ROOMY: u16 = 110;

enum Row<'a> {
    Blank,
    Heading(&'static str, usize),
    Task(&'a TaskSummary),
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let (app, theme) = (canvas.app, canvas.theme);
    let Some(tasks) = &app.tasks else { return };
    let Some(current) = tasks.get(app.list_position()) else {
        return welcome::draw(canvas, area);
    };
    let group = |task: &TaskSummary| match task.state {
        TaskState::Inbox => "Inbox",
        TaskState::Running | TaskState::Deciding => "Under way",
        TaskState::Landed | TaskState::Closed => "Finished",
    };
    let mut rows = Vec::new();
    for tasks in tasks.chunk_by(|a, b| group(a) == group(b)) {
        rows.extend([Row::Blank, Row::Heading(group(&tasks[0]), tasks.len())]);
        rows.extend(tasks.iter().map(Row::Task));
    }
    let at = rows.iter().position(|row| matches!(row, Row::Task(task) if task.id == current.id));
    let height = usize::from(area.height);
    let top = at.unwrap_or(0).saturating_sub(height / 2).min(rows.len().saturating_sub(height));

    canvas.clickable(area, Target::Page);
    let mut area = narrowed(area, MAX_WIDTH);
    for row in rows.into_iter().skip(top).take(height) {
        let cells = take(&mut area, 1);
        match row {
            Row::Blank => {}
            Row::Heading(name, count) => {
                let heading =
                    vec![span(name, theme.strong).bold(), span(format!("  {count}"), theme.muted)];
                canvas.line(padded(cells, 2), &heading.into());
            }
            Row::Task(task) => {
                if task.id == current.id {
                    canvas.highlight(cells);
                    canvas.line(cells, &line("▌", theme.accent));
                }
                canvas.line(padded(cells, 2), &task_row(task, padded(cells, 2).width, theme));
                canvas.clickable(cells, Target::Task(task.id));
            }
        }
    }
}

fn task_row(task: &TaskSummary, width: u16, theme: &Theme) -> Text {
    let routes = (0..).map(|index| RouteId { task: task.id, index }).zip(&task.routes);
    let named = |(id, state): (RouteId, &_)| {
        let star = if task.leader == Some(id) { " ★" } else { "" };
        line(format!("{id} {state}{star}"), words::route_colour(*state, theme))
    };
    let routes = match task.strategy {
        None if task.state == TaskState::Inbox => {
            let triage = task.triage.iter().filter(|_| width >= ROOMY).map(String::as_str);
            let notes = ["awaits approval"].into_iter().chain(triage);
            words::joined(notes.map(|note| line(note, theme.muted)), " · ", theme)
        }
        None => line("declined", theme.muted),
        Some(_) if width >= ROOMY => words::joined(routes.map(named), "  ", theme),
        Some(_) => {
            // The one route that says most about the task.
            let telling = routes.min_by_key(|(id, state)| {
                use crate::model::RouteState::{Archived, Asking, Killed};
                (**state != Asking, task.leader != Some(*id), matches!(state, Killed | Archived))
            });
            let others = Some(task.routes.len().saturating_sub(1)).filter(|others| *others > 0);
            let others = others.map(|others| line(format!("+{others}"), theme.muted));
            words::joined(telling.map(named).into_iter().chain(others), "  ", theme)
        }
    };
    let routes_width = if width >= ROOMY { 54 } else { 18 };
    let title_width = usize::from(width).saturating_sub(6 + 10 + routes_width);
    let is_over = matches!(task.state, TaskState::Landed | TaskState::Closed);
    let plan = task.part_of.map(|plan| format!("part of #{plan}"));
    let source = task.source.as_ref().map(Source::label).or(plan).map(|it| span(it, theme.muted));
    let source_width = source.as_ref().map_or(0, |it| (it.width() + 2).min(title_width / 2));
    let title = span(&task.title, if is_over { theme.text } else { theme.strong });
    let cells = [
        cell(span(format!("#{}", task.id), theme.muted), 6),
        cell(title, title_width - source_width),
        source.map_or_default(|source| cell(source, source_width)),
        cell(span(task.state, words::task_colour(task.state, theme)), 10),
        routes.spans,
    ];
    cells.into_iter().flatten().collect()
}
