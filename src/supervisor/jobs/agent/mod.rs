//! Starts a builder in its route's terminal, or adopts it, and stays with it while it lives.
//!
//! Nothing here remembers what it has reported. Each pass compares the route's stored state with
//! what the agent last signalled, so a supervisor that takes over comes to the same conclusions.

mod attendant;
mod courier;
mod screen;
mod start;
mod vigil;

use std::time::Instant;

use anyhow::Result;
use futures::FutureExt;
use tokio::time::sleep_until;

use self::attendant::Attendant;
use super::context::{Context, attach};
use crate::model::{AgentEvent, Event, Exit, RouteId};
use crate::workers::process::{Child, Unguarded};
use crate::workers::pty::Attachment;

pub async fn attend(context: &Context, id: RouteId) -> Result<()> {
    let terminal = context.hub.terminal(id)?;
    let task = context.task()?;
    let (_, route) = task.route(id)?;
    let mut child = match context.hub.roster.take_orphan(context.job) {
        Some(mut child) => {
            child.hold(context.hold());
            child
        }
        None if let Some(exit) = route.session.and_then(|session| session.ended) => {
            let mut attendant = Attendant::new(context, id, terminal)?;
            attendant.count().await?;
            context.look_after_exit(id).await;
            return attendant.part(Some(exit));
        }
        None if route.session.is_some_and(|session| session.started) || !route.is_in_turn() => {
            tell(context, AgentEvent::Lost);
            return Ok(());
        }
        None => start::start(context, id, &terminal).await?,
    };
    drop(task);
    let mut attachment = attach(&terminal, &mut child)?;
    tell(context, AgentEvent::Started);
    let mut attendant = Attendant::new(context, id, terminal)?;
    let exit = stay(context, &mut attendant, &mut attachment, &child).await;
    // Stopping it makes the keeper forget it, and the next supervisor would take it for lost.
    if let Ok(Some(exit)) = exit {
        tell(context, AgentEvent::Ended(exit));
    }
    // What it left running would write behind the snapshot, and hold the port.
    child.stop().await;
    attachment.finish().await;
    drain(&mut attendant, &mut attachment);
    attendant.count().await?;
    // A turn that is handed in has a look of its own.
    if !matches!(exit, Ok(Some(Exit::Code(0)))) || !context.task()?.route(id)?.1.is_in_turn() {
        context.look_after_exit(id).await;
    }
    if exit.as_ref().is_err_and(anyhow::Error::is::<Unguarded>) {
        tell(context, AgentEvent::Lost);
        return Ok(());
    }
    attendant.part(exit?)
}

/// Returns how the process ended: `None` if it never started, and a timeout if it was idle for long.
async fn stay(
    context: &Context,
    attendant: &mut Attendant<'_>,
    attachment: &mut Attachment,
    child: &Child,
) -> Result<Option<Exit>> {
    let mut changes = context.hub.changes();
    loop {
        attendant.prepare().await?;
        // From here to the next `await`, no dialog can open unheard.
        drain(attendant, attachment);
        let mut alarm = Alarm::default();
        if attendant.is_forgotten(&mut alarm)? {
            return Ok(Some(Exit::TimedOut));
        }
        attendant.act(&mut alarm)?;
        let rings = async {
            match alarm.0 {
                Some(time) => sleep_until(time.into()).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            exit = child.exited() => return exit,
            Some(signal) = attachment.signal() => attendant.hear(&signal),
            _ = changes.changed() => {}
            () = rings => {}
        }
    }
}

fn drain(attendant: &mut Attendant, attachment: &mut Attachment) {
    while let Some(signal) = attachment.signal().now_or_never().flatten() {
        attendant.hear(&signal);
    }
}

fn tell(context: &Context, event: AgentEvent) {
    context.report(Event::Agent(event));
}

/// The earliest time at which something should be looked at again.
#[derive(Default)]
struct Alarm(Option<Instant>);

impl Alarm {
    fn set(&mut self, time: Instant) {
        self.0 = Some(self.0.map_or(time, |earlier| earlier.min(time)));
    }

    /// Whether `wait` has passed since then. If not, the alarm is set for when it has.
    fn passed(&mut self, since: Instant, wait: std::time::Duration) -> bool {
        let Some(time) = since.checked_add(wait) else { return false };
        let passed = time <= Instant::now();
        if !passed {
            self.set(time);
        }
        passed
    }
}
