//! Asks git what differs: between trees, between a tree and an index, and in a checkout.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::Repo;
use super::command::{Git, Place, fields, path_from};
use super::files::parents;
use super::generated::is_marked;
use super::objects::Entry;
use crate::model::{CommitId, DiffStat, Problem};

/// A patch is held in memory whole.
const MAX_PATCH: u64 = 32 << 20;
/// Ten times what a critic is shown.
const MAX_READABLE: u64 = 4 << 20;
/// Lines are not counted in larger files, since comparing them would take seconds.
const MAX_COUNTED: &str = "16m";

/// One file's difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Changed {
    pub path: PathBuf,
    pub renamed_from: Option<PathBuf>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// Lines added and removed. A binary file has none.
    pub lines: Option<(usize, usize)>,
}

impl Changed {
    /// The path that this change does away with.
    pub fn vacated(&self) -> Option<&Path> {
        self.renamed_from.as_deref().or(self.new.is_none().then_some(&self.path))
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.renamed_from.iter().chain([&self.path])
    }
}

pub fn stat<'a>(changes: impl IntoIterator<Item = &'a Changed>) -> DiffStat {
    changes.into_iter().fold(DiffStat::default(), |sum, change| {
        let (added, removed) = change.lines.unwrap_or_default();
        DiffStat { files: sum.files + 1, added: sum.added + added, removed: sum.removed + removed }
    })
}

/// How the index of `place` differs from a tree or commit.
pub fn staged(place: &Place, since: &str) -> Result<Vec<Changed>> {
    differences(place, ["diff-index", "--cached"], &[since])
}

/// How one tree or commit differs from another.
pub fn between(place: &Place, from: &str, to: &str) -> Result<Vec<Changed>> {
    differences(place, ["diff-tree", "-r"], &[from, to])
}

fn differences(place: &Place, command: [&str; 2], trees: &[&str]) -> Result<Vec<Changed>> {
    let format = ["--raw", "--numstat", "--no-abbrev", "-z", "-M", "--ignore-submodules=none"];
    let args = command.into_iter().chain(format).chain(trees.iter().copied()).chain(["--"]);
    let output = place.git(args).config("core.bigFileThreshold", MAX_COUNTED).bytes()?;
    parse(&output).with_context(|| format!("cannot read what git {} printed", command[0]))
}

/// Git prints a raw record for each file, and then the line counts in the same order.
fn parse(output: &[u8]) -> Result<Vec<Changed>> {
    let mut fields = fields(output).peekable();
    let mut changes = Vec::new();
    while let Some(record) = fields.next_if(|field| field.starts_with(b":")) {
        let words: Vec<_> = record[1..].to_str()?.split(' ').collect();
        let [old_mode, new_mode, old, new, letter] = words[..] else { bail!("a short record") };
        let mut path = || fields.next().map(path_from).context("a record with no path");
        changes.push(Changed {
            renamed_from: letter.starts_with('R').then(&mut path).transpose()?,
            path: path()?,
            old: Entry::parse(old_mode, old)?,
            new: Entry::parse(new_mode, new)?,
            lines: None,
        });
    }
    for change in &mut changes {
        let counts = fields.next().context("a file with no line counts")?;
        let mut counts = counts.split_str("\t").map(|count| count.to_str().ok()?.parse().ok());
        change.lines = counts.next().flatten().zip(counts.next().flatten());
        if change.renamed_from.is_some() {
            fields.nth(1);
        }
    }
    Ok(changes)
}

/// The paths that `git status` lists with these options, each after its two-letter code.
///
/// Git would enter a submodule under that one's real settings, so its files are not looked at.
pub fn status(place: &Place, options: &[&str]) -> Result<Vec<([u8; 2], PathBuf)>> {
    let args = ["status", "--porcelain=v1", "-z", "--no-renames", "--ignore-submodules=dirty"];
    let output = place.git(args.iter().chain(options).copied()).bytes()?;
    let entry = |field: &[u8]| match field {
        // Collecting the components drops the slash after a folder.
        [x, y, b' ', path @ ..] => Some(([*x, *y], path_from(path).components().collect())),
        _ => None,
    };
    Ok(fields(&output).filter_map(entry).collect())
}

/// Makes `status` list what is untracked, a whole folder as one entry.
pub const UNTRACKED: &str = "--untracked-files=normal";
/// Makes `status` list every untracked file, and each ignored file or wholly ignored folder.
pub const EVERYTHING: [&str; 2] = ["--untracked-files=all", "--ignored=matching"];

/// The ignored files and folders. A virtual environment or cache that ignores itself from within
/// is left out, since git would list its parts as if they stood alone.
pub fn ignored(place: &Place) -> Result<Vec<PathBuf>> {
    let stands_alone = |path: &PathBuf| !parents(path).any(|it| is_marked(&place.dir.join(it)));
    let entries = status(place, &EVERYTHING)?.into_iter();
    Ok(entries
        .filter(|(code, _)| code == b"!!")
        .map(|(_, path)| path)
        .filter(stands_alone)
        .collect())
}

impl Repo {
    /// A patch that `git apply` takes.
    pub fn patch(&self, from: &CommitId, to: &CommitId) -> Result<Vec<u8>> {
        let diff = self.diff_tree(&["--binary", "--full-index"], from, to);
        let Some(output) = diff.at_most(MAX_PATCH)? else {
            let hint =
                format!("Write it with `git diff --binary {} {}`.", from.short(), to.short());
            let what = format!("the patch is larger than {} MiB", MAX_PATCH >> 20);
            bail!(Problem::new(what).hint(hint));
        };
        output.success()
    }

    /// Each file of a patch, with its added and removed lines unless it is binary.
    pub fn patched_files(&self, patch: &[u8]) -> Result<Vec<(PathBuf, Option<[usize; 2]>)>> {
        let list = ["apply", "--numstat", "-z", "--allow-empty"];
        let output = self.store().git(list).input(patch).bytes()?;
        let file = |field: &[u8]| {
            let mut parts = field.splitn(3, |byte| *byte == b'\t');
            let mut number = || str::from_utf8(parts.next()?).ok()?.parse().ok();
            let lines = number().zip(number());
            Some((path_from(parts.next()?), lines.map(Into::into)))
        };
        Ok(fields(&output).filter_map(file).collect())
    }

    /// A patch for reading, in which binary files are only named.
    pub fn readable_patch(&self, from: &CommitId, to: &CommitId) -> Result<String> {
        let (start, is_whole) = self.diff_tree(&[], from, to).start_of(MAX_READABLE)?;
        let mark = if is_whole { "" } else { "\n[… the rest of the diff is cut …]\n" };
        Ok(String::from_utf8_lossy_owned(start) + mark)
    }

    fn diff_tree(&self, options: &[&str], from: &CommitId, to: &CommitId) -> Git {
        let args = ["diff-tree", "-p", "-M", "--ignore-submodules=none"];
        let diff = self.store().git(args.into_iter().chain(options.iter().copied()));
        diff.arg(from.as_str()).arg(to.as_str()).arg("--")
    }

    /// Every path at which two trees or commits differ.
    pub fn touched(&self, from: &str, to: &str) -> Result<BTreeSet<PathBuf>> {
        let args = ["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none"];
        Ok(self.store().git(args).arg(from).arg(to).arg("--").paths()?.into_iter().collect())
    }
}
