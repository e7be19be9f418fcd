//! Puts a job's command in the sandbox.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::context::Context;
use crate::model::{Agent, Denial};
use crate::workers::process::Launch;
use crate::workers::sandbox::{Places, Sandbox};

impl Context {
    /// Confines a step of the checks to its folder, unless it is free by now.
    pub async fn confine(&self, step: &str, launch: Launch) -> Result<Launch> {
        let is_free = self.task()?.run().is_some_and(|run| !run.plan.sandbox.confines(step));
        if is_free { Ok(launch) } else { self.sandboxed(launch).await }
    }

    pub async fn confine_agent(&self, agent: &Agent, launch: Launch) -> Result<Launch> {
        let task = self.task()?;
        let opts_in = task.run().is_some_and(|run| run.plan.sandbox.agents.contains(&agent.name));
        if opts_in { self.sandboxed(launch).await } else { Ok(launch) }
    }

    /// The refusals in `output` that the sandbox of a command in `cwd` explains.
    pub async fn denials(
        &self,
        sandbox: Option<Sandbox>,
        output: String,
        cwd: &Path,
    ) -> Result<Vec<Denial>> {
        let (Some(sandbox), cwd) = (sandbox, cwd.to_owned()) else { return Ok(Vec::new()) };
        self.blocking(move || Ok(sandbox.denials(&output, &cwd))).await
    }

    async fn sandboxed(&self, launch: Launch) -> Result<Launch> {
        let task = self.task()?;
        let run = task.run().context("the task has no run")?;
        let (repo, listed) = (self.repo(run), run.plan.sandbox.writable.clone());
        // The folder above holds the state of the user's other repositories.
        let state = self.hub.home.folder().parent().map(Path::to_owned);
        self.blocking(move || {
            let mut own = repo.own_places(launch.cwd.as_ref());
            let pictures = launch.env.get("PHOTOFINISH_SHOTS_DIR").map(PathBuf::from);
            own.extend(
                pictures.filter(|it| state.as_ref().is_some_and(|ours| it.starts_with(ours))),
            );
            let users = [repo.checkout(), repo.common_dir()].map(Path::to_owned);
            let users = users.into_iter().chain(state).collect();
            let sandbox = Places { env: &launch.env, own, users, listed: &listed }.sandbox();
            Ok(Launch { sandbox, ..launch })
        })
        .await
    }
}
