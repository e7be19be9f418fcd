//! The compare screen: the base and the routes in aligned columns, as evidence, pictures or code.

mod code;
mod files;
mod grid;
mod pictures;
mod table;

use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;

use self::grid::Grid;
use super::canvas::{Canvas, Target, padded, take};
use super::route::Subject;
use super::text::{Text, line, span};
use super::{diff, words};
use crate::app::Theme;
use crate::app::commands::Action;
use crate::app::compare::{Surveyed, View};
use crate::app::open::{Open, Pane};
use crate::model::{Comparison, Run, Survey, Tone, count};

const MIN_TABLE_COLUMN: u16 = 15;
const MIN_PICTURE_COLUMN: u16 = 36;
/// With less room under the table, pictures and diffs show too little to be worth it.
const MIN_GLIMPSE: (u16, u16) = (26, 10);

pub fn draw(canvas: &mut Canvas, area: Rect, open: &Open, run: &Run) {
    let snapshots = run.routes.iter().flat_map(|route| &route.snapshot);
    let surveyed = Surveyed(open.selected.task, snapshots.map(|it| it.commit.clone()).collect());
    let unknown = Survey::default();
    let survey = canvas.app.stock.surveys.get(&surveyed).and_then(|it| it.as_ref().ok());
    let survey = survey.unwrap_or(&unknown);
    canvas.drawn.wanted.survey = Some(surveyed);

    let comparison = run.comparison(&survey.merges);
    let mut body = padded(area, 1);
    tabs(canvas, take(&mut body, 1), open, run);
    if area.height > 24 {
        take(&mut body, 1);
    }
    match open.compare.view {
        View::Evidence => evidence(canvas, body, open, run, &comparison),
        View::Pictures => {
            let least = if open.compare.lens.pair { u16::MAX } else { MIN_PICTURE_COLUMN };
            let grid = Grid::new(body, 0, least, open, run, &comparison.columns);
            let rule = take(&mut body, 1);
            grid.heads(canvas, take(&mut body, 1));
            pictures::draw(canvas, rule, body, &grid);
        }
        View::Code => code::draw(canvas, body, open, run, survey),
    }
}

fn evidence(canvas: &mut Canvas, mut area: Rect, open: &Open, run: &Run, all: &Comparison) {
    let grid =
        Grid::new(area, table::label_width(&all.rows), MIN_TABLE_COLUMN, open, run, &all.columns);
    grid.heads(canvas, take(&mut area, 1));
    let is_wide = grid.base.width >= MIN_GLIMPSE.0;
    let spare = if is_wide { MIN_GLIMPSE.1 + 1 } else { 0 };
    let mut below = table::draw(canvas, area, &grid, &all.rows, spare);
    take(&mut below, 1);
    if !is_wide || below.height < MIN_GLIMPSE.1 {
        return;
    }
    if run.plan.shots.is_some() {
        pictures::draw(canvas, take(&mut below, 1), below, &grid);
    } else {
        for slot in &grid.slots {
            let subject = Subject::new(canvas.app, open, run, slot.column.route);
            canvas.drawn.diffs.push(subject.route.id);
            diff::draw(canvas, slot.within(below), subject);
        }
        canvas.drawn.focus = Some(Target::Body(grid.selected().route.id, Pane::Diff));
    }
}

fn tabs(canvas: &mut Canvas, row: Rect, open: &Open, run: &Run) {
    let theme = canvas.theme;
    let mut tabs = Line::default();
    for &view in View::all(run) {
        let name = format!(" {} ", view.name());
        let area = Rect { x: row.x + tabs.width() as u16, width: name.len() as u16, ..row };
        canvas.clickable(area, Target::View(view));
        tabs.push_span(match view == open.compare.view {
            true => span(name, theme.accent).reversed().bold(),
            false => span(name, theme.muted),
        });
    }
    let comments = match canvas.app.comments_on(open.selected).count() {
        0 => Line::default(),
        some => words::offer(
            line(count(some, "comment"), theme.asking),
            Action::Feedback,
            "sends",
            canvas.app,
        ),
    };
    let preview = open
        .previews
        .get(&open.selected)
        .map(|address| line(address.as_deref().unwrap_or("starting the preview…"), theme.busy));
    canvas.ends(row, &tabs, &words::joined(preview.into_iter().chain([comments]), "   ", theme));
}

fn colour(tone: Tone, theme: &Theme) -> Color {
    match tone {
        Tone::Good => theme.good,
        Tone::Bad => theme.bad,
        Tone::Warning => theme.warning,
        Tone::Plain => theme.text,
        Tone::Muted => theme.muted,
    }
}

/// A thin line across the row, which begins with `title`.
fn divide(canvas: &mut Canvas, row: Rect, mut title: Text) {
    canvas.line(row, &line("─".repeat(row.width.into()), canvas.theme.border));
    if !title.spans.is_empty() {
        title.push_span(" ");
    }
    canvas.line(row, &title);
}
