//! How each kind of agent is started.

use std::path::Path;

use super::process::{Env, Launch};
use crate::model::Agent;

/// The prompt goes by file, since one argument holds only 128 KiB on Linux.
pub fn launch(agent: &Agent, prompt_file: &Path, cwd: &Path, env: Env) -> Launch {
    let (file, model) = (prompt_file.to_string_lossy(), agent.model.as_deref());
    let fill = |word: &String| {
        word.replace("{prompt_file}", &file).replace("{model}", model.unwrap_or_default())
    };
    let env = env.with("PHOTOFINISH_PROMPT_FILE", prompt_file);
    let env = match model {
        Some(model) => env.with("PHOTOFINISH_MODEL", model),
        None => env.without(["PHOTOFINISH_MODEL"]),
    };
    let mut words = agent.command.iter().map(fill);
    Launch::new(words.next().unwrap_or_default(), cwd, env).args(words)
}
