//! The variables that a task's children get.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Env;
use crate::model::{Agent, Problem};

/// Held in memory only: by the supervisor, and by the keeper in case the supervisor dies.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Environment {
    /// That of the command that started the task.
    pub common: Env,
    /// Each agent's own variables from the settings, by its name.
    pub agents: BTreeMap<String, Env>,
}

impl Environment {
    pub fn all(&self) -> impl Iterator<Item = &Env> {
        self.agents.values().chain([&self.common])
    }

    pub fn for_agent(&self, agent: &Agent) -> Result<Env, Problem> {
        agent.variables.iter().try_fold(self.common.clone(), |env, name| {
            let value = self.agents.get(&agent.name).and_then(|own| own.get(name));
            let value = value.ok_or_else(|| {
                Problem::new(format!("agent {} has no value for {name}", agent.name)).hint(
                    "values are never stored: set it in the agent's `env`, then restore the route",
                )
            })?;
            Ok(env.with(name, value))
        })
    }
}
