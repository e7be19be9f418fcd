//! What tells the files that define the gates from the code that they check, as the base has it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::roles::{Role, Roles};
use super::scripts::{Reach, named_setup_files};
use crate::model::Plan;
use crate::workers::git::Files;

pub struct Definition {
    roles: Roles,
    pub reach: Reach,
    setup_files: BTreeSet<PathBuf>,
}

impl Definition {
    pub fn read(plan: &Plan, base: &Files) -> Result<Self> {
        let roles = Roles::new(&plan.tests.paths);
        let named = |path: &Path| {
            path.ends_with("package.json") || path.to_string_lossy().contains(".config.")
        };
        let (packages, configs): (Vec<_>, Vec<_>) =
            base.find(named)?.into_iter().partition(|path| path.ends_with("package.json"));
        let mut setup_files = BTreeSet::new();
        for config in configs.iter().filter(|path| roles.of(path) == Some(Role::Settings)) {
            setup_files.extend(named_setup_files(config, base)?);
        }
        let commands = plan.gates.iter().map(|gate| gate.run.as_str());
        Ok(Self { reach: Reach::of(commands, &packages, base)?, roles, setup_files })
    }

    pub fn role(&self, path: &Path) -> Option<Role> {
        let is_script = self.reach.files.contains(path);
        let named = is_script.then_some(Role::Settings);
        let named = named.or(self.setup_files.contains(path).then_some(Role::Test));
        self.roles.of(path).or(named).filter(|_| !self.roles.exceptions.matches(path))
    }
}
