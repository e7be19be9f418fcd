//! Where a replay stands, in the corner where a live dashboard says what needs a person.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::text::{Text, span};
use crate::app::Theme;
use crate::model::{Playhead, clock};

pub fn line(playhead: &Playhead, room: u16, theme: &Theme) -> Text {
    let Playhead { place, length, paused, .. } = *playhead;
    let word = match paused {
        _ if place == length => "ended",
        true => "paused",
        false => "replay",
    };
    let cells = usize::from(room / 10);
    let done = if length.is_zero() {
        cells
    } else {
        (place.div_duration_f64(length) * cells as f64) as usize
    };
    Line::from(vec![
        span(format!("{word} {}× ", playhead.factor()), theme.leader).bold(),
        span("━".repeat(done), theme.leader),
        span("─".repeat(cells.saturating_sub(done)), theme.border),
        span(format!(" {}/{}", clock(place), clock(length)), theme.muted),
    ])
}
