//! `photofinish report`

use std::path::PathBuf;

use anyhow::Result;

use super::orders::connect_for;
use super::output::print_file;
use crate::config::Project;
use crate::model::TaskId;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    task: TaskId,
    /// Write it here, instead of in the state folder
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the path as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let (client, _) = connect_for(project, args.task).await?;
    let file = args.output.unwrap_or_else(|| project.home.report(args.task));
    report::write(&client, project.name(), args.task, file.clone()).await?;
    Ok(print_file(&file, args.json)?)
}
