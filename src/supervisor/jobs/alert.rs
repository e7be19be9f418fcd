//! Runs the user's alert command.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use crate::model::{Alert, Event, Exit, one_line};
use crate::workers::process::Launch;
use crate::workers::process::channel::Wiring;

const TIMEOUT: Duration = Duration::from_secs(30);

pub async fn send(context: &Context, alert: Alert) -> Result<()> {
    let task = context.task()?;
    let plan = &task.run().context("the task has no run")?.plan;
    let command = plan.alerts.command.as_ref().context("there is no alert command")?;
    // By variable and never within the command, so that a title stays text.
    let env = (context.common_env())
        .with("PHOTOFINISH_ALERT", alert.kind())
        .with("PHOTOFINISH_MESSAGE", alert.to_string())
        .with("PHOTOFINISH_TASK", task.id.to_string())
        .with("PHOTOFINISH_TITLE", &task.spec.title)
        .with("PHOTOFINISH_ROUTE", alert.route().map_or_default(|id| id.to_string()));
    let launch = Launch::shell(command, Path::new(&plan.origin.checkout), env);
    let output = context.capture(launch, Wiring::Merged)?.finish(TIMEOUT).await?;
    let said = one_line(&context.mask().hide(&output.streams.concat()), 200);
    ensure!(output.exit == Exit::Code(0), "the alert command failed ({}): {said}", output.exit);
    context.report(Event::Alerted);
    Ok(())
}
