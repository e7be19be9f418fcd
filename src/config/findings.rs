//! What a task would run with in this repository, and the settings file that says the same.

use std::path::PathBuf;

use anyhow::Result;
use toml::Value;

use super::project::Project;
use super::roles::lanes;
use crate::model::{Gate, Lane, Problem, ShotSource, Shots};

#[derive(Clone, Debug)]
pub struct Findings {
    /// The settings files that have a say, the overriding one first.
    pub files: Vec<PathBuf>,
    pub is_trusted: bool,
    pub lanes: Result<Vec<Lane>, Problem>,
    pub setup: Option<String>,
    pub gates: Vec<Gate>,
    pub shots: Option<Shots>,
    /// Ignored paths that each checkout gets.
    pub copied: Vec<PathBuf>,
    /// Ignored files that a project may need, and that are kept from agents until they are listed.
    pub left_out: Vec<PathBuf>,
    stated: Stated,
}

/// What the settings say already. A new file leaves that to them.
#[derive(Clone, Debug)]
struct Stated {
    builders: bool,
    copy: bool,
    setup: bool,
    gates: bool,
    shots: bool,
}

impl Project {
    pub fn findings(&self) -> Result<Findings> {
        let (settings, untrusted) = self.settings()?;
        let found = self.detect(&self.repo.start(None)?.commit)?;
        let copy = settings.value(|content| content.worktree.copy.clone());
        let copied = self.repo.seeds(copy.as_deref().unwrap_or_default())?;
        let mut left_out = self.repo.local_settings()?;
        left_out.retain(|file| !copied.iter().any(|seed| file.starts_with(seed)));
        Ok(Findings {
            files: settings.0.iter().map(|file| file.path.clone()).collect(),
            is_trusted: untrusted.is_none(),
            lanes: lanes(&self.catalogue(&settings), &[]),
            stated: Stated {
                builders: settings.find(|content| content.roles.builders.as_ref()).is_some(),
                copy: copy.is_some(),
                setup: settings.find(|content| content.worktree.setup.as_ref()).is_some(),
                gates: settings.gates()?.is_some(),
                shots: settings.find(|content| content.shots.as_ref()).is_some(),
            },
            setup: settings.setup_or(&found.setup),
            gates: settings.gates()?.unwrap_or(found.gates),
            shots: settings.shots_or(found.shots)?,
            copied,
            left_out,
        })
    }
}

impl Findings {
    /// A `.photofinish.toml` under which tasks run just as they do without it.
    pub fn settings(&self) -> String {
        let head = "# What photofinish found here. After a change, run `photofinish trust`.\n";
        let sections =
            [Some(head.into()), self.roles(), self.worktree(), self.gates(), self.shots()];
        Vec::from_iter(sections.into_iter().flatten()).join("\n")
    }

    fn roles(&self) -> Option<String> {
        let builders = match &self.lanes {
            _ if self.stated.builders => return None,
            Ok(lanes) => format!("builders = {}", list(lanes.iter().map(|it| &it.first.agent))),
            Err(_) => "# builders = [\"claude\", \"codex\"]".into(),
        };
        Some(format!("[roles]\n# One route each. Without this, the agents on PATH.\n{builders}\n"))
    }

    fn worktree(&self) -> Option<String> {
        let mut text = String::new();
        if let Some(setup) = self.setup.as_ref().filter(|_| !self.stated.setup) {
            text += &format!("# Runs in each new checkout.\nsetup = {}\n", quoted(setup));
        }
        if !self.left_out.is_empty() && !self.stated.copy {
            let paths = list(self.left_out.iter().map(|path| format!("/{}", path.display())));
            text += "# Ignored files to copy there. Agents can then read any secret in them.\n";
            text += &format!("# copy = {paths}\n");
        }
        (!text.is_empty()).then(|| format!("[worktree]\n{text}"))
    }

    fn gates(&self) -> Option<String> {
        let gate = |gate: &Gate| {
            format!("[[gates]]\nname = {}\nrun = {}\n", quoted(&gate.name), quoted(&gate.run))
        };
        let gates = match &self.gates[..] {
            _ if self.stated.gates => return None,
            [] => {
                "# None was found.\n# [[gates]]\n# name = \"test\"\n# run = \"make test\"\n".into()
            }
            gates => Vec::from_iter(gates.iter().map(gate)).join("\n"),
        };
        Some(format!("# A route is ready once every gate exits with 0.\n{gates}"))
    }

    fn shots(&self) -> Option<String> {
        let shots = self.shots.as_ref().filter(|_| !self.stated.shots)?;
        let source = match &shots.source {
            ShotSource::Serve(command) => format!("serve = {}", quoted(command)),
            ShotSource::Dir(folder) => format!("dir = {}", quoted(folder)),
            ShotSource::Run(command) => format!("run = {}", quoted(command)),
        };
        let (pages, viewports) = (list(&shots.pages), list(&shots.viewports));
        Some(format!(
            "# Screenshots of every route, and of the base.\n[shots]\n{source}\npages = {pages}\n\
             viewports = {viewports}\n# true: a new overflow or console error fails the route.\n\
             required = {}\n",
            shots.required
        ))
    }
}

fn quoted(text: impl ToString) -> Value {
    text.to_string().into()
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> Value {
    Value::Array(items.into_iter().map(quoted).collect())
}
