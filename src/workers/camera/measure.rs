//! Measures a page that is at rest, and takes the picture that the findings' boxes refer to.

use anyhow::Result;
use serde_json::json;

use super::exposure::Exposure;
use super::tab::Tab;
use crate::model::{Finding, MAX_FINDINGS, Take, Viewport};

/// About ten screens. At 1600 pixels across, such a picture takes 50 MiB to decode.
const MAX_PAGE_HEIGHT: u32 = 8192;

const LISTENERS: &str = include_str!("page/listeners.js");
/// The page's height, and how far it reaches to the left of the screen, as one written from right
/// to left can.
const EXTENT: &str = "const { scrollHeight = 0, scrollWidth = 0 } = document.scrollingElement ?? {};
    const leftwards = getComputedStyle(document.body ?? document.documentElement).direction === 'rtl';
    return [scrollHeight, leftwards ? Math.max(0, scrollWidth - innerWidth + scrollX) : scrollX]";
/// Each kind of finding has a script, and they all read the same layout.
const MEASURE: &str = concat!(
    include_str!("page/layout.js"),
    include_str!("page/placement.js"),
    include_str!("page/finding.js"),
    include_str!("page/overflow.js"),
    include_str!("page/clipped.js"),
    include_str!("page/orphan.js"),
    include_str!("page/incident.js"),
    include_str!("page/shift.js"),
    include_str!("page/focus.js"),
    "const layout = readLayout();
    return [
        overflowFindings(layout), clippedFindings(layout), incidentFindings(input.incidents, layout),
        orphanFindings(layout), shiftFindings(), focusFindings(layout),
    ].flat();"
);

pub struct Still {
    pub png: Exposure,
    pub findings: Vec<Finding>,
}

/// The most that the picture shows of the page.
pub fn tallest(take: &Take) -> u32 {
    if take.full_page { MAX_PAGE_HEIGHT } else { take.viewport.height }
}

/// `screen` is a picture of the viewport. A page that is shot beyond it is scrolled to its top.
pub async fn still(
    tab: &mut Tab,
    viewport: Viewport,
    tallest: u32,
    screen: Exposure,
) -> Result<Still> {
    let (page_height, x): (u32, f64) = tab.run(EXTENT, ()).await?;
    let height = page_height.min(tallest).max(viewport.height);
    tab.run_in_page(LISTENERS).await?;
    let findings = tab
        .run(MEASURE, json!({"height": height, "most": MAX_FINDINGS, "incidents": tab.incidents()}))
        .await?;
    if height == viewport.height {
        return Ok(Still { png: screen, findings });
    }
    let png = Exposure::of_page(tab, x, Viewport { height, ..viewport }).await?;
    Ok(Still { png, findings })
}
