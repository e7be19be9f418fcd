//! What the settings make of this machine's agents, in a repository or outside one.

use std::path::{Path, PathBuf};

use super::agents::Catalogue;
use super::file::File;
use super::project::Project;
use super::roles::lanes;
use super::settings::Settings;
use crate::model::{Agent, Lane, Problem};
use crate::workers::process::{Env, Environment};

pub struct Inventory {
    /// The settings files that were read, the overriding one first.
    pub files: Vec<PathBuf>,
    pub checkout: PathBuf,
    pub environment: Environment,
    pub agents: Vec<KnownAgent>,
    /// Who would build and judge a task that names no agents.
    pub lanes: Result<Vec<Lane>, Problem>,
}

pub struct KnownAgent {
    pub name: String,
    /// Where its program is.
    pub program: Option<PathBuf>,
    pub tested: Option<String>,
    pub agent: Result<Agent, Problem>,
}

impl Inventory {
    /// A repository's file that is not trusted is refused, so that nothing in it is run.
    pub fn of_project(project: &Project) -> Result<Self, Problem> {
        project.ensure_trusted()?;
        Self::of(&project.settings()?.0, project.repo.checkout(), &project.env)
    }

    pub fn of_user(user_file: &Path, folder: &Path, env: &Env) -> Result<Self, Problem> {
        let file = File::read(user_file)?;
        Self::of(&Settings(Vec::from_iter(file)), folder, env)
    }

    fn of(settings: &Settings, checkout: &Path, env: &Env) -> Result<Self, Problem> {
        settings.gates()?;
        settings.shots()?;
        let catalogue = Catalogue { settings, checkout, env };
        let known = |name: &str| {
            let entry = catalogue.define(name)?.entry;
            let (program, agent) = (catalogue.locate(&entry), catalogue.agent(name));
            Ok(KnownAgent { name: name.into(), program, tested: entry.tested, agent })
        };
        Ok(Self {
            files: settings.0.iter().map(|file| file.path.clone()).collect(),
            checkout: checkout.into(),
            environment: catalogue.environment(),
            agents: catalogue.names().into_iter().map(known).collect::<Result<_, Problem>>()?,
            lanes: lanes(&catalogue, &[]),
        })
    }
}
