//! The colours of the dashboard, read from a palette and the roles that refer to it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ratatui::style::Color;
use serde::Deserialize;

use crate::protocol::screen::DefaultColours;

#[derive(Clone, Debug, Deserialize)]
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
}

#[derive(Deserialize)]
struct File {
    ansi: Vec<String>,
    palette: BTreeMap<String, String>,
    roles: BTreeMap<String, String>,
}

impl Theme {
    pub fn built_in() -> Result<Self> {
        let file: File = toml::from_str(include_str!("../../themes/default.toml"))?;
        let colour = |name: &String| {
            let value = file.palette.get(name).cloned().map(toml::Value::from);
            value.with_context(|| format!("the theme's palette has no colour `{name}`"))
        };
        let mut resolved = toml::Table::new();
        for (role, name) in &file.roles {
            resolved.insert(role.clone(), colour(name)?);
        }
        let ansi: Vec<_> = file.ansi.iter().map(colour).collect::<Result<_>>()?;
        resolved.insert("ansi".into(), ansi.into());
        Ok(resolved.try_into()?)
    }

    pub fn default_colours(&self) -> DefaultColours {
        DefaultColours { foreground: rgb(self.text), background: rgb(self.background) }
    }
}

/// Only the terminal knows its indexed colours, so those count as grey.
pub fn rgb(colour: Color) -> [u8; 3] {
    match colour {
        Color::Rgb(red, green, blue) => [red, green, blue],
        _ => [128; 3],
    }
}
