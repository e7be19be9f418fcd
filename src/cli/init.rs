//! `photofinish init`

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::output::{note, print_json, say};
use crate::client;
use crate::config::{Project, digest};
use crate::model::{Problem, REPOSITORY_FILE};

#[derive(clap::Args)]
pub struct Args {
    /// Print the settings, and write nothing
    #[arg(long)]
    show: bool,
    /// Print them as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let path = project.repo.checkout().join(REPOSITORY_FILE);
    if path.symlink_metadata().is_ok() {
        let problem = Problem::new(format!("{} exists already", path.display()));
        bail!(problem.hint("edit it, or move it away to start again"));
    }
    let findings = project.findings()?;
    let text = findings.settings();
    if !args.show {
        // It holds only what would run without it.
        client::connect(project).await?.0.trust(digest(&text)).await?;
        let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    if args.json {
        let settings: toml::Table = text.parse()?;
        print_json(&json!({"file": path.to_string_lossy(), "settings": settings}))?;
    } else {
        say(text.trim_end())?;
    }
    if let Err(problem) = &findings.lanes {
        note(format!(
            "{problem}; {}",
            problem.hint.as_deref().unwrap_or("see `photofinish doctor`")
        ));
    }
    if !args.show {
        note(format!("wrote and trusted {}; `photofinish` opens the dashboard", path.display()));
    }
    Ok(())
}
