//! Starts a builder's process on a new conversation or on the one that it had.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::tell;
use crate::model::{AgentEvent, Delivery, Route, RouteId};
use crate::supervisor::jobs::Context;
use crate::workers::agents::builder::{self, Opening};
use crate::workers::agents::{Start, message};
use crate::workers::process::Child;
use crate::workers::prompts;
use crate::workers::pty::Terminal;

/// How the rule above a builder's output begins.
pub const BANNER: &str = "round";

pub async fn start(context: &Context, id: RouteId, terminal: &Terminal) -> Result<Child> {
    context.look_before_work().await;
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    let agent = run.plan.agent(route).clone();
    let earlier = route.conversation().filter(|conversation| conversation.begun);
    let opening = match (agent.cli(), earlier.and_then(|earlier| earlier.id.clone())) {
        (Some(cli), Some(id)) if !cli.builder.resume.is_empty() => Opening::Resume(id),
        (Some(cli), _) => Opening::new(cli),
        (None, _) => Opening::New(None),
    };
    if let Opening::New(id) = &opening {
        tell(context, AgentEvent::Opens(id.clone()));
    }

    let place = route.place.clone().context("it has no worktree")?;
    let env = context.hub.environment(id.task).for_agent(&agent)?;
    let env = context.child_env(env, Some(route), &place.worktree, place.port);
    let (gates, files) = (run.plan.gates.clone(), files(context, context.task()?.route(id)?.1));
    let (prompt, prompt_file) = prompt(context, id, BANNER).await?;
    let launch = context.blocking(move || {
        let (prompt_file, cwd, files) = (&*prompt_file, &*place.worktree, &*files);
        builder::launch(
            &Start { agent: &agent, prompt_file, cwd, files, env },
            &opening,
            &gates,
            &prompt,
        )
    });
    let (launch, given) = launch.await?;
    let launch = context.confine_agent(run.plan.agent(route), launch).await?;
    tell(context, AgentEvent::Delivery(if given { Delivery::Given } else { Delivery::Due }));
    terminal.banner(&format!("{BANNER} {}", route.round));
    context.spawn_in(terminal, launch)
}

/// This round's prompt as the agent is to get it, and the file that keeps it.
pub async fn prompt(context: &Context, id: RouteId, folder: &str) -> Result<(String, PathBuf)> {
    let (task, file) = (context.task()?, context.records(folder)?.join("prompt.md"));
    // A follow-up that was waiting has overtaken any question of the last round.
    let _ = std::fs::remove_file(context.hub.home.worktree(id).join(prompts::QUESTION_FILE));
    let write = move || {
        let (run, route) = task.route(id)?;
        let heard = route.conversation().and_then(|conversation| conversation.heard);
        let prompt = match heard {
            Some(round) if round + 1 == route.round => prompts::continuation(&task, id)?,
            _ => prompts::builder(&task, id)?,
        };
        let prompt =
            run.plan.agent(route).cli().map_or(prompt.clone(), |cli| message(cli, &prompt));
        std::fs::write(&file, &prompt)?;
        Ok((prompt, file))
    };
    context.blocking(write).await
}

/// The folder for the present conversation's own files.
pub fn files(context: &Context, route: &Route) -> PathBuf {
    context.hub.home.conversation(route.id, route.talk.conversations.len())
}
