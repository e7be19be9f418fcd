//! The wide layout: a column for each route, with rows aligned so that the eye compares across.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::canvas::{Canvas, GUTTER, Target, take};
use super::route::Subject;
use super::words;
use crate::app::open::{Open, Pane};
use crate::model::Run;
use crate::protocol::screen::Size;

/// Agents' interfaces stop being readable below 40 cells.
const MIN_COLUMN_WIDTH: usize = 40 + 2 * GUTTER as usize;
/// Five panes need this much to show a few lines each.
const MIN_HEIGHT: u16 = 32;
/// The header, the banner, the footer, two borders, the reason and five rules.
const FIXED_ROWS: u16 = 11;

pub fn fit(window: Rect, run: &Run) -> bool {
    usize::from(window.width) >= MIN_COLUMN_WIDTH * run.routes.len() && window.height >= MIN_HEIGHT
}

pub fn draw(canvas: &mut Canvas, area: Rect, open: &Open, run: &Run) {
    let theme = canvas.theme;
    let subjects = Subject::all(canvas.app, open, run);
    let columns = Layout::horizontal(subjects.iter().map(|_| Constraint::Fill(1))).split(area);
    let width = usize::from(area.width) / subjects.len() - usize::from(2 * GUTTER);

    let tallest = |rows: &dyn Fn(Subject) -> usize| subjects.iter().map(|s| rows(*s)).max();
    let reason_rows = tallest(&|subject| subject.reason(width).len()).unwrap_or(0);
    let wants = Pane::ALL.map(|pane| tallest(&|subject| subject.wants(pane, width)).unwrap_or(0));
    let room = usize::from(area.height).saturating_sub(2 + reason_rows + Pane::ALL.len());
    let heights = share(room, wants, weights(open, run));

    for (subject, &column) in subjects.into_iter().zip(columns.iter()) {
        let (id, border) = (subject.route.id, subject.border());
        canvas.clickable(column, Target::Route(id));
        let title = words::joined([subject.name(), subject.state()], "  ", theme);
        let mut inside = canvas.frame(column, border, title, subject.round());
        // It depends on the window alone, since every resize makes the agent repaint.
        let rows = canvas.buffer.area.height - FIXED_ROWS;
        canvas.drawn.sizes.push((id, Size { cols: inside.width, rows }));
        canvas.drawn.diffs.push(id);
        canvas.lines(take(&mut inside, reason_rows), &subject.reason(width));
        for (pane, height) in Pane::ALL.into_iter().zip(heights) {
            let rule = take(&mut inside, 1);
            let title = words::joined([subject.label(pane), subject.summary(pane)], " · ", theme);
            canvas.rule(rule, border, title, Line::default());
            canvas.clickable(rule, Target::Title(id, pane));
            subject.draw(canvas, pane, take(&mut inside, height), false);
        }
    }
}

/// Terminals count for more the more agents are at work, and for all while one is typed to.
fn weights(open: &Open, run: &Run) -> [usize; 5] {
    if open.typing && run.landing.is_none() {
        return [1, 0, 0, 0, 0];
    }
    let at_work = run.routes.iter().filter(|route| route.is_in_agents_hands()).count();
    let terminal = if run.landing.is_some() { 8 } else { 4 + 12 * at_work / run.routes.len() };
    let mut weights = [terminal, 6, 5, 5, 9];
    if open.pane != Pane::Terminal {
        weights[open.pane as usize] *= 2;
    }
    weights
}

/// Deals out rows by weight, to no pane more than it wants. The terminals get what is left.
fn share(room: usize, wants: [usize; 5], weights: [usize; 5]) -> [usize; 5] {
    let mut heights = [0; 5];
    for _ in 0..room {
        let hungry = (0..5).filter(|&pane| heights[pane] < wants[pane] && weights[pane] > 0);
        let next = hungry.min_by_key(|&pane| heights[pane] * 1000 / weights[pane]);
        heights[next.unwrap_or(Pane::Terminal as usize)] += 1;
    }
    heights
}
