//! `photofinish add`

use anyhow::Result;

use super::given::{Given, SpecArgs, receive};
use super::output::say;
use crate::client;
use crate::config::Project;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: SpecArgs,
    /// Make a new task even if one has this issue, page or error already
    #[arg(long)]
    again: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let given = args.spec.read(project).await?;
    let (client, _) = client::connect(project).await?;
    match given {
        Given::Own(spec) => say(client.add(spec).await?.id)?,
        Given::Outside(items) => {
            for item in items {
                say(receive(&client, item, args.again).await?)?;
            }
        }
    }
    Ok(())
}
