//! Every theme there is, and which one is worn: the one chosen, or one that is being tried on.

use ratatui::style::Color;

use super::file::{BUILT_IN, File};
use super::{Depth, Theme, is_light, rgb};
use crate::config::{Preferences, ThemeChoice, did_you_mean};
use crate::model::Problem;

/// Stands for `dark` or `light`, whichever the terminal is.
pub const AUTO: &str = "auto";
/// The one theme that needs no more than 16 colours.
const TERMINAL: &str = "terminal";

pub struct Outfit {
    pub name: String,
    pub about: String,
    /// A broken file matters only once it is asked for.
    pub theme: Result<Theme, Problem>,
}

pub struct Wardrobe {
    pub depth: Depth,
    pub outfits: Vec<Outfit>,
    choice: ThemeChoice,
    tried: Option<String>,
    /// The terminal's own background. Black until it has said.
    terminal: [u8; 3],
    worn: Theme,
}

impl Default for Wardrobe {
    fn default() -> Self {
        Self::new(&Preferences::default(), Depth::True).expect("the tests read the built-in themes")
    }
}

impl Wardrobe {
    pub fn new(preferences: &Preferences, depth: Depth) -> Result<Self, Problem> {
        let own = &preferences.themes;
        let built_in = BUILT_IN.map(|(name, _)| name);
        let added =
            own.keys().map(String::as_str).filter(|it| !built_in.contains(it) && *it != AUTO);
        let outfit = |name: &str| {
            let loaded = File::named(name, own).and_then(|file| Ok((file.theme()?, file.about)));
            let source = own.get(name).map_or(name.into(), |own| own.path.display().to_string());
            let about = loaded.as_ref().map_or_default(|(_, about)| about.clone());
            let theme = loaded.map(|(theme, _)| theme);
            let theme = theme.map_err(|error| Problem::usage(format!("{source}: {error:#}")));
            Outfit { name: name.into(), about, theme }
        };
        let outfits = Vec::from_iter(built_in.into_iter().chain(added).map(outfit));
        let unset = (String::new(), ThemeChoice::Always(AUTO.into()));
        let (place, choice) = preferences.theme.clone().unwrap_or(unset);
        let named = |light| {
            let name = meant(&choice, light);
            let found = outfits.iter().find(|outfit| outfit.name == name);
            found.ok_or_else(|| unknown(&place, name, &outfits))?.theme.clone()
        };
        let (worn, _) = (named(false)?, named(true)?);
        let mut wardrobe = Self { depth, outfits, choice, tried: None, terminal: [0; 3], worn };
        wardrobe.change();
        Ok(wardrobe)
    }

    pub fn worn(&self) -> &Theme {
        &self.worn
    }

    /// As the palette lists it.
    pub fn chosen(&self) -> &str {
        match &self.choice {
            ThemeChoice::Always(name) => name,
            pair => meant(pair, is_light(self.terminal)),
        }
    }

    pub fn follow(&mut self, terminal: [u8; 3]) {
        self.terminal = terminal;
        self.change();
    }

    pub fn try_on(&mut self, name: Option<String>) {
        self.tried = name;
        self.change();
    }

    pub fn is_trying_on(&self) -> bool {
        self.tried.is_some()
    }

    /// Returns the new setting. Of a pair, only the theme for this kind of terminal is replaced.
    pub fn choose(&mut self, name: &str) -> Result<ThemeChoice, Problem> {
        let outfit = self.outfits.iter().find(|outfit| outfit.name == name);
        outfit.map(|outfit| outfit.theme.clone()).transpose()?;
        match &mut self.choice {
            ThemeChoice::Following { dark, light } if name != AUTO => {
                *(if is_light(self.terminal) { light } else { dark }) = name.into();
            }
            choice => *choice = ThemeChoice::Always(name.into()),
        }
        self.try_on(None);
        Ok(self.choice.clone())
    }

    fn change(&mut self) {
        let tried = self.tried.clone().map(ThemeChoice::Always);
        let name = match self.depth {
            Depth::None | Depth::Sixteen => TERMINAL,
            _ => meant(tried.as_ref().unwrap_or(&self.choice), is_light(self.terminal)),
        };
        let outfit = self.outfits.iter().find(|outfit| outfit.name == name);
        let Some(Ok(theme)) = outfit.map(|outfit| &outfit.theme) else { return };
        let (mut theme, ground) = (theme.clone(), theme.background);
        theme.backdrop = if ground == Color::Reset { self.terminal } else { rgb(ground) };
        // Among 256 colours the nearest to a faint red and to a faint green are the same grey.
        if self.depth == Depth::Indexed {
            (theme.added_line, theme.added_word) = (ground, ground);
            (theme.removed_line, theme.removed_word) = (ground, ground);
        }
        self.worn = theme;
    }
}

/// The theme that a choice means on a light terminal, or on a dark one.
fn meant(choice: &ThemeChoice, on_light: bool) -> &str {
    match choice {
        ThemeChoice::Always(name) if name != AUTO => name,
        ThemeChoice::Always(_) if on_light => "light",
        ThemeChoice::Always(_) => "dark",
        ThemeChoice::Following { light, .. } if on_light => light,
        ThemeChoice::Following { dark, .. } => dark,
    }
}

fn unknown(place: &str, name: &str, outfits: &[Outfit]) -> Problem {
    let names = Vec::from_iter(outfits.iter().map(|outfit| outfit.name.as_str()));
    let hint = did_you_mean(name, names.iter().copied())
        .unwrap_or_else(|| format!("the themes are {}", names.join(", ")));
    Problem::usage(format!("{place}: there is no theme named `{name}`")).hint(hint)
}
