//! Keeps a panic in one pane from taking the dashboard with it.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ratatui::layout::Rect;
use ratatui::widgets::{Clear, Widget};

use super::canvas::Canvas;
use super::text::{line, wrap};

thread_local!(static DEPTH: Cell<u32> = const { Cell::new(0) });

/// Whether a panic on this thread would now be caught here.
pub fn is_fused() -> bool {
    DEPTH.get() > 0
}

/// The panic's message, if `work` panics.
pub fn fused<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    DEPTH.set(DEPTH.get() + 1);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    DEPTH.set(DEPTH.get() - 1);
    outcome.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default().to_owned()
    })
}

impl Canvas<'_> {
    /// Draws, or says in `area` why it could not.
    pub fn fused(&mut self, area: Rect, draw: impl FnOnce(&mut Self)) {
        let Err(why) = fused(|| draw(self)) else { return };
        Clear.render(area.intersection(self.buffer.area), self.buffer);
        self.fill(area, self.theme.background);
        let text = format!("A bug keeps this from being drawn; no work is affected: {why}");
        self.lines(area, &wrap(&line(text, self.theme.warning), area.width.into(), 0));
    }
}
