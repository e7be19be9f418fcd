//! `photofinish add`

use anyhow::Result;

use super::output::say;
use super::shared::SpecArgs;
use crate::client;
use crate::config::Project;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: SpecArgs,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let spec = args.spec.read()?;
    let (client, _) = client::connect(project).await?;
    Ok(say(client.add(spec).await?.id)?)
}
