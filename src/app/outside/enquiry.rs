//! Asks the person's terminal about its graphics, without opening the dashboard.

use std::io::{self, stdout};
use std::time::Duration;

use crossterm::execute;
use crossterm::style::Print;
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use ratatui_image::picker::cap_parser::Response;

use super::graphics::Probe;
use super::keyboard::{Heard, Keyboard};
use crate::app::picture::Graphics;
use crate::workers::process::Env;

/// Enough for a slow connection. Not every terminal answers the last question, on its cells.
const PATIENCE: Duration = Duration::from_secs(1);

pub async fn ask_graphics(env: &Env) -> io::Result<Graphics> {
    let (mut probe, mut keys) = (Probe::new(env), Keyboard::listen()?);
    enable_raw_mode()?;
    let asked = execute!(stdout(), Print(probe.questions()));
    let listen = async {
        while let Some(heard) = keys.heard.recv().await {
            let Heard::Answer(answer) = heard else { continue };
            probe.hear(&answer);
            if matches!(answer, Response::CellSize(_)) {
                break;
            }
        }
    };
    let _ = tokio::time::timeout(PATIENCE, listen).await;
    keys.release();
    disable_raw_mode()?;
    asked.map(|()| probe.graphics())
}
