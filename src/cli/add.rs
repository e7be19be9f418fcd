//! `photofinish add`

use anyhow::Result;

use super::given::{Given, SpecArgs, receive};
use super::output::say;
use super::triage;
use crate::client;
use crate::config::Project;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: SpecArgs,
    /// Make a new task even if one has this issue, page or error already
    #[arg(long)]
    again: bool,
    /// Do not ask the writer to classify and draft
    #[arg(long)]
    no_triage: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let given = args.spec.read(project).await?;
    let (client, _) = client::connect(project).await?;
    let mut untriaged = Vec::new();
    match given {
        Given::Own(spec) => {
            let task = client.add(*spec).await?;
            untriaged.extend(task.spec.wants_triage().then_some(task.id));
            say(task.id)?;
        }
        Given::Outside(items) => {
            for item in items {
                let (id, arrival) = receive(&client, item, args.again).await?;
                untriaged.extend(arrival.is_new().then_some(id));
                say(id)?;
            }
        }
    }
    if args.no_triage { Ok(()) } else { triage::begin(project, &client, &untriaged).await }
}
