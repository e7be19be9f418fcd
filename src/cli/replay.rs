//! `photofinish replay`

use std::path::PathBuf;

use anyhow::Result;

use super::orders::connect_for;
use crate::app;
use crate::config::Project;
use crate::model::SPEEDS;
use crate::workers::recording::Exported;

#[derive(clap::Args)]
pub struct Args {
    /// A file that `export` wrote, or a task of this repository
    #[arg(value_name = "FILE|TASK")]
    recording: PathBuf,
    /// How many times as fast: 0.25, 0.5, 1, 2, 4, 8, 16 or 32
    #[arg(long, default_value = "1", value_parser = doublings)]
    speed: i8,
}

fn doublings(text: &str) -> Result<i8, &'static str> {
    let factor = text.trim_end_matches('x').parse::<f64>().ok();
    let found = SPEEDS.into_iter().find(|steps| Some(2f64.powi((*steps).into())) == factor);
    found.ok_or("give one of 0.25, 0.5, 1, 2, 4, 8, 16 and 32")
}

pub async fn run(Args { recording, speed }: Args) -> Result<()> {
    let task =
        recording.to_str().and_then(|text| text.parse().ok()).filter(|_| !recording.exists());
    let recording = match task {
        None => Exported::read(&recording)?,
        Some(task) => {
            let project = Project::here()?;
            let (client, _) = connect_for(&project, task).await?;
            Exported::unpack(&client.export(task, None, project.environment()).await?[..])?
        }
    };
    app::replay(recording, speed).await
}
