//! Gathers the pictures that the user's own tool wrote, for `[shots] run`.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ignore::WalkBuilder;

use super::picture::{self, MAX_MIB};
use crate::model::{Problem, Shot, Viewport};

/// More than a person or a critic will look at.
const MAX_PICTURES: usize = 200;

/// Every PNG under `folder`, by name; links are not followed. Blocks while it decodes them.
pub fn collect(folder: &Path) -> Result<Vec<Shot>> {
    let mut shots = Vec::new();
    let walk = WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    for entry in walk {
        let entry = entry.context("cannot list the screenshots")?;
        let is_png = entry.path().extension().is_some_and(|ext| ext.eq_ignore_ascii_case("png"));
        if !is_png || !entry.file_type().is_some_and(|kind| kind.is_file()) {
            continue;
        }
        if shots.len() == MAX_PICTURES {
            let what = format!("`[shots] run` wrote more than {MAX_PICTURES} pictures");
            bail!(Problem::new(what).hint("Have it write only the ones worth comparing."));
        }
        let file = entry.into_path();
        let page = file.strip_prefix(folder)?.to_string_lossy().into_owned();
        let viewport = size(&file).with_context(|| format!("cannot use the picture {page}"))?;
        shots.push(Shot { page, viewport, file, findings: Vec::new() });
    }
    if shots.is_empty() {
        let hint = "Have it write its pictures into $PHOTOFINISH_SHOTS_DIR.";
        bail!(Problem::new("`[shots] run` wrote no PNG").hint(hint));
    }
    Ok(shots)
}

fn size(file: &Path) -> Result<Viewport> {
    ensure!(fs::metadata(file)?.len() <= MAX_MIB << 20, "it is larger than {MAX_MIB} MiB");
    picture::size(BufReader::new(File::open(file)?))
}
