//! Reads PNGs a row at a time, so that no picture is ever in memory whole. Decoding is slow, so
//! these functions belong on a blocking thread.

use std::io::{BufRead, Cursor, Seek};

use anyhow::Result;
use png::{Decoder, Transformations};

use crate::model::Viewport;

/// The size of a picture that is sound to its last row, and within the limit on a viewport's sides.
pub fn size(png: impl BufRead + Seek) -> Result<Viewport> {
    let mut reader = Decoder::new(png).read_info()?;
    let (width, height) = reader.info().size();
    let size = format!("{width}x{height}").parse().map_err(anyhow::Error::msg)?;
    while reader.next_row()?.is_some() {}
    Ok(size)
}

pub fn is_blank(png: &[u8]) -> Result<bool> {
    let mut decoder = Decoder::new(Cursor::new(png));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (pixel, mut first) = (reader.output_color_type().0.samples(), None);
    while let Some(row) = reader.next_row()? {
        let row = row.data();
        // Every pixel equals the one before it.
        if row[pixel..] != row[..row.len() - pixel]
            || *first.get_or_insert_with(|| row[..pixel].to_vec()) != row[..pixel]
        {
            return Ok(false);
        }
    }
    Ok(true)
}
