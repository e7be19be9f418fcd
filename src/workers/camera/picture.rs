//! Reads PNGs. Decoding is slow, so these functions belong on a blocking thread.

use anyhow::Result;
use image::{DynamicImage, ImageFormat};

/// The decoder's default limit of 512 MiB bounds the memory that one picture can claim.
pub fn decode(png: &[u8]) -> Result<DynamicImage> {
    Ok(image::load_from_memory_with_format(png, ImageFormat::Png)?)
}

pub fn is_blank(png: &[u8]) -> Result<bool> {
    let picture = decode(png)?;
    let (bytes, pixel) = (picture.as_bytes(), usize::from(picture.color().bytes_per_pixel()));
    // Every pixel equals the one before it.
    Ok(bytes[pixel..] == bytes[..bytes.len() - pixel])
}
