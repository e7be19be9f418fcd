//! Starts a builder's own interface, and reads what it records. All of it blocks.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::template::Values;
use super::{Start, records};
use crate::model::{Cli, Gate, Program, Usage};
use crate::workers::process::Launch;

/// One argument holds 128 KiB on Linux. A longer prompt is pasted.
const MAX_ARGUMENT_BYTES: usize = 100_000;

/// Which conversation a process is for.
pub enum Opening {
    /// With the id that it is to have, if the program takes one.
    New(Option<String>),
    Resume(String),
}

impl Opening {
    pub fn new(cli: &Cli) -> Self {
        Self::New(cli.builder.index.is_none().then(|| uuid::Uuid::new_v4().to_string()))
    }
}

/// Also says whether the prompt goes with the launch. If not, it is yet to be pasted.
pub fn launch(
    start: &Start,
    opening: &Opening,
    gates: &[Gate],
    prompt: &str,
) -> Result<(Launch, bool)> {
    let cli = match &start.agent.program {
        Program::Command(words) => return Ok((start.command(words), true)),
        Program::Cli(cli) => cli,
    };
    let mode = &cli.builder;
    let (conversation, opens) = match opening {
        Opening::New(id) => (id.as_deref(), &mode.start),
        Opening::Resume(id) => (Some(id.as_str()), &mode.resume),
    };
    let allow = gates.iter().flat_map(|gate| patterns(&gate.run)).chain(cli.allow.clone());
    let values = Values::new(cli, start.cwd, start.files)
        .with("model", start.agent.model.clone())
        .with("conversation", conversation)
        .with("resumed", matches!(opening, Opening::Resume(_)))
        .with("allow", Vec::from_iter(allow))
        .with("deny", cli.deny.clone())
        .with("prompt", prompt);
    let handed =
        values.arguments(mode.prompt.iter().filter(|_| prompt.len() <= MAX_ARGUMENT_BYTES))?;
    let as_argument = !handed.is_empty();
    let args =
        [values.arguments(mode.args.iter().chain(&mode.extra).chain(opens))?, handed].concat();
    let launch = values.prepare(start, cli, &mode.files, &mode.env)?.args(args);
    Ok(if mode.stdin { (start.piped(launch), true) } else { (launch, as_argument) })
}

/// Permission rules are matched against each command of a line, so each gets its own, with any
/// further arguments. A line with quotes or expansions is not taken apart.
fn patterns(line: &str) -> Vec<String> {
    let is_plain = !line.contains(['\'', '"', '`', '(', '\\', '<', '>']);
    let commands = line.split(|c| is_plain && matches!(c, '&' | '|' | ';' | '\n'));
    let commands = commands.map(str::trim).filter(|command| !command.is_empty());
    commands.flat_map(|command| [command.into(), format!("{command} *")]).collect()
}

/// Where one conversation's records are.
pub struct Records {
    pub cli: Cli,
    pub cwd: PathBuf,
    pub files: PathBuf,
    pub id: Option<String>,
    /// Earlier conversations in the same folder.
    pub others: Vec<String>,
    /// No file that is older can be about it.
    pub since: SystemTime,
}

impl Records {
    /// Its id, if that is known by now, and its usage so far.
    pub fn read(self) -> Result<(Option<String>, Usage)> {
        let values = Values::new(&self.cli, &self.cwd, &self.files);
        let Some(id) = self.id.clone().map_or_else(|| self.find(&values), |id| Ok(Some(id)))?
        else {
            return Ok((None, Usage::default()));
        };
        let values = values.with("conversation", id.as_str());
        let mut usage = Usage::default();
        for meter in &self.cli.builder.usage {
            for file in values.matches(meter.file.as_deref().unwrap_or_default())? {
                usage = usage + records::measure(meter, records::lines(&file));
            }
        }
        Ok((Some(id), usage))
    }

    /// Not "the last conversation": to some programs, all of a repository's worktrees are one.
    fn find(&self, values: &Values) -> Result<Option<String>> {
        let Some(index) = &self.cli.builder.index else { return Ok(None) };
        let folder = Some(values.render("{{ folder }}")?);
        let is_recent = |file: &Path| {
            file.metadata().and_then(|it| it.modified()).is_ok_and(|t| t >= self.since)
        };
        let files = values.matches(&index.file)?.into_iter().filter(|file| is_recent(file));
        let lines = files.flat_map(|file| records::lines(&file));
        let here = lines.filter(|line| records::text(line, &index.folder) == folder);
        let ids = here.filter_map(|line| records::text(&line, &index.id));
        Ok(ids.filter(|id| !self.others.contains(id)).last())
    }
}

#[cfg(test)]
mod tests {
    use super::patterns;

    #[test]
    fn each_command_of_a_gate_is_allowed() {
        assert_eq!(patterns("make && npm test"), ["make", "make *", "npm test", "npm test *"]);
        assert_eq!(patterns("grep 'a|rm' b"), ["grep 'a|rm' b", "grep 'a|rm' b *"]);
    }
}
