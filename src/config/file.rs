//! One settings file: its shape, and errors that point at a line of it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use toml::Spanned;

use super::course::{ComplexityEntry, StageEntry};
use super::definitions::AgentEntry;
use super::gates::{GateEntry, TestsEntry};
use super::guards::GuardsEntry;
use super::limits::LimitsEntry;
use super::preferences::{Keys, ThemeChoice};
use super::profiles::Profile;
use super::prompts::PromptEntry;
use super::roles::{CriticEntry, LoopEntry, Roles};
use super::rubric::RubricEntry;
use super::sandbox::SandboxEntry;
use super::shots::ShotsEntry;
use crate::model::{Problem, Strategy};
use crate::workers::text_file;

/// No settings come near this; a larger file is a mistake.
const MAX_FILE_BYTES: usize = 1 << 20;

/// The settings in `.photofinish.toml`, or in the user's `photofinish/config.toml`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "photofinish")]
pub struct Content {
    /// How the leader is chosen.
    pub strategy: Option<Strategy>,
    /// Agents of your own, and changes to the built-in ones, by name.
    #[schemars(with = "BTreeMap<String, AgentEntry>")]
    pub agents: BTreeMap<String, Spanned<AgentEntry>>,
    /// Who builds.
    pub roles: Roles,
    /// How much machinery each kind of task gets, by name.
    pub profiles: BTreeMap<String, Profile>,
    /// The steps of a pipeline.
    pub stages: Option<Vec<StageEntry>>,
    /// Who does the parts of a plan.
    pub complexity: ComplexityEntry,
    /// Who judges each snapshot, in order. Default: an installed agent of another vendor.
    pub critics: Option<Vec<CriticEntry>>,
    /// How each checkout is prepared.
    pub worktree: WorktreeEntry,
    /// The commands that must exit with 0. Default: those found in the project's files.
    #[schemars(with = "Option<Vec<GateEntry>>")]
    pub gates: Option<Vec<Spanned<GateEntry>>>,
    /// What counts as a test, and what is asked of new ones.
    pub tests: TestsEntry,
    /// What a route may not do.
    pub guards: GuardsEntry,
    /// Where gates, setup and servers may write.
    pub sandbox: SandboxEntry,
    /// Templates for the prompts, and files to include in them.
    pub prompt: PromptEntry,
    /// What a critic scores screenshots on.
    pub rubric: RubricEntry,
    /// How you are told that something needs you.
    pub alerts: AlertsEntry,
    /// What is photographed. Default: the dev server that is found, as advice only.
    #[schemars(with = "Option<ShotsEntry>")]
    pub shots: Option<Spanned<ShotsEntry>>,
    /// How many rounds a route gets, and with whom.
    #[serde(rename = "loop")]
    pub fix_loop: LoopEntry,
    /// Limits on how much runs at once, for how long and at what cost.
    pub limits: LimitsEntry,
    /// The dashboard's colours. Only in your own settings.
    #[schemars(with = "Option<ThemeChoice>")]
    pub theme: Option<Spanned<ThemeChoice>>,
    /// The keys of the dashboard's commands. Only in your own settings.
    #[schemars(with = "BTreeMap<String, Keys>")]
    pub keys: BTreeMap<String, Spanned<Keys>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorktreeEntry {
    /// Ignored paths to copy from your checkout, in gitignore syntax.
    pub copy: Option<Vec<String>>,
    /// Installs dependencies. Default: found from the lockfile. Empty: none.
    pub setup: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AlertsEntry {
    /// Runs with `PHOTOFINISH_MESSAGE` set, whether or not a dashboard is open.
    pub command: Option<String>,
    /// True: the dashboard rings no bell.
    pub silent: Option<bool>,
}

#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    pub text: String,
    pub content: Content,
    /// The same without types, for the agents, whose definitions are merged field by field.
    pub table: toml::Table,
}

impl File {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Problem> {
        read_text(path)?.map(|text| Self::parse(path, text)).transpose()
    }

    pub fn parse(path: &Path, text: String) -> Result<Self, Problem> {
        let table = text.parse().unwrap_or_default();
        let file = Self { path: path.into(), text, content: Content::default(), table };
        match toml::from_str(&file.text) {
            Ok(content) => Ok(Self { content, ..file }),
            Err(error) => {
                let problem = file.problem(error.span().unwrap_or_default(), error.message());
                // The message quotes the unknown word first, and then the known ones.
                let mut quoted = error.message().split('`').skip(1).step_by(2);
                let guess = quoted.next().and_then(|word| did_you_mean(word, quoted));
                Err(match guess.filter(|_| error.message().starts_with("unknown")) {
                    Some(guess) => problem.hint(guess),
                    None => problem,
                })
            }
        }
    }

    pub fn problem(&self, at: Range<usize>, what: impl std::fmt::Display) -> Problem {
        Problem::usage(format!("{}: {what}", self.place(at)))
    }

    /// As `path:line`.
    pub fn place(&self, at: Range<usize>) -> String {
        let line = self.text.bytes().take(at.start).filter(|byte| *byte == b'\n').count() + 1;
        format!("{}:{line}", self.path.display())
    }
}

/// In draft 7, which editors of TOML know best.
pub fn schema() -> serde_json::Value {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<Content>().into()
}

/// `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>, Problem> {
    match text_file::read(path, MAX_FILE_BYTES) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Problem::usage(format!("cannot read {}: {error}", path.display()))),
    }
}

/// Suggests the known word that `word` is most likely a slip for, if it is one.
pub fn did_you_mean<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let scored = known.map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate));
    let (distance, best) = scored.min()?;
    (1..=word.len().div_ceil(3)).contains(&distance).then(|| format!("did you mean `{best}`?"))
}
