//! One terminal's moments as asciicast, version 2.

use serde_json::json;

use crate::model::{Happening, Moment, plain};
use crate::protocol::screen::Size;

/// Players skip the rest of a longer pause.
const IDLE_SECONDS: u32 = 2;

pub fn write(title: &str, moments: &[Moment]) -> String {
    let is_output = |moment: &Moment| matches!(moment.what, Happening::Output(..));
    let before_output = &moments[..moments.iter().position(is_output).unwrap_or(moments.len())];
    let mut sizes = before_output.iter().rev().filter_map(|moment| match moment.what {
        Happening::Resize(_, cols, rows) => Some(Size { cols, rows }),
        _ => None,
    });
    let (size, start) =
        (sizes.next().unwrap_or_default(), moments.first().map_or_default(|it| it.at));
    let header = json!({
        "version": 2, "width": size.cols, "height": size.rows, "timestamp": start.0 / 1000,
        "idle_time_limit": IDLE_SECONDS, "title": title, "env": {"TERM": "xterm-256color"},
    });
    let events = moments.iter().filter_map(|moment| {
        let seconds = moment.at.since(start).as_secs_f64();
        Some(match &moment.what {
            Happening::Output(_, text) => json!([seconds, "o", text]),
            Happening::Resize(_, cols, rows) => json!([seconds, "r", format!("{cols}x{rows}")]),
            Happening::Banner(_, text) => {
                json!([seconds, "o", format!("\r\n\x1b[0;2m── {}\x1b[m\r\n", plain(text))])
            }
            _ => return None,
        })
    });
    [header].into_iter().chain(events).map(|line| line.to_string() + "\n").collect()
}
