//! `photofinish run`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::arguments::PlanArgs;
use super::follow::{Follower, exit_code};
use super::given::{Given, SpecArgs, show_for_approval};
use super::open;
use super::orders::start;
use super::output::{has_terminal, say};
use crate::app::Taste;
use crate::client;
use crate::config::Project;
use crate::model::{Strategy, Task};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: SpecArgs,
    #[command(flatten)]
    plan: PlanArgs,
    /// Run a Markdown plan: each of its tasks goes to a fresh agent, and the results are merged
    #[arg(long = "plan", value_name = "FILE", conflicts_with_all = ["text", "file", "strategy"])]
    outline: Option<PathBuf>,
    /// Print only the task's id, and return
    #[arg(long)]
    detach: bool,
}

pub async fn run(project: Project, mut args: Args) -> Result<ExitCode> {
    // A dashboard that cannot open must say so before the task has started.
    if !args.detach && has_terminal() {
        Taste::read(&project.user_file, &project.env)?;
    }
    if args.outline.is_some() {
        (args.spec.file, args.plan.strategy) = (args.outline, Some(Strategy::Plan));
    }
    let spec = match args.spec.read(&project).await? {
        Given::Own(spec) => *spec,
        Given::Outside(items) => {
            return show_for_approval(project, items, args.plan.choices(), args.detach).await;
        }
    };
    let proposal = args.plan.propose(&project, &spec, None)?;
    let (client, _) = client::connect(&project).await?;
    let id = client.add(spec).await?.id;
    start(&client, id, proposal).await?;
    drop(client);
    if args.detach {
        say(id)?;
    } else if has_terminal() {
        open::dashboard(project, Some(id)).await?;
    } else {
        let task = Follower::printing(&project, id).until(Task::is_settled).await?;
        return Ok(exit_code(&task));
    }
    Ok(ExitCode::SUCCESS)
}
