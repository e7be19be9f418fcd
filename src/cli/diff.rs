//! `photofinish diff`

use std::io::{IsTerminal, Write, stdout};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::orders::connect_for;
use super::output::print_json;
use crate::config::Project;
use crate::model::{RouteId, plain};

#[derive(clap::Args)]
pub struct Args {
    route: RouteId,
    /// Show what turns the first route into this one
    other: Option<RouteId>,
    /// Print the files and the patch as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let (client, _) = connect_for(project, args.route.task).await?;
    let mut patch = client.patch(args.route, args.other).await?;
    if args.json {
        let files = project.repo.patched_files(&patch)?.into_iter().map(|(path, lines)| {
            let [added, removed] = [0, 1].map(|side| lines.map(|lines| lines[side]));
            json!({"path": path.to_string_lossy(), "added": added, "removed": removed})
        });
        let text = str::from_utf8(&patch).ok();
        return Ok(print_json(&json!({
            "files": Vec::from_iter(files),
            "patch": text,
            "patch_base64": text.is_none().then(|| BASE64_STANDARD.encode(&patch)),
        }))?);
    }
    if stdout().is_terminal() {
        patch = plain(&String::from_utf8_lossy(&patch)).into_bytes();
    }
    Ok(stdout().write_all(&patch)?)
}
