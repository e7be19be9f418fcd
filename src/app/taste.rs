//! How the person wants the dashboard: their keys and their theme, checked before it opens.

use std::path::Path;

use super::Keymap;
use super::theme::{Depth, Wardrobe};
use crate::config::Preferences;
use crate::model::Problem;
use crate::workers::process::Env;

pub struct Taste {
    pub keys: Keymap,
    pub themes: Wardrobe,
}

impl Taste {
    pub fn read(user_file: &Path, env: &Env) -> Result<Self, Problem> {
        let preferences = Preferences::read(user_file)?;
        let keys = Keymap::new(&preferences.bindings)?;
        Ok(Self { keys, themes: Wardrobe::new(&preferences, Depth::of(env))? })
    }
}
