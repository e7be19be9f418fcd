//! The palette: a query, and the commands and themes that match it.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::canvas::{Canvas, padded, take};
use super::text::{cell, line, span};
use super::{dialogs, help};
use crate::app::palette::{Offer, Palette};

const ROWS: usize = 12;
const THEME_WIDTH: usize = 24;

pub fn draw(canvas: &mut Canvas, palette: &Palette) {
    let (app, theme, offers) = (canvas.app, canvas.theme, palette.offers(canvas.app));
    let is_theme = matches!(offers.get(palette.selected), Some(Offer::Theme { .. }));
    let keys =
        [("↑↓", "choose"), ("Enter", if is_theme { "keep" } else { "run" }), ("Esc", "leave")];
    let (title, placeholder, rows) = match palette.only_themes {
        true => ("Themes", "Type to find a theme", ROWS.min(app.themes.outfits.len() + 1)),
        false => ("Commands", "Type to find a command or a theme", ROWS),
    };
    let mut inside = dialogs::open(canvas, title, 2 + rows, &keys);
    dialogs::field(canvas, take(&mut inside, 1), &palette.query, true, placeholder);
    take(&mut inside, 1);
    if offers.is_empty() {
        canvas.line(inside, &line("Nothing matches; try fewer letters", theme.muted));
    }
    let keys_width = help::keys_width(app);
    let skipped = (palette.selected + 1).saturating_sub(inside.height.into());
    for ((at, offer), row) in offers.into_iter().enumerate().skip(skipped).zip(inside.rows()) {
        if at == palette.selected {
            canvas.highlight(row);
        }
        let text = match offer {
            Offer::Command(command) => help::row(command, keys_width, app),
            Offer::Theme { name, about } => {
                let kind = if palette.only_themes { 0 } else { keys_width };
                let mark = if name == app.themes.chosen() { " ✓" } else { "" };
                let name = cell(span(name + mark, theme.strong).bold(), THEME_WIDTH);
                let kind = (kind > 0).then(|| cell(span("theme", theme.muted), kind));
                Line::from(
                    [kind.unwrap_or_default(), name, vec![span(about, theme.muted)]].concat(),
                )
            }
        };
        canvas.line(padded(row, 1), &text);
    }
}
