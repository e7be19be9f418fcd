//! The `[guards]` settings.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::settings::Settings;
use crate::model::{GuardRules, Problem, REPOSITORY_FILE};
use crate::workers::guards::patterns;

/// Once landed, these run with the project's secrets.
const PROTECTED: [&str; 2] = ["/.github/workflows/", "/.gitlab-ci.yml"];
/// Above the largest lockfiles, and below what makes a clone slow for ever.
const MAX_FILE_MIB: u32 = 5;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GuardsEntry {
    /// Paths whose change flags a route, in gitignore syntax.
    #[schemars(with = "Option<Vec<String>>")]
    protected: Option<Spanned<Vec<String>>>,
    /// A larger file is objected to. Default: 5.
    max_file_mib: Option<NonZeroU32>,
}

impl Settings {
    pub fn guards(&self) -> Result<GuardRules, Problem> {
        let mut protected = PROTECTED.map(String::from).to_vec();
        if let Some((file, listed)) = self.find(|content| content.guards.protected.as_ref()) {
            patterns(listed.get_ref()).map_err(|error| file.problem(listed.span(), error))?;
            protected.clone_from(listed.get_ref());
        }
        // These decide how the next task is checked, and what it is handed.
        protected.extend([REPOSITORY_FILE, ".worktreeinclude"].map(|name| format!("/{name}")));
        let mib = self.value(|c| c.guards.max_file_mib).map_or(MAX_FILE_MIB, NonZeroU32::get);
        Ok(GuardRules { protected, max_file_bytes: u64::from(mib) << 20 })
    }
}
