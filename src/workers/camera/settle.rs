//! Waits until a page has come to rest, then takes its picture and measures it.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, timeout_at};

use super::BrokenPage;
use super::exposure::Exposure;
use super::measure::{self, Still};
use super::tab::Tab;
use crate::model::{Take, Viewport};

const SETTLE: &str = include_str!("page/settle.js");
const TOUR: &str = include_str!("page/tour.js");
/// What moves after this moves because of the camera or the steps.
const MARK_REST: &str = "globalThis.settled.restedAt ??= performance.now()";

/// A page that is not at rest within `limit` of being parsed is taken as it is. The caller limits
/// the whole.
pub async fn still(tab: &mut Tab, limit: Duration, take: &Take) -> Result<Still> {
    loop {
        while !tab.traffic().is_parsed() {
            tab.step().await?;
        }
        let document = tab.traffic().documents();
        match still_of_document(tab, limit, take).await {
            Err(error) if error.is::<BrokenPage>() => return Err(error),
            outcome => {
                // Pages redirect, and dev servers reload them. That fails the command under way,
                // at times before the event that tells why.
                if outcome.is_err() {
                    wait_for_quiet(tab, Instant::now() + limit).await?;
                }
                if tab.traffic().documents() == document {
                    return outcome;
                }
            }
        }
    }
}

async fn still_of_document(tab: &mut Tab, limit: Duration, take: &Take) -> Result<Still> {
    let mut png = rest(tab, take.viewport, Instant::now() + limit).await?;
    tab.run::<()>(MARK_REST, ()).await?;
    let tallest = measure::tallest(take);
    if tab.run(TOUR, tallest).await? {
        png = rest(tab, take.viewport, Instant::now() + limit).await?;
    }
    measure::still(tab, take.viewport, tallest, png).await
}

/// At rest means a quiet network, and the same picture twice with no change to the DOM between.
async fn rest(tab: &mut Tab, viewport: Viewport, deadline: Instant) -> Result<Exposure> {
    let mut previous = None;
    loop {
        wait_for_quiet(tab, deadline).await?;
        let unchanged: bool = tab.run(SETTLE, ()).await?;
        let png = Exposure::of_screen(tab, viewport).await?;
        let now = Instant::now();
        let quiet = tab.traffic().quiet_at().is_some_and(|at| at <= now);
        let late = now >= deadline;
        if late || (unchanged && quiet && previous == Some(png.digest)) {
            let blank = png.is_blank().await?;
            // Until the deadline, a blank page may be an app that has yet to draw.
            tab.release_timers(blank).await?;
            if !blank {
                return Ok(png);
            }
            if late {
                return Err(BrokenPage::Blank.into());
            }
        }
        previous = Some(png.digest);
    }
}

async fn wait_for_quiet(tab: &mut Tab, deadline: Instant) -> Result<()> {
    loop {
        let until = tab.traffic().quiet_at().map_or(deadline, |at| at.min(deadline));
        if Instant::now() >= until {
            return Ok(());
        }
        if let Ok(step) = timeout_at(until, tab.step()).await {
            step?;
        }
    }
}
