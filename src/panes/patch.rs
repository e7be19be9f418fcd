//! Draws only the rows that output and the clock have changed, which is what most frames are for.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::canvas::{Canvas, Drawn};
use super::fuse::fused;
use super::route::Subject;
use super::{background, chrome, terminal};
use crate::app::App;
use crate::app::open::Pane;

/// Brings the frame that `drawn` describes up to date, if nothing but the terminals' screens and,
/// with `clock`, the time has changed since. Returns a buffer for each row that is drawn anew, or
/// `None` if only a whole frame will do.
pub fn patch(app: &App, drawn: &mut Drawn, clock: bool) -> Option<Vec<Buffer>> {
    // A whole frame confines a panic to its pane.
    fused(|| changed_rows(app, drawn, clock)).ok().flatten()
}

fn changed_rows(app: &App, drawn: &mut Drawn, clock: bool) -> Option<Vec<Buffer>> {
    let (open, theme) = (app.open.as_ref()?, app.theme());
    let run = open.run()?;
    let is_marked = !app.layers.is_empty() || app.search.is_some() || open.selection.is_some();
    if is_marked || drawn.showings.len() != drawn.terminals.len() {
        return None;
    }
    let blank = |area: Rect| Buffer::filled(area, background(theme));
    let mut rows = Vec::new();
    for old in std::mem::take(&mut drawn.showings) {
        let subject = Subject { app, open, run, route: run.route(old.route)?, theme };
        let new = terminal::Showing::of(subject, old.region.area)?;
        if new.wants != old.wants || open.top(old.route, Pane::Terminal).is_some() {
            return None;
        }
        for (at, area) in new.region.area.rows().enumerate() {
            if !new.has_same_row(&old, at) {
                let mut buffer = blank(area);
                new.paint_row(&mut buffer, at, theme);
                rows.push(buffer);
            }
        }
        *drawn.regions.iter_mut().rfind(|it| it.target == new.region.target)? = new.region.clone();
        if open.typing && subject.is_selected() {
            drawn.cursor = new.cursor;
        }
        drawn.showings.push(new);
    }
    if clock {
        let mut buffer = blank(drawn.header);
        let mut canvas =
            Canvas { app, theme, buffer: &mut buffer, covered: false, drawn: Drawn::default() };
        chrome::header(&mut canvas, drawn.header);
        rows.push(buffer);
    }
    rows.iter_mut().for_each(|row| app.themes.depth.reduce(row));
    Some(rows)
}
