//! `photofinish trust`

use anyhow::Result;

use super::output::say;
use crate::client;
use crate::config::Project;

#[derive(clap::Args)]
pub struct Args {
    /// Accept instead the git settings and hooks that changed while agents were at work
    #[arg(long)]
    git: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    if args.git {
        let (client, _) = client::connect(project).await?;
        let names = client.trust_git(project.repo.checkout().into(), project.env.clone()).await?;
        if names.is_empty() {
            say("no git setting or hook is in dispute")?;
        }
        return Ok(names.lines().try_for_each(|name| say(format!("trusted {name}")))?);
    }
    let Some(settings) = project.repository_settings()? else {
        return Ok(say("this repository has no .photofinish.toml, so there is nothing to trust")?);
    };
    let (client, _) = client::connect(project).await?;
    client.trust(settings.digest).await?;
    say(format!("trusted {}", settings.path.display()))?;
    let width = settings.commands.iter().map(|(setting, _)| setting.chars().count()).max();
    for (setting, command) in &settings.commands {
        say(format!("  {setting:<0$}  {command}", width.unwrap_or(0)))?;
    }
    Ok(())
}
