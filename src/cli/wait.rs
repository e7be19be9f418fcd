//! `photofinish wait`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::follow::{Follower, exit_code};
use super::orders::connect_for;
use super::output::{has_terminal, note, print_json};
use crate::config::Project;
use crate::model::{Task, TaskId};
use crate::protocol::document;

const TIMED_OUT: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    /// Give up after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Then print the task's status as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<ExitCode> {
    let code = wait(project, &args).await?;
    if args.json {
        let (client, _) = connect_for(project, args.task).await?;
        print_json(&document::whole(&client.status(Some(args.task)).await?))?;
    }
    Ok(code)
}

async fn wait(project: &Project, args: &Args) -> Result<ExitCode> {
    let follow = if has_terminal() && !args.json { Follower::printing } else { Follower::quiet };
    let mut follower = follow(project, args.task);
    let limit = args.timeout.unwrap_or(Duration::MAX);
    if let Ok(task) = tokio::time::timeout(limit, follower.until(Task::is_settled)).await {
        return Ok(exit_code(&*task?));
    }
    // However short the limit, a task that is at rest has not timed out.
    let (client, _) = connect_for(project, args.task).await?;
    let task = client.task(args.task).await?;
    if task.is_settled() {
        return Ok(exit_code(&task));
    }
    note(format!("task {} is not at rest after {limit:?}", args.task));
    Ok(ExitCode::from(TIMED_OUT))
}

fn seconds(text: &str) -> Result<Duration, String> {
    let number = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    number.or_else(|| humantime::parse_duration(text).ok()).ok_or("give a number of seconds".into())
}
