//! What only the user's own settings may say: the dashboard's theme and keys.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use toml_edit::{DocumentMut, InlineTable, Value};

use super::file::{File, read_text};
use crate::model::Problem;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "`theme` is a name, or { dark = NAME, light = NAME }")]
pub enum ThemeChoice {
    Always(String),
    /// One for each kind of terminal.
    Following {
        dark: String,
        light: String,
    },
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a command takes a key in quotes, or a list of them")]
pub enum Keys {
    One(String),
    Several(Vec<String>),
}

/// As they are written. The dashboard knows which names mean something.
#[derive(Default)]
pub struct Preferences {
    /// With its place in the file.
    pub theme: Option<(String, ThemeChoice)>,
    pub bindings: Vec<Binding>,
    /// The user's own, by name.
    pub themes: BTreeMap<String, ThemeText>,
}

pub struct Binding {
    pub place: String,
    pub command: String,
    pub keys: Vec<String>,
}

pub struct ThemeText {
    pub path: PathBuf,
    pub text: Result<String, Problem>,
}

impl Preferences {
    pub fn read(user_file: &Path) -> Result<Self, Problem> {
        let themes = themes_in(&user_file.with_file_name("themes"));
        let Some(file) = File::read(user_file)? else {
            return Ok(Self { themes, ..Self::default() });
        };
        let bindings = file.content.keys.iter().map(|(command, keys)| Binding {
            place: file.place(keys.span()),
            command: command.clone(),
            keys: match keys.get_ref() {
                Keys::One(key) => vec![key.clone()],
                Keys::Several(keys) => keys.clone(),
            },
        });
        let theme = file.content.theme.as_ref();
        let theme = theme.map(|theme| (file.place(theme.span()), theme.get_ref().clone()));
        Ok(Self { theme, bindings: bindings.collect(), themes })
    }
}

fn themes_in(folder: &Path) -> BTreeMap<String, ThemeText> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let theme = |path: PathBuf| {
        let name = path.file_name()?.to_str()?.strip_suffix(".toml")?.to_owned();
        Some((name, ThemeText { text: read_text(&path).transpose()?, path }))
    };
    paths.filter_map(theme).collect()
}

impl File {
    /// A repository must not decide which key lands a route.
    pub fn refuse_preferences(&self, user_file: &Path) -> Result<(), Problem> {
        let theme = self.content.theme.as_ref().map(|theme| ("`theme`", theme.span()));
        let keys = self.content.keys.values().next().map(|keys| ("`[keys]`", keys.span()));
        let Some((setting, at)) = theme.or(keys) else { return Ok(()) };
        let problem = self.problem(at, format!("{setting} is not for a repository to set"));
        Err(problem.hint(format!("move it to {}", user_file.display())))
    }
}

/// Sets `theme`, and leaves the rest of the file as it is.
pub fn keep_theme(user_file: &Path, choice: &ThemeChoice) -> Result<()> {
    let mut document: DocumentMut =
        File::read(user_file)?.map_or_default(|file| file.text).parse()?;
    let mut new = match choice {
        ThemeChoice::Always(name) => Value::from(name),
        ThemeChoice::Following { dark, light } => {
            InlineTable::from_iter([("dark", dark), ("light", light)]).into()
        }
    };
    match document.get_mut("theme").and_then(|old| old.as_value_mut()) {
        Some(old) => {
            new.decor_mut().clone_from(old.decor());
            *old = new;
        }
        None => drop(document.insert("theme", new.into())),
    }
    replace(user_file, &document.to_string())
        .with_context(|| format!("cannot keep the theme in {}", user_file.display()))
}

/// Whole or not at all, and through a link, since settings often live in a repository of dotfiles.
fn replace(path: &Path, text: &str) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = path.metadata() {
        anyhow::ensure!(!old.permissions().readonly(), "it is read-only");
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
