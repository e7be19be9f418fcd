//! Turns a screenshot into what a pane of some size shows of it. It is slow, so it runs aside.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use image::imageops::{self, FilterType};
use image::{DynamicImage, Rgb, RgbImage};
use ratatui::layout::Size;
use ratatui::style::Color;
use ratatui_image::picker::ProtocolType;
use ratatui_image::protocol::Protocol;
use ratatui_image::protocol::halfblocks::Halfblocks;
use ratatui_image::protocol::iterm2::Iterm2;
use ratatui_image::protocol::kitty::Kitty;
use ratatui_image::protocol::sixel::Sixel;

use super::theme::{brightness, rgb};
use crate::model::Area;

/// A page's text is as large as the terminal's when a line of cells shows this many of its pixels.
const PAGE_PIXELS_PER_LINE: f64 = 17.0;
/// Below this share of its natural size a page's text cannot be read, so it is cropped instead.
const SMALLEST_READABLE: f64 = 0.7;
/// A short pane shrinks the page, as far as it stays readable, to show this many of its pixels.
const CONTEXT: f64 = 260.0;
/// Page pixels kept around the content when empty margins are cut.
const MARGIN: u32 = 16;
/// A mark brighter than this would be lost on a white page, so it is dashed with black.
const PALE: u32 = 210;
/// Kitty keeps a picture until its id is used again, so ids go round.
const KITTY_IDS: u32 = 1024;

/// How the person's terminal shows pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Graphics {
    pub protocol: ProtocolType,
    /// A cell's width and height in pixels.
    pub cell: (u32, u32),
}

impl Graphics {
    pub const HALF_BLOCKS: Self = Self { protocol: ProtocolType::Halfblocks, cell: (1, 2) };

    /// The scale at which a page's text is as large as the terminal's.
    pub fn natural_scale(self) -> f64 {
        // Half blocks are so coarse that a page gets all the width there is, up to a point.
        let enlarged = if self == Self::HALF_BLOCKS { 3.0 } else { 1.0 };
        enlarged * f64::from(self.cell.1) / PAGE_PIXELS_PER_LINE
    }

    pub fn readable_scale(self) -> f64 {
        self.natural_scale() * SMALLEST_READABLE
    }
}

/// Which part of which screenshot, in how much room.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Framing {
    pub file: PathBuf,
    pub room: Size,
    pub graphics: Graphics,
    /// Each finding's box.
    pub marks: Vec<(Area, Color)>,
    /// What to keep in view. It is the same for every column, so that they can be compared.
    pub focus: Option<Area>,
    /// Lines from the top, instead of the focus.
    pub pan: Option<usize>,
    pub stale: bool,
    pub background: [u8; 3],
}

pub struct Picture {
    pub cells: Protocol,
    /// The lines that are hidden above it, and the most that can be.
    pub pan: usize,
    pub max_pan: usize,
}

impl Framing {
    pub fn develop(&self, png: &[u8]) -> Result<Picture> {
        let graphics = self.graphics;
        let page = image::load_from_memory(png).context("cannot read the picture")?.into_rgb8();
        let (cell_width, cell_height) = graphics.cell;
        let room =
            (u32::from(self.room.width) * cell_width, u32::from(self.room.height) * cell_height);
        let (across, down) = (f64::from(room.0), f64::from(room.1));
        let (natural, readable) = (graphics.natural_scale(), graphics.readable_scale());

        let (content_left, content_top, content_right) = content(&page);
        let fits_across = across / f64::from(page.width()) >= readable;
        let has_margins = content_right - content_left < page.width() * 3 / 4;
        let (left, right) = if fits_across || !has_margins {
            (0, page.width())
        } else {
            (content_left, content_right)
        };
        let widest = natural.min(across / f64::from(right - left));
        let whole = down / f64::from(page.height());
        let wanted = if whole >= readable { whole } else { readable.max(down / CONTEXT) };
        let scale = widest.min(wanted);

        let height = ((down / scale) as u32).clamp(1, page.height());
        let (hidden, line) = (f64::from(page.height() - height), f64::from(cell_height) / scale);
        let top = match (self.pan, self.focus) {
            (Some(pan), _) => pan as f64 * line,

            (None, Some(area)) => {
                f64::from(area.y) - (f64::from(height) - f64::from(area.height)).max(0.0) / 2.0
            }
            (None, None) => f64::from(content_top),
        };
        let top = top.clamp(0.0, hidden);

        let scaled =
            |length: u32, most| ((f64::from(length) * scale).round() as u32).clamp(1, most);
        let part = imageops::crop_imm(&page, left, top as u32, right - left, height).to_image();
        let size = (scaled(part.width(), room.0), scaled(height, room.1));
        let mut shown = imageops::resize(&part, size.0, size.1, FilterType::Triangle);
        for &(area, colour) in &self.marks {
            mark(&mut shown, area, (left.into(), top), scale, graphics, colour);
        }
        let background = self.background;
        if self.stale {
            for (value, behind) in shown.iter_mut().zip(background.iter().cycle()) {
                *value = *value / 3 + *behind / 3 * 2;
            }
        }
        let lines = |pixels: f64| (pixels / line).ceil() as usize;
        let cells = encode(&shown, graphics, Rgb(background))?;
        Ok(Picture { cells, pan: self.pan.unwrap_or(lines(top)), max_pan: lines(hidden) })
    }
}

/// The left, top and right edges of what is on the page. A band of one colour is not content.
pub(super) fn content(page: &RgbImage) -> (u32, u32, u32) {
    let (mut left, mut top, mut right) = (page.width(), None, 0);
    for (y, row) in (0u32..).zip(page.chunks_exact(page.width() as usize * 3)).step_by(2) {
        let (pixels, _) = row.as_chunks::<3>();
        let first = pixels.iter().position(|pixel| *pixel != pixels[0]);
        let last = pixels.iter().rposition(|pixel| Some(pixel) != pixels.last());
        if let (Some(first), Some(last)) = (first, last) {
            (left, right) = (left.min(first as u32), right.max(last as u32));
            top.get_or_insert(y);
        }
    }
    match top.filter(|_| left <= right) {
        Some(top) => {
            let right = (right + MARGIN).min(page.width());
            (left.saturating_sub(MARGIN), top.saturating_sub(MARGIN), right)
        }
        None => (0, 0, page.width()),
    }
}

/// Draws around the area, so that nothing in it is covered. `image` shows the page from `corner` on.
pub(super) fn mark(
    image: &mut RgbImage,
    area: Area,
    corner: (f64, f64),
    scale: f64,
    graphics: Graphics,
    colour: Color,
) {
    let is_pale = brightness(rgb(colour)) > PALE;
    let thickness = i64::from(graphics.cell.1 / 8).max(1);
    let span = |from: i32, length: u32, corner: f64, margin: i64| {
        let start = (f64::from(from) - corner) * scale;
        start.floor() as i64 - margin..(start + f64::from(length) * scale).ceil() as i64 + margin
    };
    let around = |margin| {
        (span(area.x, area.width, corner.0, margin), span(area.y, area.height, corner.1, margin))
    };
    let (inner, outer) = (around(thickness - 1), around(2 * thickness - 1));
    for y in outer.1.start.max(0)..outer.1.end.min(image.height().into()) {
        for x in outer.0.start.max(0)..outer.0.end.min(image.width().into()) {
            if !inner.0.contains(&x) || !inner.1.contains(&y) {
                let is_dash = is_pale && (x + y) / (3 * thickness) % 2 == 0;
                image.put_pixel(
                    x as u32,
                    y as u32,
                    Rgb(if is_dash { [0; 3] } else { rgb(colour) }),
                );
            }
        }
    }
}

pub(super) fn encode(
    image: &RgbImage,
    graphics: Graphics,
    background: Rgb<u8>,
) -> Result<Protocol> {
    static PICTURES: AtomicU32 = AtomicU32::new(0);
    let (cell_width, cell_height) = graphics.cell;
    let (cols, rows) = (image.width().div_ceil(cell_width), image.height().div_ceil(cell_height));
    let size = Size::new(cols as u16, rows as u16);
    let mut height = rows * cell_height;
    if graphics.protocol == ProtocolType::Sixel {
        // Sixels are six pixels tall, and the last ones must not reach into the next line.
        height = (height - height % 6).max(1);
    }
    let mut padded = RgbImage::from_pixel(cols * cell_width, height, background);
    imageops::replace(&mut padded, image, 0, 0);
    let image = DynamicImage::from(padded);
    Ok(match graphics.protocol {
        ProtocolType::Halfblocks => Protocol::Halfblocks(Halfblocks::new(image, size)?),
        ProtocolType::Sixel => Protocol::Sixel(Sixel::new(image, size, false)?),
        ProtocolType::Iterm2 => Protocol::ITerm2(Iterm2::new(image, size, false)?),
        ProtocolType::Kitty => {
            let turn = PICTURES.fetch_add(1, Ordering::Relaxed) % KITTY_IDS;
            let id = std::process::id().wrapping_mul(KITTY_IDS) + turn;
            Protocol::Kitty(Kitty::new(image, size, id, false, false, false)?)
        }
    })
}
