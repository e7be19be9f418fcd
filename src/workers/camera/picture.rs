//! Reads PNGs a row at a time, so that no picture is ever in memory whole. Decoding is slow, so
//! these functions belong on a blocking thread.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::Result;
use png::{Compression, Decoder, Encoder, Transformations};

use crate::model::Viewport;

/// More than a full-page screenshot of photographs.
pub const MAX_MIB: u64 = 32;

/// The size of a picture that is sound to its last row, and within the limit on a viewport's sides.
pub fn size(png: impl BufRead + Seek) -> Result<Viewport> {
    let mut reader = Decoder::new(png).read_info()?;
    let (width, height) = reader.info().size();
    let size = format!("{width}x{height}").parse().map_err(anyhow::Error::msg)?;
    while reader.next_row()?.is_some() {}
    Ok(size)
}

pub fn is_blank(png: impl BufRead + Seek) -> Result<bool> {
    let mut decoder = Decoder::new(png);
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

/// One picture of `size` from strips of the same kind, the top one first.
pub fn stack(strips: Vec<File>, size: Viewport) -> Result<File> {
    let strips = strips.into_iter().map(|strip| Decoder::new(BufReader::new(strip)).read_info());
    let strips = strips.collect::<Result<Vec<_>, _>>()?;
    let mut file = BufWriter::new(tempfile::tempfile()?);
    let mut encoder = Encoder::new(&mut file, size.width, size.height);
    encoder.set_color(strips[0].output_color_type().0);
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer()?;
    for mut strip in strips {
        while let Some(row) = strip.next_row()? {
            rows.write_all(row.data())?;
        }
    }
    rows.finish()?;
    writer.finish()?;
    Ok(file.into_inner()?)
}
