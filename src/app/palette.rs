//! The palette, which finds a command or a theme by name.

use super::App;
use super::commands::{self, Command};
use super::layer::Field;
use super::theme::{AUTO, Depth};

pub struct Palette {
    pub query: Field,
    pub selected: usize,
    pub only_themes: bool,
}

pub enum Offer {
    Command(&'static Command),
    Theme { name: String, about: String },
}

impl Palette {
    /// What holds every word of the query. Themes come last.
    pub fn offers(&self, app: &App) -> Vec<Offer> {
        let query = self.query.text().to_lowercase();
        let commands = commands::matching(&query, app.scope());
        let commands = commands.into_iter().filter(|_| !self.only_themes).map(Offer::Command);
        let outfits = app.themes.outfits.iter().map(|outfit| {
            (&*outfit.name, if outfit.theme.is_ok() { &*outfit.about } else { "cannot be read" })
        });
        let themes = [(AUTO, "dark or light, as the terminal is")].into_iter().chain(outfits);
        let themes = themes.filter(|(name, _)| {
            let holds = |word| format!("theme {}", name.to_lowercase()).contains(word);
            app.themes.depth >= Depth::Indexed && query.split_whitespace().all(holds)
        });
        let themes =
            themes.map(|(name, about)| Offer::Theme { name: name.into(), about: about.into() });
        commands.chain(themes).collect()
    }

    pub fn selected_offer(&self, app: &App) -> Option<Offer> {
        self.offers(app).into_iter().nth(self.selected)
    }
}
