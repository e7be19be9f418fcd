//! A theme's file, and how it adds up with its parents to a colour for each role.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use ratatui::style::Color;
use serde::Deserialize;

use super::Theme;
use crate::config::{ThemeText, did_you_mean};

/// In the order of the palette. The first one sets every role.
pub const BUILT_IN: [(&str, &str); 8] = [
    ("dark", include_str!("../../../themes/dark.toml")),
    ("light", include_str!("../../../themes/light.toml")),
    ("ember", include_str!("../../../themes/ember.toml")),
    ("high-contrast", include_str!("../../../themes/high-contrast.toml")),
    ("high-contrast-light", include_str!("../../../themes/high-contrast-light.toml")),
    ("colour-blind", include_str!("../../../themes/colour-blind.toml")),
    ("colour-blind-light", include_str!("../../../themes/colour-blind-light.toml")),
    ("terminal", include_str!("../../../themes/terminal.toml")),
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    parent: Option<String>,
    pub about: String,
    ansi: Option<[String; 16]>,
    palette: BTreeMap<String, String>,
    roles: BTreeMap<String, String>,
}

impl File {
    /// With all that it inherits. A theme of the user's may extend the built-in one that it hides.
    pub fn named(name: &str, own: &BTreeMap<String, ThemeText>) -> Result<Self> {
        Self::below(name, own, &mut Vec::new())
    }

    fn below(
        name: &str,
        own: &BTreeMap<String, ThemeText>,
        heirs: &mut Vec<String>,
    ) -> Result<Self> {
        let is_heir = heirs.iter().any(|heir| heir == name);
        let built_in = BUILT_IN.iter().find(|(known, _)| *known == name);
        let (file, parent) = match (own.get(name).filter(|_| !is_heir), built_in) {
            (Some(theme), _) => {
                let file = Self::parse(&theme.text.clone()?)?;
                heirs.push(name.into());
                let parent = match &file.parent {
                    Some(parent) => Self::below(parent, own, heirs),
                    None => Self::named(BUILT_IN[0].0, &BTreeMap::new()),
                };
                let name = file.parent.clone().unwrap_or_default();
                (file, parent.with_context(|| format!("its parent `{name}`"))?)
            }
            (None, Some((_, text))) => {
                let file = Self::parse(text)?;
                let Some(parent) = &file.parent else { return Ok(file) };
                let parent = Self::named(parent, &BTreeMap::new())?;
                (file, parent)
            }
            (None, None) if is_heir => bail!("it descends from itself"),
            (None, None) => bail!("there is no such theme"),
        };
        file.over(parent)
    }

    fn parse(text: &str) -> Result<Self> {
        toml::from_str(text).map_err(|error| {
            let before = &text[..error.span().unwrap_or_default().start];
            anyhow::anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
        })
    }

    fn over(self, mut parent: Self) -> Result<Self> {
        if let Some(role) = self.roles.keys().find(|role| !parent.roles.contains_key(*role)) {
            let guess = did_you_mean(role, parent.roles.keys().map(String::as_str));
            let guess = guess.map_or_default(|guess| format!("; {guess}"));
            bail!("there is no role named `{role}`{guess}");
        }
        for (name, colour) in &self.palette {
            ensure!(literal(colour).is_some(), "`{name}` is `{colour}`, which is not {LITERALS}");
        }
        parent.palette.extend(self.palette);
        parent.roles.extend(self.roles);
        Ok(Self { about: self.about, ansi: self.ansi.or(parent.ansi), ..parent })
    }

    pub fn theme(&self) -> Result<Theme> {
        let colour = |name: &String| {
            let colour = literal(self.palette.get(name).unwrap_or(name));
            let unknown = || format!("`{name}` is not in the palette, nor is it {LITERALS}");
            Ok(toml::Value::from(colour.with_context(unknown)?.to_string()))
        };
        let mut resolved = toml::Table::new();
        for (role, name) in &self.roles {
            resolved.insert(role.clone(), colour(name)?);
        }
        let ansi: Vec<_> = self.ansi.iter().flatten().map(colour).collect::<Result<_>>()?;
        resolved.insert("ansi".into(), ansi.into());
        Ok(resolved.try_into()?)
    }
}

const LITERALS: &str = "\"#rrggbb\", \"0\" to \"255\" or \"default\"";

fn literal(text: &str) -> Option<Color> {
    match text.parse() {
        _ if text == "default" => Some(Color::Reset),
        Ok(colour @ (Color::Rgb(..) | Color::Indexed(_))) => Some(colour),
        _ => None,
    }
}
