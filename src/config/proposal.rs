//! Turns the settings and a person's choices into the plan that they are asked to approve.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::detect::{Found, PYTHON_TESTS, TopFiles, detect, is_read};
use super::project::{Project, Untrusted};
use super::roles::lanes;
use crate::model::{AlertRules, CommitId, Origin, Plan, Strategy};
use crate::workers::process::Environment;

/// What the command line or the approval screen says, over the settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    /// Empty: those of the settings.
    pub agents: Vec<String>,
    pub strategy: Option<Strategy>,
    pub base: Option<String>,
    pub land: bool,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub plan: Plan,
    pub environment: Environment,
    /// While this is set the plan may be shown, but must not be approved.
    pub untrusted: Option<Untrusted>,
}

impl Project {
    pub fn propose(&self, choices: &Choices) -> Result<Proposal> {
        let (settings, untrusted) = self.settings()?;
        let catalogue = self.catalogue(&settings);
        let start = self.repo.start(choices.base.as_deref())?;
        let found = self.detect(&start.commit)?;
        let setup = settings.value(|content| content.worktree.setup.clone());
        let plan = Plan {
            origin: Origin {
                checkout: self.repo.checkout().into(),
                base: start.commit,
                target: start.target,
                uncommitted: start.uncommitted,
            },
            strategy: choices.strategy.or(settings.value(|c| c.strategy)).unwrap_or_default(),
            lanes: lanes(&settings, &catalogue, &choices.agents)?,
            copy: settings.value(|content| content.worktree.copy.clone()).unwrap_or_default(),
            setup: Some(setup.unwrap_or(found.setup.join(" && "))).filter(|s| !s.trim().is_empty()),
            gates: settings.gates()?.unwrap_or(found.gates),
            tests: settings.tests()?,
            guards: settings.guards()?,
            prompts: settings.prompts(self.repo.checkout())?,
            alerts: AlertRules {
                command: settings.value(|content| content.alerts.command.clone()),
                silent: settings.value(|content| content.alerts.silent).unwrap_or_default(),
            },
            rubric: settings.rubric()?,
            shots: settings.shots()?,
            limits: settings.limits(),
            land: choices.land,
        };
        Ok(Proposal { plan, environment: catalogue.environment(), untrusted })
    }

    fn detect(&self, base: &CommitId) -> Result<Found> {
        let mut files = TopFiles::new();
        for name in self.repo.top_files(base)? {
            let bytes = if is_read(&name) { self.repo.read(base, &name)? } else { None };
            files.insert(name, String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned());
        }
        let is_python = |path: &Path| path.extension().is_some_and(|ending| ending == "py");
        let is_in_tests = |path: &PathBuf| path.starts_with("tests") || path.starts_with("test");
        if ["tests", "test"].iter().any(|folder| files.contains_key(*folder))
            && self.repo.files(base)?.find(is_python)?.iter().any(is_in_tests)
        {
            files.insert(PYTHON_TESTS.into(), String::new());
        }
        Ok(detect(&files))
    }
}
