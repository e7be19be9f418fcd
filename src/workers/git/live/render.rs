//! Turns changed files into the bounded form that panes draw.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;
use git2::{DiffLineType, DiffOptions, Patch};

use crate::model::{Body, Change, Diff, DiffLine, FileDiff, Hunk, LineKind, file_size};
use crate::workers::git::changes::Changed;
use crate::workers::git::changes::stat;
use crate::workers::git::objects::{Entry, GITLINK, Objects, SYMLINK};

/// Together these keep a route's diff to a few megabytes, and are more than anyone reads.
const MAX_FILES: usize = 1000;
pub const MAX_LINES: usize = 20_000;
const MAX_LINE_BYTES: usize = 500;
pub const MAX_FILE_BYTES: usize = 2 << 20;

/// A changed file, with its drawn form if it is among those shown.
pub struct Row {
    pub changed: Changed,
    pub shown: Option<Shown>,
}

pub struct Shown {
    pub file: Arc<FileDiff>,
    /// Its lines were dropped to keep the whole diff within `MAX_LINES`.
    pub crowded_out: bool,
}

fn line_count(file: &FileDiff) -> usize {
    match &file.body {
        Body::Hunks(hunks) => hunks.iter().map(|hunk| hunk.lines.len()).sum(),
        Body::Note(_) => 0,
    }
}

/// The drawn rows, with `notice` and a word on what is not shown.
pub fn diff(rows: &BTreeMap<PathBuf, Row>, notice: Option<String>) -> Diff {
    let shown = || rows.values().flat_map(|row| &row.shown);
    let mut sentences = Vec::from_iter(notice);
    if rows.len() > MAX_FILES {
        sentences.push(format!("Only the first {MAX_FILES} of {} files are shown.", rows.len()));
    }
    if shown().any(|shown| shown.crowded_out) {
        sentences.push("Some files have too many lines to show.".into());
    }
    Diff {
        files: shown().map(|shown| shown.file.clone()).collect(),
        stat: stat(rows.values().map(|row| &row.changed)),
        notice: (!sentences.is_empty()).then(|| sentences.join(" ")),
    }
}

/// Draws the rows that fit and are not yet drawn. False if one of them needs content that is no
/// longer at hand, which `has_content` tells.
pub fn draw(
    rows: &mut BTreeMap<PathBuf, Row>,
    objects: &Objects,
    has_content: impl Fn(&Changed) -> bool,
) -> Result<bool> {
    let mut room = MAX_LINES;
    for (position, row) in rows.values_mut().enumerate() {
        if position >= MAX_FILES {
            row.shown = None;
            continue;
        }
        let changed = &row.changed;
        let (added, removed) = changed.lines.unwrap_or_default();
        let crowded_out = added + removed > room;
        if row.shown.as_ref().is_none_or(|shown| shown.crowded_out != crowded_out) {
            let body = if crowded_out {
                Body::Note("too many lines to show".into())
            } else if has_content(changed) {
                body(changed, objects)?
            } else {
                return Ok(false);
            };
            let path = changed.path.display().to_string();
            let file = FileDiff { path, change: kind(changed), added, removed, body };
            row.shown = Some(Shown { file: Arc::new(file), crowded_out });
        }
        room = room.saturating_sub(row.shown.as_ref().map_or(0, |shown| line_count(&shown.file)));
    }
    Ok(true)
}

fn kind(changed: &Changed) -> Change {
    match changed {
        Changed { renamed_from: Some(from), .. } => {
            Change::Renamed { from: from.display().to_string() }
        }
        Changed { old: None, .. } => Change::Added,
        Changed { new: None, .. } => Change::Deleted,
        _ => Change::Modified,
    }
}

fn body(changed: &Changed, objects: &Objects) -> Result<Body> {
    let Changed { old, new, .. } = *changed;
    let Some(latest) = new.or(old) else { return Ok(Body::Hunks(Vec::new())) };
    if [old, new].iter().flatten().any(|entry| entry.mode == GITLINK) {
        return Ok(Body::Note(format!("submodule at {:.7}", latest.id.to_string())));
    }
    if let Some((old, new)) = old.zip(new).filter(|(old, new)| old.id == new.id) {
        let mode = |it: Entry| match it.mode {
            SYMLINK => "link".to_owned(),
            mode => format!("{:o}", mode & 0o777),
        };
        let note = format!("mode {} → {}", mode(old), mode(new));
        return Ok(Body::Note(if old == new { "same content".into() } else { note }));
    }
    let size = file_size(objects.size(latest.id)? as u64);
    if changed.lines.is_none() {
        return Ok(Body::Note(format!("binary, {size}")));
    }
    let content = |side: Option<Entry>| match side {
        Some(entry) => objects.blob(entry.id, MAX_FILE_BYTES),
        None => Ok(Some(Vec::new())),
    };
    Ok(match content(old)?.zip(content(new)?) {
        Some((old, new)) if old == new => Body::Note("empty".into()),
        Some((old, new)) => Body::Hunks(hunks(&old, &new)?),
        None => Body::Note(format!("too large to show, {size}")),
    })
}

fn hunks(old: &[u8], new: &[u8]) -> Result<Vec<Hunk>> {
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    let patch = Patch::from_buffers(old, None, new, None, Some(&mut options))?;
    let hunk = |at| {
        let (header, length) = patch.hunk(at)?;
        let mut lines = Vec::with_capacity(length);
        for number in 0..length {
            let line = patch.line_in_hunk(at, number)?;
            let kind = match line.origin_value() {
                DiffLineType::Context => LineKind::Context,
                DiffLineType::Addition => LineKind::Added,
                DiffLineType::Deletion => LineKind::Removed,
                _ => continue,
            };
            lines.push(DiffLine { kind, text: text(line.content()) });
        }
        Ok(Hunk { old_start: header.old_start(), new_start: header.new_start(), lines })
    };
    (0..patch.num_hunks()).map(hunk).collect()
}

fn text(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line.lines().next().unwrap_or_default());
    match text.floor_char_boundary(MAX_LINE_BYTES) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.into_owned(),
    }
}
