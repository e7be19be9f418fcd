//! Help, the palette, and the choice of a theme in it.

use terminput::KeyCode;

use crate::app::commands::Action;
use crate::app::layer::{Field, Layer};
use crate::app::palette::{Offer, Palette};
use crate::app::theme::{Depth, Wardrobe};
use crate::app::{App, Call, Effect};
use crate::panes::Target;
use crate::protocol::Notice;
use crate::protocol::screen::Input;

impl App {
    /// Changes the themes, and has agents told if that changes the colours behind them.
    pub fn dress<T>(&mut self, change: impl FnOnce(&mut Wardrobe) -> T) -> T {
        let before = self.theme().default_colours();
        let outcome = change(&mut self.themes);
        let colours = self.theme().default_colours();
        if colours != before {
            self.effects.push(Effect::Tell(Notice::Colours(colours)));
        }
        outcome
    }

    pub(super) fn open_palette(&mut self) {
        let palette = Palette { query: Field::line(""), selected: 0, only_themes: false };
        self.layers.push(Layer::Palette(Box::new(palette)));
    }

    pub(super) fn choose_theme(&mut self) {
        match self.themes.depth {
            Depth::None => return self.note("NO_COLOR is set, so there is no theme to choose"),
            Depth::Sixteen => {
                return self
                    .note("This terminal claims 16 colours; COLORTERM=truecolor overrules it");
            }
            Depth::Indexed | Depth::True => {}
        }
        let mut palette = Palette { query: Field::line(""), selected: 0, only_themes: true };
        let is_chosen = |offer: &Offer| matches!(offer, Offer::Theme { name, .. } if name == self.themes.chosen());
        palette.selected = palette.offers(self).iter().position(is_chosen).unwrap_or(0);
        self.preview(&palette);
        self.layers.push(Layer::Palette(Box::new(palette)));
    }

    pub(super) fn browse_palette(
        &mut self,
        palette: &mut Palette,
        key: Option<KeyCode>,
        input: &Input,
    ) {
        let count = palette.offers(self).len().max(1);
        palette.selected = match key {
            Some(KeyCode::Up) => (palette.selected + count - 1) % count,
            Some(KeyCode::Down | KeyCode::Tab) => (palette.selected + 1) % count,
            _ => {
                palette.query.edit(input);
                0
            }
        };
        self.preview(palette);
    }

    fn preview(&mut self, palette: &Palette) {
        let name = match palette.selected_offer(self) {
            Some(Offer::Theme { name, .. }) => Some(name),
            _ => None,
        };
        self.dress(|themes| themes.try_on(name));
    }

    pub(super) fn take_offer(&mut self, offer: Offer) {
        self.dress(|themes| themes.try_on(None));
        match offer {
            Offer::Command(command) => self.act(command.action),
            Offer::Theme { name, .. } => match self.dress(|themes| themes.choose(&name)) {
                Ok(choice) => {
                    self.note(format!("The theme is now {name}"));
                    self.call(Call::KeepTheme(choice));
                }
                Err(problem) => self.complain(problem),
            },
        }
    }

    /// `None` for a key that does not scroll, which closes help.
    pub(super) fn scrolled_help(&self, top: usize, input: &Input) -> Option<usize> {
        let Input::Key(key) = input else { return None };
        let region = self.drawn.region(Target::Help)?;
        let page = usize::from(region.area.height);
        let wanted = match self.keys.bound(*key, self.scope())? {
            Action::Down => top + 1,
            Action::Up => top.saturating_sub(1),
            Action::PageDown => top + page,
            Action::PageUp => top.saturating_sub(page),
            Action::Top => 0,
            Action::Bottom => usize::MAX,
            _ => return None,
        };
        Some(wanted.min(*region.reach.end()))
    }
}
