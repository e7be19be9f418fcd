//! `photofinish stats`

use anyhow::Result;

use super::output::{print_json, say};
use crate::client;
use crate::config::Project;
use crate::model::{Stats, aligned};

#[derive(clap::Args)]
pub struct Args {
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let stats = if project.home.ledger().exists() {
        client::connect(project).await?.0.stats().await?
    } else {
        Stats::default()
    };
    if args.json {
        return Ok(print_json(&serde_json::to_value(&stats)?)?);
    }
    say(stats.headline())?;
    Ok(stats
        .tables()
        .iter()
        .try_for_each(|table| say(format!("\n{}", aligned(table).join("\n"))))?)
}
