//! Asks a CLI whether it lacks a login, without starting a conversation.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::template::Values;
use crate::model::Cli;
use crate::workers::process::{Env, Launch};

/// With no answer by then, the agent is started and shows for itself.
pub const LIMIT: Duration = Duration::from_secs(10);

/// The command that succeeds if it surely has no login for work in `checkout`. It runs in
/// `empty`, since a program that does not know the question might take it for a task.
pub fn lack(cli: &Cli, checkout: &Path, empty: &Path, env: Env) -> Result<Option<Launch>> {
    // The user's own arguments may bring a provider or a key.
    if cli.logged_out.is_empty() || !cli.builder.extra.is_empty() {
        return Ok(None);
    }
    let values = Values::new(cli, checkout, empty).with("program", cli.program.as_str());
    Ok(Some(Launch::shell(&values.render(&cli.logged_out)?, empty, env)))
}
