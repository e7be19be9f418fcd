//! An agent CLI as data: how to start it, how it says what it does, and where it keeps count.
//!
//! Strings marked as templates are rendered by `workers::agents`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cli {
    pub program: String,
    pub vendor: String,
    /// The folder of its own state.
    pub home: String,
    /// What to do about a login problem.
    pub login: Option<String>,
    /// The template of a shell command that succeeds if it surely has no login. Empty: none.
    #[serde(default)]
    pub logged_out: String,
    /// Shell commands, with `*` for any text, that a builder may run besides the gates.
    pub allow: Vec<String>,
    /// Those that it may never run.
    pub deny: Vec<String>,
    /// Names of files and folders through which a checkout could steer a critic.
    pub steering: Vec<String>,
    /// It takes `@word` in a prompt for a file to attach, unless a backslash comes first.
    pub escape_at: bool,
    pub builder: BuilderMode,
    pub critic: CriticMode,
}

/// Its interactive interface.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BuilderMode {
    /// Templates, as are `extra`, `start`, `resume`, `prompt`, and the values of `env` and `files`.
    pub args: Vec<String>,
    /// The user's own, after `args`.
    pub extra: Vec<String>,
    /// Added for a new conversation.
    pub start: Vec<String>,
    /// Added to go on with a conversation. Empty: it cannot.
    pub resume: Vec<String>,
    /// Added to hand over the first prompt. Empty: it is pasted.
    pub prompt: Vec<String>,
    /// It reads the first prompt from standard input.
    pub stdin: bool,
    pub env: BTreeMap<String, String>,
    /// Written into a folder outside the worktree, by name.
    pub files: BTreeMap<String, String>,
    pub titles: Titles,
    /// How a line of its screen begins that tells of an error.
    pub error_line: Option<String>,
    /// How a reply begins, for a program that ends a failed turn as it ends any other.
    pub reply_line: Option<String>,
    /// Text of the dialogs that mean it cannot go on, by cause.
    pub login_dialogs: Vec<String>,
    pub limit_dialogs: Vec<String>,
    /// Where to read the id of a conversation, if it cannot be given one.
    pub index: Option<Index>,
    pub usage: Vec<Meter>,
}

/// How its window title begins in each state. Status reports outrank these.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Titles {
    pub working: Vec<String>,
    pub asking: Vec<String>,
    pub resting: Vec<String>,
}

/// JSON lines that pair conversations with their folders.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Index {
    /// A template, with `*` for any name.
    pub file: String,
    pub id: Pointer,
    pub folder: Pointer,
}

/// Its headless run, with the prompt on standard input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CriticMode {
    /// These arguments leave it no way to write.
    pub read_only: bool,
    /// Templates, as are `extra`, `image`, `mention`, and the values of `env` and `files`.
    pub args: Vec<String>,
    pub extra: Vec<String>,
    /// Added for each screenshot.
    pub image: Vec<String>,
    /// Added to the prompt for each screenshot.
    pub mention: Option<String>,
    pub env: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
    /// Where the report is in its JSON output, best first. Empty: the output is the report.
    pub answer: Vec<Pointer>,
    /// The values that mark a document as the one with the answer.
    pub answer_if: BTreeMap<Pointer, String>,
    /// Where it says why it failed, besides standard error.
    pub error: Vec<Pointer>,
    pub usage: Vec<Meter>,
}

/// Figures in JSON documents. Those at several pointers are added up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Meter {
    /// A template, with `*` for any name. None: a critic's standard output.
    pub file: Option<String>,
    /// Documents are added up, once for each value here. None: the last one holds the total.
    pub each: Option<Pointer>,
    pub input: Vec<Pointer>,
    pub output: Vec<Pointer>,
    /// In US dollars.
    pub cost: Vec<Pointer>,
}

/// A JSON pointer, such as `/usage/input_tokens`, in which a step may be `*`.
pub type Pointer = String;
