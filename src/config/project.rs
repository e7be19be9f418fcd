//! The repository that a command was started in, as seen from the user's side.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use sha2::{Digest, Sha256};

use super::agents::Catalogue;
use super::definitions;
use super::file::File;
use super::home::{Home, repository_name};
use super::settings::Settings;
use crate::model::{Problem, REPOSITORY_FILE, acts_on_terminal};
use crate::workers::git::Repo;
use crate::workers::process::{Env, Environment};

const USER_FILE: &str = "photofinish/config.toml";

/// Its methods read files and may run git, so they block.
#[derive(Clone)]
pub struct Project {
    pub repo: Repo,
    pub home: Home,
    pub env: Env,
    pub user_file: PathBuf,
}

/// The repository's settings, in a content that nobody has accepted yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Untrusted {
    pub path: PathBuf,
    pub digest: String,
    /// What it would run or hand out, each with the setting that says so.
    pub commands: Vec<(String, String)>,
}

impl Project {
    /// The project around the current folder. It makes nothing.
    pub fn here() -> Result<Self> {
        let xdg = Xdg::new().context("cannot find the home folder")?;
        let dir = std::env::current_dir().context("cannot read the current folder")?;
        Self::at(&dir, &xdg.config_dir(), &xdg.data_dir(), Env::current())
    }

    pub fn at(dir: &Path, config: &Path, data: &Path, env: Env) -> Result<Self> {
        let repo = Repo::discover(dir, env.clone())?;
        if data.starts_with(repo.checkout()) {
            bail!(
                Problem::usage(format!(
                    "the data folder {} is inside the checkout",
                    data.display()
                ))
                .hint("point XDG_DATA_HOME at a folder outside it")
            );
        }
        let home = Home::of(data, repo.common_dir())?;
        Ok(Self { repo, home, env, user_file: config.join(USER_FILE) })
    }

    /// For the supervisor, which was told its repository and its home.
    pub fn known(repo: Repo, home: Home) -> Self {
        let user_file = user_file().unwrap_or_default();
        Self { repo, home, env: Env::current(), user_file }
    }

    pub fn name(&self) -> String {
        repository_name(self.repo.common_dir())
    }

    /// The repository's settings as they are now, whether or not they have been accepted.
    pub fn repository_settings(&self) -> Result<Option<Untrusted>, Problem> {
        let settings = Settings(Vec::from_iter(self.repository_file()?));
        settings.gates()?;
        settings.shots()?;
        Ok(settings.0.first().map(Untrusted::of))
    }

    pub fn ensure_trusted(&self) -> Result<(), Problem> {
        self.repository_settings()?;
        self.settings()?.1.map_or(Ok(()), |untrusted| Err(untrusted.refusal()))
    }

    /// The variables that this command would give a task. Settings that cannot be used add none.
    pub fn environment(&self) -> Environment {
        let settings = match self.settings() {
            Ok((settings, None)) => settings,
            Ok((Settings(mut files), Some(_))) => Settings(files.split_off(1)),
            Err(_) => Settings::default(),
        };
        self.catalogue(&settings).environment()
    }

    /// Both files, and whether the repository's is yet to be trusted.
    pub(super) fn settings(&self) -> Result<(Settings, Option<Untrusted>), Problem> {
        let repository = self.repository_file()?;
        let untrusted = repository.as_ref().map(Untrusted::of);
        let files = repository.into_iter().chain(File::read(&self.user_file)?).collect();
        Ok((Settings(files), untrusted.filter(|file| !self.home.trusted(&file.digest).exists())))
    }

    pub(super) fn catalogue<'a>(&'a self, settings: &'a Settings) -> Catalogue<'a> {
        Catalogue { settings, checkout: self.repo.checkout(), env: &self.env }
    }

    fn repository_file(&self) -> Result<Option<File>, Problem> {
        let file = File::read(&self.repo.checkout().join(REPOSITORY_FILE))?;
        file.iter().try_for_each(|file| file.refuse_preferences(&self.user_file))?;
        Ok(file)
    }
}

/// What `trust` accepts a content by.
pub fn digest(settings: &str) -> String {
    hex::encode(Sha256::digest(settings))
}

/// Outside a project too.
pub fn user_file() -> Result<PathBuf> {
    Ok(Xdg::new().context("cannot find the home folder")?.config_dir().join(USER_FILE))
}

impl Untrusted {
    fn of(file: &File) -> Self {
        let content = &file.content;
        let mut commands = Vec::new();
        let mut list = |setting: String, command: Option<String>| {
            commands.extend(command.map(|command| (setting, command)));
        };
        for (setting, value) in definitions::listed(file) {
            list(setting, Some(value));
        }
        list("copy".into(), content.worktree.copy.as_ref().map(|paths| paths.join(" ")));
        for path in content.prompt.paths() {
            list("prompt".into(), Some(path.get_ref().clone()));
        }
        for path in content.sandbox.writable.iter().flatten() {
            list("writable".into(), Some(path.get_ref().clone()));
        }
        for step in content.sandbox.free.iter().flatten() {
            list("unconfined".into(), Some(step.get_ref().clone()));
        }
        list("alerts".into(), content.alerts.command.clone());
        list("setup".into(), content.worktree.setup.clone());
        for gate in content.gates.iter().flatten().map(toml::Spanned::get_ref) {
            list(format!("gate {}", gate.name), Some(gate.run.clone()));
        }
        if let Some(shots) = content.shots.as_ref().map(toml::Spanned::get_ref) {
            list("shots".into(), shots.serve.clone().or(shots.run.clone()));
        }
        // Shown, not dropped: a control code could hide a command from the person who accepts it.
        let visible = |text: String| -> String {
            let escape = |c: char| {
                if acts_on_terminal(c) { c.escape_default().to_string() } else { c.into() }
            };
            text.trim().chars().map(escape).collect()
        };
        let commands = commands.into_iter().map(|(s, c)| (visible(s), visible(c))).collect();
        Self { path: file.path.clone(), digest: digest(&file.text), commands }
    }

    pub fn refusal(&self) -> Problem {
        Problem::new(format!("{} is not trusted in its present content", self.path.display()))
            .hint("read it, then run `photofinish trust`")
    }
}
