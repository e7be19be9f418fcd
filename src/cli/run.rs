//! `photofinish run`

use std::process::ExitCode;

use anyhow::Result;

use super::follow::{Follower, exit_code};
use super::given::{Given, SpecArgs, show_for_approval};
use super::open;
use super::output::{has_terminal, say};
use super::shared::{PlanArgs, start};
use crate::client;
use crate::config::Project;
use crate::model::Task;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: SpecArgs,
    #[command(flatten)]
    plan: PlanArgs,
    /// Print only the task's id, and return
    #[arg(long)]
    detach: bool,
}

pub async fn run(project: Project, args: Args) -> Result<ExitCode> {
    let spec = match args.spec.read(&project).await? {
        Given::Own(spec) => spec,
        Given::Outside(items) => {
            return show_for_approval(project, items, args.plan.choices(), args.detach).await;
        }
    };
    let proposal = args.plan.propose(&project)?;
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
