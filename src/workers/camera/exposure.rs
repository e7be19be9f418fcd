//! Takes a picture a strip at a time, into a nameless file. The browser sends each as one message
//! of text, and a whole page of photographs would take 200 MB of memory that way.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufReader, Seek, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use chromiumoxide::cdp::browser_protocol::page::{self, CaptureScreenshotParams};
use tokio::task::spawn_blocking;

use super::picture::{self, MAX_MIB};
use super::tab::Tab;
use crate::model::Viewport;

/// Two and a half desktop screens. As noise, that is a message of 16 MB.
const STRIP_PIXELS: u32 = 4_000_000;

pub struct Exposure {
    png: File,
    /// The same for the same pixels.
    pub digest: u64,
}

impl Exposure {
    pub async fn of_screen(tab: &mut Tab, viewport: Viewport) -> Result<Self> {
        if viewport.width * viewport.height <= STRIP_PIXELS {
            return Self::take(tab, viewport, [CaptureScreenshotParams::default()]).await;
        }
        let corner = tab.run("return [scrollX, scrollY]", ()).await?;
        Self::take(tab, viewport, strips(corner, viewport, false)).await
    }

    /// From the page's top, whatever is in view.
    pub async fn of_page(tab: &mut Tab, left: f64, size: Viewport) -> Result<Self> {
        Self::take(tab, size, strips((left, 0.0), size, true)).await
    }

    async fn take(
        tab: &mut Tab,
        size: Viewport,
        strips: impl IntoIterator<Item = CaptureScreenshotParams>,
    ) -> Result<Self> {
        let (mut files, mut digest, mut bytes) = (Vec::new(), DefaultHasher::new(), 0);
        for strip in strips {
            let png = tab.capture(strip).await?;
            bytes += png.len() as u64;
            ensure_light(bytes)?;
            digest.write(&png);
            files.push(spawn_blocking(move || park(&png)).await??);
        }
        let png = match <[File; 1]>::try_from(files) {
            Ok([only]) => only,
            Err(files) => spawn_blocking(move || picture::stack(files, size)).await??,
        };
        ensure_light(png.metadata()?.len())?;
        Ok(Self { png, digest: digest.finish() })
    }

    pub async fn is_blank(&self) -> Result<bool> {
        let png = self.rewound()?;
        spawn_blocking(move || picture::is_blank(BufReader::new(png))).await?
    }

    pub async fn save(&self, path: &Path) -> io::Result<()> {
        let (mut png, path) = (self.rewound()?, path.to_owned());
        spawn_blocking(move || io::copy(&mut png, &mut File::create(path)?).map(drop)).await?
    }

    fn rewound(&self) -> io::Result<File> {
        let mut png = self.png.try_clone()?;
        png.rewind().map(|()| png)
    }
}

fn strips(
    (x, y): (f64, f64),
    Viewport { width, height }: Viewport,
    beyond_viewport: bool,
) -> impl Iterator<Item = CaptureScreenshotParams> {
    let rows = STRIP_PIXELS / width;
    (0..height).step_by(rows as usize).map(move |top| CaptureScreenshotParams {
        capture_beyond_viewport: Some(beyond_viewport),
        clip: Some(page::Viewport {
            x,
            y: y + f64::from(top),
            width: width.into(),
            height: rows.min(height - top).into(),
            scale: 1.0,
        }),
        ..Default::default()
    })
}

fn ensure_light(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MAX_MIB << 20,
        "its picture is larger than {MAX_MIB} MiB; choose a smaller viewport or `full_page = false`"
    );
    Ok(())
}

fn park(png: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(png)?;
    file.rewind().map(|()| file)
}
