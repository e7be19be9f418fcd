//! Where two screenshots differ. The camera is calibrated, so every differing pixel counts.

use std::collections::BTreeMap;

use image::RgbImage;

use super::Area;

/// Changes in neighbouring squares of this many pixels are one region, as the words of a line are.
const TILE: u32 = 16;
/// More boxes than this hide the picture, so one box goes around them all.
const MAX_REGIONS: usize = 24;

/// Left, top, right and bottom, the last two exclusive.
type Edges = [u32; 4];

/// The largest first. What only one of the two pictures reaches counts as changed.
pub fn changed_regions(base: &RgbImage, other: &RgbImage) -> Vec<Area> {
    let mut tiles = changed_tiles(base, other);
    let mut regions = Vec::new();
    while let Some((first, mut edges)) = tiles.pop_first() {
        let mut pending = vec![first];
        while let Some((row, column)) = pending.pop() {
            for row in row.saturating_sub(1)..=row + 1 {
                for column in column.saturating_sub(1)..=column + 1 {
                    if let Some(neighbour) = tiles.remove(&(row, column)) {
                        edges = around(edges, neighbour);
                        pending.push((row, column));
                    }
                }
            }
        }
        regions.push(edges);
    }
    if regions.len() > MAX_REGIONS {
        regions = Vec::from_iter(regions.into_iter().reduce(around));
    }
    let mut areas = Vec::from_iter(regions.into_iter().map(|[left, top, right, bottom]| Area {
        x: left as i32,
        y: top as i32,
        width: right - left,
        height: bottom - top,
    }));
    areas.sort_by_key(|area| std::cmp::Reverse(u64::from(area.width) * u64::from(area.height)));
    areas
}

fn around(a: Edges, b: Edges) -> Edges {
    [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
}

fn changed_tiles(base: &RgbImage, other: &RgbImage) -> BTreeMap<(u32, u32), Edges> {
    let mut tiles = BTreeMap::new();
    for y in 0..base.height().max(other.height()) {
        let (old, new) = (row(base, y), row(other, y));
        if old.as_flattened() == new.as_flattened() {
            continue;
        }
        let width = old.len().max(new.len());
        for start in (0..width).step_by(TILE as usize) {
            let span = start..width.min(start + TILE as usize);
            let differs = |x: &usize| old.get(*x) != new.get(*x);
            if let Some((left, right)) = span.clone().find(differs).zip(span.rev().find(differs)) {
                let edges = [left as u32, y, right as u32 + 1, y + 1];
                let known = tiles.entry((y / TILE, start as u32 / TILE)).or_insert(edges);
                *known = around(*known, edges);
            }
        }
    }
    tiles
}

fn row(image: &RgbImage, y: u32) -> &[[u8; 3]] {
    let (width, y) = (image.width() as usize, y as usize);
    image.as_chunks().0.get(y * width..(y + 1) * width).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn near_changes_are_one_tight_box_and_a_longer_page_is_a_change() {
        let base = RgbImage::new(200, 100);
        assert_eq!(changed_regions(&base, &base), []);
        let mut other = RgbImage::new(200, 103);
        for (x, y) in [(10, 10), (20, 12), (150, 40)] {
            other.put_pixel(x, y, Rgb([0, 0, 1]));
        }
        let area = |x, y, width, height| Area { x, y, width, height };
        let expected = [area(0, 100, 200, 3), area(10, 10, 11, 3), area(150, 40, 1, 1)];
        assert_eq!(changed_regions(&base, &other), expected);
    }
}
