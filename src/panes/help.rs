//! Help: the keys of the present screen, in as many columns as fit. What is left over scrolls.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::canvas::{Canvas, GUTTER, Target};
use super::dialogs;
use super::text::{Text, cell, span};
use crate::app::App;
use crate::app::commands::{self, Action, Command};

/// More than these would leave the eye too far to travel.
const MAX_COLUMNS: usize = 3;
const MAX_KEYS_WIDTH: usize = 24;
const GAP: usize = 2;

/// The cells that the longest label of the screen takes, with a gap behind it.
pub fn keys_width(app: &App) -> usize {
    let labels = commands::within(app.scope()).map(|it| Line::from(app.keys.label(it)).width());
    (labels.max().unwrap_or(0) + 1).min(MAX_KEYS_WIDTH)
}

pub fn row(command: &Command, keys_width: usize, app: &App) -> Text {
    let keys = span(app.keys.label(command), app.theme().accent).bold();
    let mut row = Line::from(cell(keys, keys_width));
    row.push_span(span(command.about, app.theme().text));
    row
}

pub fn draw(canvas: &mut Canvas, top: usize) {
    let (app, window, keys_width) = (canvas.app, canvas.buffer.area, keys_width(canvas.app));
    let all = Vec::from_iter(commands::within(app.scope()).map(|it| row(it, keys_width, app)));
    let width = all.iter().map(Line::width).max().unwrap_or(0) + GAP;
    let borders = usize::from(2 * GUTTER);
    let room = usize::from(window.width).saturating_sub(borders) + GAP;
    let columns = (room / width).clamp(1, MAX_COLUMNS.min(all.len().div_ceil(12)).max(1));
    let height = all.len().div_ceil(columns);
    let mut rows = vec![Line::default(); height];
    for (at, command) in all.into_iter().enumerate() {
        let row = &mut rows[at % height];
        row.push_span(" ".repeat(at / height * width - row.width()));
        row.extend(command.spans);
    }
    let scroll = app.keys.pair([Action::Up, Action::Down]).unwrap_or_default();
    let keys = [(scroll.as_str(), "more"), ("Esc", "leave")];
    let fits = height + 2 <= usize::from(window.height);
    let size = ((columns * width - GAP + borders) as u16, height);
    let inside = dialogs::open_sized(canvas, "Keys", size, &keys[usize::from(fits)..]);
    canvas.scrolled(inside, Target::Help, top, &rows);
}
