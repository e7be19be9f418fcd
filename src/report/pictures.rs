//! The report's pictures: each scene in every column, with its findings and its changed regions.

use std::iter::once;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::RgbImage;
use serde_json::{Value, json};

use super::Material;
use crate::model::{Run, Shot, Viewport, changed_regions};

/// One page at one viewport.
pub struct Scene<'a> {
    page: &'a str,
    viewport: Viewport,
    /// The base's, then each column's. Stale shots are left out.
    pub shots: Vec<Option<&'a Shot>>,
}

/// Those that show a defect come first.
pub fn scenes(run: &Run) -> Vec<Scene<'_>> {
    let evidence = run.columns().into_iter().map(|column| column.route.current_evidence());
    let of_routes = evidence.map(|evidence| evidence.map_or(&[][..], |e| &e.measures.shots));
    let columns = Vec::from_iter(once(&run.baseline.shots[..]).chain(of_routes));
    let mut scenes: Vec<Scene> = Vec::new();
    for Shot { page, viewport, .. } in columns.iter().copied().flatten() {
        if !scenes.iter().any(|scene| scene.page == page && scene.viewport == *viewport) {
            let is_it = |shot: &&Shot| shot.page == *page && shot.viewport == *viewport;
            let shots = columns.iter().map(|shots| shots.iter().find(is_it)).collect();
            scenes.push(Scene { page, viewport: *viewport, shots });
        }
    }
    scenes.sort_by_key(|scene| scene.shots.iter().flatten().all(|shot| shot.findings.is_empty()));
    scenes
}

/// The scenes, and the PNGs that they refer to by number. Equal pictures are embedded once.
pub fn describe(run: &Run, material: &Material) -> (Vec<Value>, Vec<Value>) {
    let mut album = Album::default();
    let mut describe = |scene: &Scene| {
        let mut decode = |shot: &Shot| album.add(material, shot);
        let base = scene.shots[0].map(&mut decode);
        let base_picture = base.as_ref().and_then(|base| base.as_ref().ok());
        let figures = scene.shots.iter().enumerate().map(|(place, shot)| {
            let Some(shot) = shot else { return json!({"missing": "no shot of these files"}) };
            let (number, pixels) = match decode(shot) {
                Ok(picture) => picture,
                Err(why) => return json!({"missing": why}),
            };
            let base = base_picture.filter(|_| place > 0);
            let findings = shot.findings.iter().map(|finding| {
                let old = run.baseline.has_finding(shot, finding);
                json!({
                    "age": if place == 0 { "" } else if old { "old" } else { "new" },
                    "tone": if old || !finding.kind.fails() { "warning" } else { "bad" },
                    "kind": finding.kind.word(),
                    "detail": finding.detail,
                    "area": finding.area,
                })
            });
            json!({
                "picture": number,
                "width": pixels.width(),
                "height": pixels.height(),
                "base": base.map(|(number, _)| number),
                "regions": base.map(|(_, base)| changed_regions(base, &pixels)),
                "findings": Vec::from_iter(findings),
            })
        });
        let figures = Vec::from_iter(figures);
        let unchanged =
            figures[1..].iter().all(|it| it["regions"] == json!([]) && it["findings"] == json!([]));
        json!({"page": scene.page, "viewport": scene.viewport, "figures": figures, "unchanged": unchanged})
    };
    let scenes = scenes(run).iter().map(&mut describe).collect();
    let embed = |(png, (width, height)): (&[u8], _)| json!({"base64": BASE64_STANDARD.encode(png), "width": width, "height": height});
    (scenes, album.0.into_iter().map(embed).collect())
}

#[derive(Default)]
struct Album<'a>(Vec<(&'a [u8], (u32, u32))>);

impl<'a> Album<'a> {
    /// The picture's number and its pixels, or why there are none.
    fn add(&mut self, material: &'a Material, shot: &Shot) -> Result<(usize, RgbImage), String> {
        let png = material.pngs[&shot.file].as_deref().map_err(ToString::to_string)?;
        let pixels = image::load_from_memory(png).map_err(|error| error.to_string())?.into_rgb8();
        let number = self.0.iter().position(|(known, _)| *known == png).unwrap_or_else(|| {
            self.0.push((png, pixels.dimensions()));
            self.0.len() - 1
        });
        Ok((number, pixels))
    }
}
