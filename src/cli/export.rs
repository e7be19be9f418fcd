//! `photofinish export`

use std::io::{IsTerminal, Write, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::arguments::Target;
use super::orders::connect_for;
use super::output::print_file;
use crate::config::Project;
use crate::model::Problem;

#[derive(clap::Args)]
pub struct Args {
    /// A task, for `replay`; or a route, whose terminal is written as asciicast
    #[arg(value_name = "TASK|ROUTE")]
    target: Target,
    /// Write it here, or to standard output with -. Default: in the state folder
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the path as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, Args { target, output, json }: Args) -> Result<()> {
    let (task, route, name) = match target {
        Target::Task(task) => (task, None, format!("task-{task}.photofinish")),
        Target::Route(route) => (route.task, Some(route), format!("route-{route}.cast")),
    };
    let (client, _) = connect_for(project, task).await?;
    let bytes = client.export(task, route, project.environment()).await?;
    let file = output.unwrap_or_else(|| project.home.folder().join(name));
    if file.as_os_str() != "-" {
        std::fs::write(&file, bytes).with_context(|| format!("cannot write {}", file.display()))?;
        return Ok(print_file(&file, json)?);
    }
    if json {
        bail!(Problem::usage("the recording and the JSON cannot both go to standard output"));
    }
    if stdout().is_terminal() {
        bail!(
            Problem::usage("a recording is not for a terminal").hint("redirect it, or name a file")
        );
    }
    Ok(stdout().write_all(&bytes)?)
}
