//! The `[sandbox]` settings.

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::agents::Catalogue;
use super::file::did_you_mean;
use crate::model::{Gate, Problem, SETUP, SHOTS, SandboxRules};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SandboxEntry {
    /// More paths that confined commands may write to. Each begins with `/` or `~/`.
    #[schemars(with = "Option<Vec<String>>")]
    pub writable: Option<Vec<Spanned<String>>>,
    /// What runs unconfined: gates by name, `setup` and `shots`.
    #[schemars(with = "Option<Vec<String>>")]
    pub free: Option<Vec<Spanned<String>>>,
}

impl Catalogue<'_> {
    pub fn sandbox(&self, gates: &[Gate]) -> Result<SandboxRules, Problem> {
        let mut rules = SandboxRules::default();
        if let Some((file, paths)) = self.settings.find(|it| it.sandbox.writable.as_ref()) {
            for path in paths {
                if !["/", "~/"].iter().any(|start| path.get_ref().starts_with(start)) {
                    let what = "a path in [sandbox] `writable` must begin with `/` or `~/`";
                    return Err(file.problem(path.span(), what));
                }
                rules.writable.push(path.get_ref().clone());
            }
        }
        if let Some((file, names)) = self.settings.find(|it| it.sandbox.free.as_ref()) {
            let steps = || gates.iter().map(|gate| gate.name.as_str()).chain([SETUP, SHOTS]);
            for spanned in names {
                let name = spanned.get_ref();
                // The user's file serves every repository, so only a likely slip is refused.
                if let Some(guess) = did_you_mean(name, steps())
                    && file.path.starts_with(self.checkout)
                {
                    let problem =
                        file.problem(spanned.span(), format!("there is no gate `{name}`"));
                    return Err(problem.hint(guess));
                }
                rules.free.push(name.clone());
            }
        }
        for name in self.names() {
            let Some(agent) = self.define(name).ok().filter(|it| it.entry.sandbox) else {
                continue;
            };
            if agent.entry.command.is_none() {
                let what = format!("agent `{name}` cannot take `sandbox`: it has no `command`");
                return Err(agent.problem(what).hint("a built-in agent keeps its own sandbox"));
            }
            rules.agents.push(name.into());
        }
        Ok(rules)
    }
}
