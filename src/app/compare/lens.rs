//! Zoom and pan, which are one for every column.

use std::sync::Arc;

use ratatui::layout::Size;

use super::Plates;
use crate::app::picture::Graphics;
use crate::model::Area;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lens {
    /// The scale, as a power of two. With none, the page's content fits across.
    zoom: Option<i32>,
    /// In the page's pixels. With none, what most deserves a look.
    centre: Option<(f64, f64)>,
    pub blink: bool,
    /// Findings and changed regions are not marked.
    pub bare: bool,
    /// Only the base and the selected route are shown.
    pub pair: bool,
}

/// The pages, and the room that each has.
#[derive(Clone)]
pub struct Stage {
    pub plates: Arc<Plates>,
    pub room: Size,
    pub graphics: Graphics,
    pub focus: Option<Area>,
}

/// The part of every page that is shown, in its pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aim {
    pub left: u32,
    pub top: u32,
    pub width: u32,
    pub height: u32,
    /// The terminal's pixels for one of the page's.
    pub scale: f64,
}

impl Stage {
    fn pixels(&self) -> (f64, f64) {
        let (width, height) = self.graphics.cell;
        (
            f64::from(self.room.width) * f64::from(width),
            f64::from(self.room.height) * f64::from(height),
        )
    }

    /// The left and right edges of what fits across. Empty margins go when room is short.
    fn span(&self) -> (f64, f64) {
        let (width, (left, _, right)) = (self.plates.size.0, self.plates.content);
        let is_roomy = self.pixels().0 / f64::from(width) >= self.graphics.readable_scale();
        let has_margins = right - left < width * 3 / 4;
        if has_margins && !is_roomy { (left.into(), right.into()) } else { (0.0, width.into()) }
    }

    fn fit(&self) -> f64 {
        let (left, right) = self.span();
        self.graphics.natural_scale().min(self.pixels().0 / (right - left))
    }

    fn scale(&self, zoom: Option<i32>) -> f64 {
        let ((across, down), (width, height)) = (self.pixels(), self.plates.size);
        let whole = (across / f64::from(width)).min(down / f64::from(height)).min(self.fit());
        zoom.map_or(self.fit(), |zoom| 2f64.powi(zoom).max(whole))
    }
}

impl Lens {
    pub fn aim(&self, stage: &Stage) -> Aim {
        let (scale, room, page) = (stage.scale(self.zoom), stage.pixels(), stage.plates.size);
        // Rounding must not cost the last pixel of a page that just fits.
        let width = ((room.0 / scale + 1e-6) as u32).clamp(1, page.0);
        let height = ((room.1 / scale) as u32).clamp(1, page.1);
        let (x, y) = self.centre.unwrap_or_else(|| {
            // What is too large to see whole is seen from its start.
            let middle =
                |from: i32, length: u32, room| f64::from(from) + f64::from(length.min(room)) / 2.0;
            let top = f64::from(stage.plates.content.1 + height / 2);
            let across = f64::midpoint(stage.span().0, stage.span().1);
            match stage.focus {
                Some(it) if scale > stage.fit() => {
                    (middle(it.x, it.width, width), middle(it.y, it.height, height))
                }
                Some(it) if it.y.saturating_add_unsigned(it.height) <= height as i32 * 3 / 4 => {
                    (across, 0.0)
                }
                Some(it) => (across, middle(it.y, it.height, height)),
                None => (across, top),
            }
        });
        let start = |centre: f64, length: u32, page: u32| {
            ((centre - f64::from(length) / 2.0).round() as u32).min(page - length)
        };
        Aim { left: start(x, width, page.0), top: start(y, height, page.1), width, height, scale }
    }

    /// Doubles or halves the scale, and stops on the way where the content fits.
    pub fn zoom(&mut self, stage: &Stage, closer: bool) {
        let (now, fit) = (stage.scale(self.zoom), stage.fit());
        // At the did_you_mean, one pixel of the page is a line tall.
        let closest = f64::from(stage.graphics.cell.1).log2().round();
        let next = if closer { now.log2().floor() + 1.0 } else { now.log2().ceil() - 1.0 };
        let zoom = Some(next.min(closest) as i32);
        let then = stage.scale(zoom);
        let passes_fit = now != fit && (now.min(then)..=now.max(then)).contains(&fit);
        self.zoom = zoom.filter(|_| !passes_fit && then != fit);
    }

    /// Moves by so many cells, and at least by one of the page's pixels.
    pub fn pan(&mut self, stage: &Stage, columns: isize, lines: isize) {
        let (aim, cell) = (self.aim(stage), stage.graphics.cell);
        let moved = |from: u32, length: u32, cells: isize, cell: u32| {
            let pixels = (cells.unsigned_abs() as f64 * f64::from(cell) / aim.scale).ceil();
            f64::from(from) + f64::from(length) / 2.0 + pixels.copysign(cells as f64)
        };
        let x = moved(aim.left, aim.width, columns, cell.0);
        self.centre = Some((x, moved(aim.top, aim.height, lines, cell.1)));
    }

    /// Centres on what is so many cells from the picture's corner.
    pub fn point(&mut self, stage: &Stage, column: u16, line: u16) {
        let (aim, cell) = (self.aim(stage), stage.graphics.cell);
        let at = |from: u32, cells: u16, cell: u32| {
            f64::from(from) + (f64::from(cells) + 0.5) * f64::from(cell) / aim.scale
        };
        self.centre = Some((at(aim.left, column, cell.0), at(aim.top, line, cell.1)));
    }

    pub fn reset(&mut self) {
        (self.zoom, self.centre) = (None, None);
    }
}
