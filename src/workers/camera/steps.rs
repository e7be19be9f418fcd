//! Clicks, types and waits in a page, with the events that a visitor's mouse and keys would send.

use std::time::Duration;

use anyhow::Result;
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType,
    MouseButton,
};
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::BrokenPage;
use super::tab::Tab;
use crate::model::PageStep;

const TARGET: &str = include_str!("page/target.js");
const POLL: Duration = Duration::from_millis(50);
const ENTER_KEY: i64 = 13;

type Point = (f64, f64);

/// `limit` is for the step's element to appear.
pub async fn perform(tab: &mut Tab, step: &PageStep, limit: Duration) -> Result<()> {
    match step {
        PageStep::Click(element) => {
            let point = find(tab, step, element, limit).await?;
            click(tab, point).await
        }
        PageStep::Type { text, into } => {
            let point = find(tab, step, into, limit).await?;
            click(tab, point).await?;
            // What is typed replaces what the field held.
            tab.run::<()>("document.activeElement.select?.()", ()).await?;
            for letter in text.chars() {
                press(tab, letter).await?;
            }
            Ok(())
        }
        PageStep::WaitFor(element) => find(tab, step, element, limit).await.map(drop),
        PageStep::Pause(time) => {
            pause(tab, *time).await?;
            unless_navigating(tab.release_timers(false).await).map(drop)
        }
    }
}

/// The middle of the element, once it is visible and, to be pressed, enabled and uncovered.
async fn find(tab: &mut Tab, step: &PageStep, selector: &str, limit: Duration) -> Result<Point> {
    let deadline = Instant::now() + limit;
    let input = json!({"selector": selector, "toPress": !matches!(step, PageStep::WaitFor(_))});
    loop {
        let found: Option<Result<Point, String>> =
            unless_navigating(tab.run(TARGET, &input).await)?;
        match found.unwrap_or_else(|| Err("the page kept reloading".into())) {
            Ok(point) => return unless_navigating(tab.release_timers(false).await).map(|_| point),
            Err(why) if Instant::now() >= deadline => {
                return Err(BrokenPage::Step { step: step.clone(), why }.into());
            }
            Err(_) => pause(tab, POLL).await?,
        }
    }
}

/// Lets time pass in the page, whose requests and dialogs are answered meanwhile.
async fn pause(tab: &mut Tab, time: Duration) -> Result<()> {
    unless_navigating(tab.release_timers(true).await)?;
    let until = Instant::now() + time;
    while Instant::now() < until {
        if let Ok(message) = timeout_at(until, tab.step()).await {
            message?;
        }
    }
    Ok(())
}

/// A click may lead to another page, which fails the script that is under way.
fn unless_navigating<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is::<BrokenPage>() => Err(error),
        outcome => Ok(outcome.ok()),
    }
}

async fn click(tab: &mut Tab, (x, y): Point) -> Result<()> {
    tab.note_action();
    tab.call(DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, x, y)).await?;
    for kind in [DispatchMouseEventType::MousePressed, DispatchMouseEventType::MouseReleased] {
        let mut event = DispatchMouseEventParams::new(kind, x, y);
        (event.button, event.click_count) = (Some(MouseButton::Left), Some(1));
        tab.call(event).await?;
    }
    Ok(())
}

async fn press(tab: &mut Tab, letter: char) -> Result<()> {
    tab.note_action();
    let (key, text, code) = match letter {
        '\n' => ("Enter".into(), "\r".into(), Some(ENTER_KEY)),
        _ => (letter.to_string(), letter.to_string(), None),
    };
    for (kind, text) in
        [(DispatchKeyEventType::KeyDown, Some(text)), (DispatchKeyEventType::KeyUp, None)]
    {
        let mut event = DispatchKeyEventParams::new(kind);
        (event.key, event.text, event.windows_virtual_key_code) = (Some(key.clone()), text, code);
        tab.call(event).await?;
    }
    Ok(())
}
