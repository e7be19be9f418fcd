//! The colours of the dashboard, each named for its role.

mod depth;
mod file;
mod wardrobe;

use anstyle::{Ansi256Color, RgbColor};
use ratatui::style::Color;
use serde::Deserialize;

pub use depth::Depth;
pub use wardrobe::{AUTO, Outfit, Wardrobe};

use crate::protocol::screen::DefaultColours;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theme {
    pub background: Color,
    pub dialog: Color,
    pub selection: Color,
    pub border: Color,
    pub muted: Color,
    pub text: Color,
    pub strong: Color,
    pub accent: Color,

    pub good: Color,
    pub bad: Color,
    pub warning: Color,
    pub asking: Color,
    pub busy: Color,
    pub leader: Color,

    pub added_line: Color,
    pub added_word: Color,
    pub removed_line: Color,
    pub removed_word: Color,

    pub comment: Color,
    pub string: Color,
    pub constant: Color,
    pub keyword: Color,
    pub function: Color,
    pub name: Color,

    /// Stands in for an agent's first indexed colours, which must suit `background`.
    pub ansi: Vec<Color>,
    /// What `background` looks like, even where it is the terminal's own.
    #[serde(skip)]
    pub backdrop: [u8; 3],
}

impl Theme {
    /// What agents are told when they ask, so that they choose colours that suit.
    pub fn default_colours(&self) -> DefaultColours {
        let foreground = match self.text {
            Color::Reset if is_light(self.backdrop) => [0; 3],
            Color::Reset => [229; 3],
            text => rgb(text),
        };
        DefaultColours { foreground, background: self.backdrop }
    }
}

/// Only the terminal knows its first 16 colours, so those count as a VGA card's.
pub fn rgb(colour: Color) -> [u8; 3] {
    match colour {
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Indexed(index) => {
            let RgbColor(red, green, blue) =
                anstyle_lossy::xterm_to_rgb(Ansi256Color(index), anstyle_lossy::palette::VGA);
            [red, green, blue]
        }
        _ => [128; 3],
    }
}

/// From 0 to 255, as the eye weighs it.
pub(super) fn brightness([red, green, blue]: [u8; 3]) -> u32 {
    (299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue)) / 1000
}

fn is_light(colour: [u8; 3]) -> bool {
    brightness(colour) >= 128
}
