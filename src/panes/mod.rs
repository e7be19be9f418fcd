//! Draws the dashboard: state and theme in, cells out. Nothing here does I/O or changes state.
//!
//! A frame also returns a [`Drawn`], from which the dashboard learns what is where, and what to
//! watch, resize and prepare.

mod approval;
mod banner;
mod canvas;
mod chrome;
mod columns;
mod compare;
mod confirm;
mod critic;
mod detail;
mod dialogs;
mod diff;
mod fuse;
mod gates;
mod help;
mod hints;
mod ledger;
mod list;
mod pager;
mod palette;
mod parts;
mod patch;
mod playhead;
mod route;
mod shot;
mod stats;
mod terminal;
mod testing;
mod text;
mod welcome;
mod words;

use ratatui::buffer::{Buffer, Cell};

use canvas::Canvas;
pub use canvas::{Drawn, Region, Target};
pub use diff::{Row as DiffRow, rows as diff_rows};
pub use fuse::is_fused;
pub use patch::patch;

use crate::app::layer::{Layer, Purpose};
use crate::app::{App, Theme};

pub fn draw(app: &App, buffer: &mut Buffer) -> Drawn {
    let (theme, window) = (app.theme(), buffer.area);
    buffer.content.fill(background(theme));
    // A search is typed in the footer, and covers nothing.
    let dialog = app.layers.last().filter(|layer| match layer {
        Layer::Prompt(prompt) => prompt.purpose != Purpose::Search,
        layer => !layer.is_screen(),
    });
    let mut canvas =
        Canvas { app, theme, buffer, covered: dialog.is_some(), drawn: Drawn::default() };
    let body = chrome::draw(&mut canvas, window);

    let screen = app.layers.iter().rfind(|layer| layer.is_screen());
    let opened = app.open.as_ref().map(|open| (open, open.run()));
    canvas.fused(body, |canvas| match (screen, opened) {
        (Some(Layer::Stats { stats, top }), _) => stats::draw(canvas, body, stats.as_ref(), *top),
        (Some(Layer::Pager(pager)), _) => pager::draw(canvas, body, app.open.as_ref(), pager),
        (_, None) => list::draw(canvas, body),
        (_, Some((open, None))) => approval::draw(canvas, body, open),
        (_, Some((open, Some(run)))) if run.is_gathering() => parts::draw(canvas, body, open, run),
        (screen, Some((open, Some(run)))) => {
            let body = banner::draw(canvas, body, run);
            if screen.is_some() {
                compare::draw(canvas, body, open, run);
            } else if columns::fit(window, run) && !open.zoomed {
                columns::draw(canvas, body, open, run);
            } else {
                detail::draw(canvas, body, open, run);
            }
        }
    });
    if let Some(layer) = dialog {
        canvas.fused(body, |canvas| dialogs::draw(canvas, layer));
    }
    app.themes.depth.reduce(canvas.buffer);
    canvas.drawn
}

fn background(theme: &Theme) -> Cell {
    let mut cell = Cell::EMPTY;
    cell.set_fg(theme.text).set_bg(theme.background);
    cell
}
