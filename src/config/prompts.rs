//! The `[prompt]` settings. Their files are read from the user's side, never from a route.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ignore::WalkBuilder;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::file::File;
use super::settings::Settings;
use crate::model::{Problem, Prompts};
use crate::workers::prompts::check_template;
use crate::workers::text_file;

/// Of a template, and of all included files together: they go into every prompt.
const MAX_BYTES: usize = 200_000;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromptEntry {
    /// A file with the template for builders.
    #[schemars(with = "Option<String>")]
    builder: Option<Spanned<String>>,
    /// A file with the template for critics.
    #[schemars(with = "Option<String>")]
    critic: Option<Spanned<String>>,
    /// Files, or folders of Markdown, to add to every prompt.
    #[schemars(with = "Option<Vec<String>>")]
    include: Option<Vec<Spanned<String>>>,
}

impl PromptEntry {
    pub fn paths(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.builder.iter().chain(&self.critic).chain(self.include.iter().flatten())
    }
}

impl Settings {
    pub fn prompts(&self, checkout: &Path) -> Result<Prompts, Problem> {
        let at = |file: &File, name: &Spanned<String>, error: anyhow::Error| {
            file.problem(name.span(), format!("{error:#}"))
        };
        let template = |(file, name): (&File, &Spanned<String>)| {
            let text = read(&checkout.join(name.get_ref()));
            let checked =
                text.and_then(|text| check_template(name.get_ref(), &text).map(|()| text));
            checked.map_err(|error| at(file, name, error))
        };
        let mut included = Vec::new();
        if let Some((file, names)) = self.find(|content| content.prompt.include.as_ref()) {
            for name in names {
                include(checkout, name.get_ref(), &mut included).map_err(|e| at(file, name, e))?;
            }
        }
        Ok(Prompts {
            builder: self.find(|c| c.prompt.builder.as_ref()).map(template).transpose()?,
            critic: self.find(|c| c.prompt.critic.as_ref()).map(template).transpose()?,
            included,
        })
    }
}

/// Adds a file, or every Markdown file under a folder.
pub(super) fn include(
    checkout: &Path,
    name: &str,
    included: &mut Vec<(String, String)>,
) -> Result<()> {
    let top = checkout.join(name);
    ensure!(top.exists(), "there is no file or folder {name}");
    for entry in WalkBuilder::new(&top).standard_filters(false).sort_by_file_name(Ord::cmp).build()
    {
        let path = entry?.into_path();
        let is_markdown = path.extension().is_some_and(|ending| ending == "md" || ending == "mdc");
        if path.is_file() && (path == top || is_markdown) {
            let shown = path.strip_prefix(checkout).unwrap_or(&path).display().to_string();
            included.push((shown, read(&path)?));
            let total: usize = included.iter().map(|(_, text)| text.len()).sum();
            ensure!(total <= MAX_BYTES, "the included files come to more than {MAX_BYTES} bytes");
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    text_file::read(path, MAX_BYTES).with_context(|| format!("cannot read {}", path.display()))
}
