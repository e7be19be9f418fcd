//! Agents' programs: how they are started, what they signal, and what their records say.

pub mod builder;
pub mod critic;
mod draft;
mod listener;
pub mod login;
mod records;
mod template;

use std::ffi::OsString;
use std::path::Path;

pub use draft::Draft;
pub use listener::{Activity, Listener};

use super::process::{Env, Launch};
use crate::model::{Agent, Cli};

/// What every start of an agent is given.
pub struct Start<'a> {
    pub agent: &'a Agent,
    pub prompt_file: &'a Path,
    pub cwd: &'a Path,
    /// For the files of its definition. It is outside every checkout.
    pub files: &'a Path,
    pub env: Env,
}

impl Start<'_> {
    /// The prompt goes by file, since one argument holds only 128 KiB on Linux.
    fn command(&self, words: &[String]) -> Launch {
        let (file, model) = (self.prompt_file.to_string_lossy(), self.agent.model.as_deref());
        let mut words = words.iter().map(|word| {
            word.replace("{prompt_file}", &file).replace("{model}", model.unwrap_or_default())
        });
        self.launch(&words.next().unwrap_or_default()).args(words)
    }

    fn launch(&self, program: &str) -> Launch {
        let env = self.env.clone().with("PHOTOFINISH_PROMPT_FILE", self.prompt_file);
        let env = match &self.agent.model {
            Some(model) => env.with("PHOTOFINISH_MODEL", model),
            None => env.without(["PHOTOFINISH_MODEL"]),
        };
        Launch::new(program, self.cwd, env)
    }

    /// The same launch, reading the prompt from standard input.
    fn piped(&self, launch: Launch) -> Launch {
        let shell = ["-c".into(), r#"exec "$@" < "$0""#.into(), self.prompt_file.into()];
        let args: Vec<OsString> =
            shell.into_iter().chain([launch.program]).chain(launch.args).collect();
        Launch { program: "/bin/sh".into(), args, ..launch }
    }
}

/// The prompt in a form that the program takes as a message and nothing else.
pub fn message(cli: &Cli, prompt: &str) -> String {
    // At the start of a message, `/` names a command and `!` runs one in the shell.
    let lead = if prompt.starts_with(char::is_alphanumeric) { "" } else { "Your task:\n\n" };
    let mut text = format!("{lead}{}\n", prompt.trim_end()).replace('\0', "");
    if cli.escape_at && text.contains('@') {
        text = text.replace('@', r"\@")
            + "\nThe backslash before each at sign is not part of the text.\n";
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_never_taken_for_a_command_or_a_mention() {
        assert_eq!(message(&Cli::default(), "!rm a@b"), "Your task:\n\n!rm a@b\n");
        let escaping = Cli { escape_at: true, ..Cli::default() };
        assert!(message(&escaping, "See @secret").starts_with("See \\@secret\n"));
    }
}
