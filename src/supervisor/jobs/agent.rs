//! Starts a builder in its route's terminal, or adopts it, and reports what it does.

use anyhow::{Context as _, Result, bail};

use super::context::{Context, attach};
use crate::model::{AgentEvent, Event, RouteId};
use crate::workers::agents::launch;
use crate::workers::process::Child;
use crate::workers::prompts;
use crate::workers::pty::{Signal, Status, StatusState, Terminal};

pub async fn attend(context: &Context, id: RouteId) -> Result<()> {
    let terminal = context.hub.terminal(id)?;
    let started = context.task()?.route(id)?.1.session.is_some_and(|session| session.started);
    let mut child = match context.hub.roster.take_orphan(context.job) {
        Some(mut child) => {
            child.hold(context.hold());
            child
        }
        None if started => {
            context.report(Event::Agent(AgentEvent::Lost));
            return Ok(());
        }
        None => start(context, id, &terminal).await?,
    };
    let mut attachment = attach(&terminal, &mut child)?;
    if !started {
        context.report(Event::Agent(AgentEvent::Started));
    }
    // The supervisor before us may have died between reading a status and acting on it.
    let heed = |status: Option<Status>| {
        status.and_then(event).map(|event| context.report(Event::Agent(event)))
    };
    heed(terminal.status());
    let exit = loop {
        tokio::select! {
            Some(signal) = attachment.signal() => if let Signal::Status(status) = signal {
                heed(Some(status));
            },
            exit = child.exited() => break exit,
        }
    };
    // What it left running would write behind the snapshot, and hold the port.
    child.stop().await;
    attachment.finish().await;
    match exit? {
        Some(exit) => context.report(Event::Agent(AgentEvent::Exited(exit))),
        None => bail!(terminal.tail(1)),
    }
    Ok(())
}

async fn start(context: &Context, id: RouteId, terminal: &Terminal) -> Result<Child> {
    let task = context.task()?;
    let prompt_file = context.records("round")?.join("prompt.md");
    let (of, file) = (task.clone(), prompt_file.clone());
    context.blocking(move || Ok(std::fs::write(file, prompts::builder(&of, id)?)?)).await?;

    let (run, route) = task.route(id)?;
    let place = route.place.as_ref().context("it has no worktree")?;
    let agent = run.plan.agent(route);
    let env = context.hub.environment(id.task).for_agent(agent)?;
    let env = context.child_env(env, Some(route), &place.worktree, place.port);
    terminal.banner(&format!("round {}", route.round));
    context.spawn_in(terminal, launch(agent, &prompt_file, &place.worktree, env))
}

/// A status with an id is about a part of the program, and counts only if it needs a person.
fn event(status: Status) -> Option<AgentEvent> {
    match status.state {
        StatusState::Blocked => {
            let question = status.message.or(status.kind);
            Some(AgentEvent::Asks(question.unwrap_or_else(|| "it waits for you".into())))
        }
        _ if status.id.is_some() => None,
        StatusState::Working => Some(AgentEvent::Works),
        StatusState::Done => Some(AgentEvent::Rests),
        StatusState::Idle | StatusState::Error | StatusState::Clear => None,
    }
}
