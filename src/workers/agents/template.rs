//! Fills in the templates of an agent's definition.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use minijinja::value::Serde;
use minijinja::{Error, ErrorKind, UndefinedBehavior};
use serde_json::{Value, json};

use super::Start;
use crate::model::Cli;
use crate::workers::process::Launch;

/// What the templates may name.
#[derive(Clone)]
pub struct Values(Value);

impl Values {
    pub fn new(cli: &Cli, cwd: &Path, files: &Path) -> Self {
        // Programs record the folder as the system names it.
        let folder = cwd.canonicalize().unwrap_or_else(|_| cwd.into());
        let [folder, files] = [&folder, files].map(Path::to_string_lossy);
        Self(json!({"home": cli.home, "folder": folder, "files": files}))
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0[name] = value.into();
        self
    }

    pub fn render(&self, template: &str) -> Result<String> {
        let mut engine = minijinja::Environment::new();
        engine.set_undefined_behavior(UndefinedBehavior::Strict);
        engine.add_filter("json", |text: &str| Value::from(text).to_string());
        engine.add_filter("shell", shell);
        engine.add_filter("regex", regex);
        let rendered = engine.render_str(template, Serde(&self.0));
        rendered.with_context(|| format!("cannot fill in `{template:.80}` of the agent's settings"))
    }

    /// One that comes out empty is left out.
    pub fn arguments<'t>(
        &self,
        templates: impl IntoIterator<Item = &'t String>,
    ) -> Result<Vec<String>> {
        let words = templates.into_iter().map(|template| self.render(template));
        words.filter(|word| !word.as_ref().is_ok_and(String::is_empty)).collect()
    }

    /// The files that match, by name. Only the template's own `*` is a wildcard.
    pub fn matches(&self, template: &str) -> Result<Vec<PathBuf>> {
        let pieces = template.split('*').map(|it| Ok(glob::Pattern::escape(&self.render(it)?)));
        Ok(glob::glob(&pieces.collect::<Result<Vec<_>>>()?.join("*"))?.flatten().collect())
    }

    /// Writes a mode's files, and returns its program with its variables.
    pub fn prepare(
        &self,
        start: &Start,
        cli: &Cli,
        files: &BTreeMap<String, String>,
        env: &BTreeMap<String, String>,
    ) -> Result<Launch> {
        fs::create_dir_all(start.files)?;
        for (name, template) in files {
            let path = start.files.join(name);
            let written = fs::write(&path, self.render(template)?);
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        let mut launch = start.launch(&cli.program);
        for (name, template) in env {
            launch.env = launch.env.with(name, self.render(template)?);
        }
        Ok(launch)
    }
}

fn shell(word: &str) -> Result<String, Error> {
    let quoted = shlex::try_quote(word).map(String::from);
    quoted.map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
}

/// From a pattern with `*` to a regular expression that stays within one argument of a call.
/// Gemini puts a NUL between those, and refuses a repeated group.
fn regex(pattern: &str) -> String {
    let piece = |c: char| match c {
        '*' => r"[^\x00]*".into(),
        _ if c.is_ascii_punctuation() => format!(r"\{c}"),
        _ => c.to_string(),
    };
    pattern.chars().map(piece).collect()
}
