//! How many colours the person's terminal has, and how a frame is brought down to them.

use std::collections::HashMap;

use anstyle::{Ansi256Color, RgbColor};
use anstyle_lossy::palette::VGA;
use ratatui::buffer::Buffer;
use ratatui::style::Color;

use super::{brightness, rgb};
use crate::workers::process::Env;

/// Their names reach over SSH, where `COLORTERM` does not. tmux converts colours by itself.
const TRUE_COLOUR_TERMS: [&str; 7] =
    ["direct", "kitty", "ghostty", "alacritty", "wezterm", "foot", "tmux"];
/// From dark to light, as ink on paper, since most pages are white.
const SHADES: [&str; 5] = ["█", "▓", "▒", "░", " "];
/// A cell of a kitty picture, whose colour is no colour but the picture's id.
const KITTY_PLACEHOLDER: char = '\u{10EEEE}';

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    None,
    Sixteen,
    Indexed,
    True,
}

impl Depth {
    pub fn of(env: &Env) -> Self {
        let value = |name| env.get(name).map_or_default(|it| it.to_string_lossy());
        let term = value("TERM");
        if !value("NO_COLOR").is_empty() {
            Self::None
        } else if matches!(&*value("COLORTERM"), "truecolor" | "24bit")
            || value("LC_TERMINAL") == "iTerm2"
            || TRUE_COLOUR_TERMS.iter().any(|name| term.contains(name))
        {
            Self::True
        } else if term.contains("256color") {
            Self::Indexed
        } else {
            Self::Sixteen
        }
    }

    pub fn nearest(self, colour: Color) -> Color {
        let [red, green, blue] = rgb(colour);
        let wanted = RgbColor(red, green, blue);
        match (self, colour) {
            (Self::None, _) => Color::Reset,
            (Self::Sixteen, Color::Rgb(..) | Color::Indexed(16..)) => {
                Color::Indexed(Ansi256Color::from_ansi(anstyle_lossy::rgb_to_ansi(wanted, VGA)).0)
            }
            (Self::Indexed, Color::Rgb(..)) => {
                Color::Indexed(anstyle_lossy::rgb_to_xterm(wanted).0)
            }
            _ => colour,
        }
    }

    /// The last step of a frame, so that it covers agents' colours and pictures too.
    pub fn reduce(self, buffer: &mut Buffer) {
        if self == Self::True {
            return;
        }
        let (mut known, mut last) = (HashMap::new(), None);
        for cell in
            buffer.content.iter_mut().filter(|cell| !cell.symbol().contains(KITTY_PLACEHOLDER))
        {
            let own = (cell.fg, cell.bg);
            // Two pixels of a picture, which is nothing without its colours.
            if self == Self::None
                && let (Color::Rgb(..), Color::Rgb(..), "▀" | "▄" | " ") =
                    (cell.fg, cell.bg, cell.symbol())
            {
                let sum = (brightness(rgb(cell.fg)) + brightness(rgb(cell.bg))) as usize;
                cell.set_symbol(SHADES[sum * SHADES.len() / 512]);
            }
            let mut nearest = |colour| *known.entry(colour).or_insert_with(|| self.nearest(colour));
            let reduced = match last {
                Some((before, reduced)) if before == own => reduced,
                _ => (nearest(cell.fg), nearest(cell.bg)),
            };
            ((cell.fg, cell.bg), last) = (reduced, Some((own, reduced)));
        }
    }
}
