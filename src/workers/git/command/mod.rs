//! Calls of the `git` program: what goes in, and the forms in which the answer is wanted.

mod bounded;
mod place;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use self::bounded::Output;
pub use self::place::{NO_MAINTENANCE, Place};

/// Holds the index listing of about two million files.
const MAX_OUTPUT: u64 = 256 << 20;

/// They are about the real settings or the real folders, and convert no file.
const UNVETTED: [&str; 5] = ["config", "var", "version", "check-ref-format", "worktree"];
/// They run no program unless it is to fetch what a partial clone lacks. So on a full disk, where
/// no settings can be frozen, they can do without both.
const READ_HISTORY: [&str; 6] =
    ["diff-tree", "for-each-ref", "ls-tree", "merge-base", "rev-list", "rev-parse"];

/// One call of git.
#[must_use]
pub struct Git {
    place: Place,
    /// Each is `key=value`.
    settings: Vec<OsString>,
    /// The first is the command's name.
    args: Vec<OsString>,
    input: Vec<u8>,
    held: Option<File>,
}

impl Git {
    fn new<'a>(
        place: Place,
        settings: Vec<OsString>,
        args: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let args = args.into_iter().map(OsString::from).collect();
        Self { place, settings, args, input: Vec::new(), held: None }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().into());
        self
    }

    pub fn config(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.settings.push([key.as_ref(), value.as_ref()].join(OsStr::new("=")));
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Gives git a locked file in place of its input, so that the lock lasts while git does.
    pub fn holding(self, file: File) -> Self {
        Self { held: Some(file), ..self }
    }

    /// Gives git these paths on standard input, in the form that `-z --stdin` reads.
    pub fn input_paths(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let ended = |path: &Path| [path.as_os_str().as_bytes(), b"\0"].concat();
        self.input(paths.into_iter().flat_map(|path| ended(path.as_ref())).collect::<Vec<_>>())
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.whole()?.success()
    }

    pub fn text(self) -> Result<String> {
        Ok(line(&self.bytes()?))
    }

    /// The one path that the command prints.
    pub fn path(self) -> Result<PathBuf> {
        let bytes = self.bytes()?;
        Ok(path_from(bytes.trim_suffix(b"\n")))
    }

    /// The paths that a command with `-z` prints.
    pub fn paths(self) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.bytes()?).map(path_from).collect())
    }

    /// For the commands whose exit status 1 means "no": the verdict, and what was printed.
    pub fn verdict(self) -> Result<(bool, Vec<u8>)> {
        let output = self.whole()?;
        match output.status.code() {
            Some(1) => Ok((false, output.stdout)),
            _ => Ok((true, output.success()?)),
        }
    }

    /// What was printed, unless the verdict is "no".
    pub fn answer(self) -> Result<Option<String>> {
        let (yes, stdout) = self.verdict()?;
        Ok(yes.then(|| line(&stdout)))
    }

    fn name(&self) -> String {
        self.args.first().map_or_default(|name| name.to_string_lossy().into())
    }

    fn whole(self) -> Result<Output> {
        let name = self.name();
        self.at_most(MAX_OUTPUT)?.with_context(|| format!("git {name} printed too much"))
    }

    /// Runs the command, and gives `None` if it prints more than `limit` bytes.
    pub fn at_most(self, limit: u64) -> Result<Option<Output>> {
        Ok(Some(self.cut_after(limit)?).filter(|output| output.stdout.len() as u64 <= limit))
    }

    /// About `limit` bytes of what the command prints, and whether that is all.
    pub fn start_of(self, limit: u64) -> Result<(Vec<u8>, bool)> {
        let output = self.cut_after(limit)?;
        let is_cut = output.stdout.len() as u64 > limit;
        Ok(if is_cut { (output.stdout, false) } else { (output.success()?, true) })
    }

    fn cut_after(self, limit: u64) -> Result<Output> {
        let name = self.name();
        // The copy lasts for as long as it is held.
        let (place, frozen) = match UNVETTED.contains(&&*name) {
            true => (self.place.unvetted(), None),
            false => match self.place.frozen() {
                Err(_) if READ_HISTORY.contains(&&*name) => (self.place.unvetted(), None),
                frozen => (self.place, frozen?),
            },
        };
        let settings = self.settings.into_iter().flat_map(|setting| ["-c".into(), setting]);
        let mut command = place.launch().args(settings).args(self.args).brief_command();
        command.envs(frozen.iter().flat_map(|frozen| frozen.variables()));
        if let Some(file) = self.held {
            command.stdin(file);
        } else if !self.input.is_empty() {
            // A pipe could fill up.
            let mut stdin = tempfile::tempfile()?;
            stdin.write_all(&self.input)?;
            stdin.rewind()?;
            command.stdin(stdin);
        }
        bounded::run(command, &name, limit)
    }
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

/// The parts of what a command with `-z` prints.
pub fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_str("\0").filter(|field| !field.is_empty())
}

pub fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
