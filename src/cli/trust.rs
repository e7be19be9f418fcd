//! `photofinish trust`

use anyhow::Result;

use super::output::say;
use crate::client;
use crate::config::Project;

pub async fn run(project: &Project) -> Result<()> {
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
