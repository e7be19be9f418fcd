//! Decodes one scene's pages together, and shows the same part of each. It is slow, so it runs aside.

use std::sync::Arc;

use anyhow::{Context, Result};
use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};
use ratatui::style::Color;
use ratatui_image::protocol::Protocol;

use super::Aim;
use crate::app::picture::{Graphics, content, encode, mark};
use crate::model::{Area, changed_regions};

/// The base's page, then that of each column in view.
pub struct Plates {
    pages: Vec<Option<RgbImage>>,
    /// For each page, where it differs from the base's. `None` without both.
    pub changes: Vec<Option<Vec<Area>>>,
    /// The greatest width and height.
    pub size: (u32, u32),
    /// The left, top and right edges of what is on any page.
    pub content: (u32, u32, u32),
}

impl Plates {
    pub fn decode(pngs: &[Option<Vec<u8>>]) -> Result<Self> {
        let decode = |png: &Vec<u8>| image::load_from_memory(png).map(|page| page.into_rgb8());
        let pages = pngs.iter().map(|png| png.as_ref().map(decode).transpose());
        let pages: Vec<_> = pages.collect::<Result<_, _>>().context("cannot read a picture")?;
        let changes = pages.iter().enumerate().map(|(place, page)| {
            Some(changed_regions(pages[0].as_ref().filter(|_| place > 0)?, page.as_ref()?))
        });
        let present = || pages.iter().flatten();
        let size = present().map(RgbImage::dimensions).reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)));
        let edges =
            present().map(content).reduce(|a, b| (a.0.min(b.0), a.1.min(b.1), a.2.max(b.2)));
        let (size, content) = size.zip(edges).context("there is no shot of this page")?;
        Ok(Self { changes: changes.collect(), pages, size, content })
    }
}

pub type Mark = (Area, Color);

/// One job makes every column's picture, so that they all change in the same frame.
#[derive(Clone)]
pub struct Lineup {
    pub plates: Arc<Plates>,
    pub aim: Aim,
    pub graphics: Graphics,
    /// For each page.
    pub marks: Vec<Vec<Mark>>,
    pub background: [u8; 3],
}

impl PartialEq for Lineup {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.plates, &other.plates)
            && self.background == other.background
            && (self.aim, self.graphics, &self.marks) == (other.aim, other.graphics, &other.marks)
    }
}

impl Lineup {
    pub fn develop(&self) -> Result<Vec<Option<Protocol>>> {
        let background = Rgb(self.background);
        let pages = self.plates.pages.iter().zip(&self.marks);
        let develop =
            |page, marks| encode(&self.part(page, marks, background), self.graphics, background);
        pages
            .map(|(page, marks)| page.as_ref().map(|page| develop(page, marks)).transpose())
            .collect()
    }

    fn part(&self, page: &RgbImage, marks: &[Mark], background: Rgb<u8>) -> RgbImage {
        let Aim { left, top, width, height, scale } = self.aim;
        // A page may be shorter than its neighbours.
        let mut part = RgbImage::from_pixel(width, height, background);
        imageops::replace(&mut part, page, -i64::from(left), -i64::from(top));
        let scaled = |length: u32| ((f64::from(length) * scale).round() as u32).max(1);
        let filter = if scale >= 2.0 { FilterType::Nearest } else { FilterType::Triangle };
        let mut shown = imageops::resize(&part, scaled(width), scaled(height), filter);
        for &(area, colour) in marks {
            mark(&mut shown, area, (left.into(), top.into()), scale, self.graphics, colour);
        }
        shown
    }
}
