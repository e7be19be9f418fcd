//! Waits until a page has come to rest, then takes its picture and measures it.

use std::time::Duration;

use anyhow::Result;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};

use super::tab::Tab;
use super::{BrokenPage, picture};
use crate::model::Finding;

const SETTLE: &str = include_str!("settle.js");
/// Each kind of finding has a script that reads the same layout.
const MEASURE: &str = concat!(
    include_str!("layout.js"),
    include_str!("finding.js"),
    include_str!("overflow.js"),
    "return overflowFindings(readLayout());"
);

pub struct Still {
    pub png: Vec<u8>,
    pub findings: Vec<Finding>,
}

/// A page that is not at rest within `limit` of being parsed is taken as it is. The caller limits
/// the whole.
pub async fn still(tab: &mut Tab, limit: Duration) -> Result<Still> {
    loop {
        while !tab.traffic().is_parsed() {
            tab.step().await?;
        }
        let document = tab.traffic().documents();
        match still_of_document(tab, Instant::now() + limit).await {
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

/// At rest means a quiet network, and the same picture twice with no change to the DOM between.
async fn still_of_document(tab: &mut Tab, deadline: Instant) -> Result<Still> {
    let mut previous = None;
    loop {
        wait_for_quiet(tab, deadline).await?;
        let unchanged: bool = tab.run(SETTLE).await?;
        let png = tab.capture().await?;
        let now = Instant::now();
        let quiet = tab.traffic().quiet_at().is_some_and(|at| at <= now);
        let late = now >= deadline;
        if late || (unchanged && quiet && previous.as_ref() == Some(&png)) {
            let copy = png.clone();
            if !spawn_blocking(move || picture::is_blank(&copy)).await?? {
                return Ok(Still { png, findings: tab.run(MEASURE).await? });
            }
            // Until the deadline, a blank page may be an app that has yet to draw.
            if late {
                return Err(BrokenPage::Blank.into());
            }
        }
        previous = Some(png);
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
