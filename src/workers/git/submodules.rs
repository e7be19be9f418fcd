//! Checks out submodules, and tells what an agent did to them.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::changes::{EVERYTHING, UNTRACKED, status};
use super::command::{Place, fields, path_from};
use super::objects::{Entry, GITLINK, oid};
use super::stage::{IndexEntry, index_entries};
use super::{Repo, files};
use crate::model::Problem;

/// The names and paths in `.gitmodules`.
fn declared(place: &Place) -> Result<Vec<(String, PathBuf)>> {
    let args = ["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
    let (_, output) = place.git(args).verdict()?;
    let module = |field: &[u8]| {
        let (key, path) = field.split_once_str("\n")?;
        let name = key.to_str().ok()?.strip_circumfix("submodule.", ".path")?;
        // The name is also that of a folder.
        let is_safe = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        (is_safe && !name.is_empty()).then(|| (name.to_owned(), path_from(path)))
    };
    Ok(fields(&output).filter_map(module).collect())
}

impl Repo {
    /// Brings each submodule among `entries`, the index of `place`, to its commit and nothing more.
    pub(super) fn fill_submodules(&self, place: &Place, entries: &[IndexEntry]) -> Result<()> {
        if !entries.iter().any(|it| it.entry.mode == GITLINK) {
            return Ok(());
        }
        let users = self.user_side().git(["rev-parse", "--absolute-git-dir"]).path()?;
        self.fill_level(place, entries, &users)
    }

    /// `users` is the git folder of the same repository on the user's side.
    fn fill_level(&self, place: &Place, entries: &[IndexEntry], users: &Path) -> Result<()> {
        for (name, path) in declared(place)? {
            let wanted =
                |it: &&IndexEntry| it.path == path && it.entry.mode == GITLINK && !it.skipped;
            let policy = place.git(["config", &format!("submodule.{name}.update")]).answer()?;
            let Some(link) = entries.iter().find(wanted) else { continue };
            if policy.as_deref() == Some("none") {
                continue;
            }
            let clone = users.join("modules").join(&name);
            let filled = reuse(place, &name, link).and_then(|is_done| match is_done {
                true => Ok(()),
                false => self.clone_submodule(place, &name, &path, &clone),
            });
            filled.with_context(|| {
                Problem::new(format!("cannot check out the submodule {}", path.display())).hint(
                    format!(
                        "Run `git submodule update --init --recursive` in your checkout, \
                         or leave it out with `git config submodule.{name}.update none`."
                    ),
                )
            })?;
            let inner = place.nested(&path);
            if files::is_repository(&inner.dir) {
                inner.git(["clean", "-ffdq"]).run()?;
                self.fill_level(&inner, &index_entries(&inner)?, &clone)?;
            }
        }
        Ok(())
    }

    /// Tries the user's own `clone` first, which needs no network and has their unpushed commits.
    fn clone_submodule(&self, place: &Place, name: &str, path: &Path, clone: &Path) -> Result<()> {
        let literal = place.clone().with("GIT_LITERAL_PATHSPECS", "1");
        let update = || {
            let git = literal.git(["submodule", "update", "--checkout", "--force", "--"]);
            git.arg(path).config(&format!("submodule.{name}.active"), "true")
        };
        let inner = place.nested(path);
        if clone.is_dir() {
            let local = update().config(&format!("submodule.{name}.url"), clone);
            let copied = local.config("protocol.file.allow", "always").run();
            // A push from the copy must not go to the user's clone.
            let ask = place.git(["config", "--file"]).arg(clone.join("config"));
            if files::is_repository(&inner.dir)
                && let Some(url) = ask.arg("remote.origin.url").answer()?
            {
                inner.git(["config", "--", "remote.origin.url", &url]).run()?;
            }
            if copied.is_ok() {
                return Ok(());
            }
        }
        {
            let _lock = self.lock()?;
            literal.unvetted().git(["submodule", "init", "--"]).arg(path).run()?;
        }
        update().run()
    }
}

/// Checks out the commit of `link` in the copy that an earlier use of the checkout has left. If there
/// is none, or it has been tampered with, what there is goes: `git submodule` would obey its settings.
fn reuse(place: &Place, name: &str, link: &IndexEntry) -> Result<bool> {
    let (inner, git_dir, kept) = (place.nested(&link.path), place.git_dir(), Path::new("modules"));
    let history = git_dir.join(kept).join(name);
    let is_own = || {
        let (named, own) = (inner.git_dir().canonicalize().ok()?, git_dir.canonicalize().ok()?);
        let is_faithful = inner.frozen().ok()?.is_none_or(|it| it.is_faithful);
        Some(named == own.join(kept).join(name) && is_faithful)
    };
    if files::is_repository(&inner.dir) && is_own() == Some(true) {
        let id = link.entry.id.to_string();
        let check_out =
            || inner.git(["checkout", "--quiet", "--force", "--detach", &id, "--"]).run();
        let fetch = || inner.git(["fetch", "--no-recurse-submodules", "origin"]).run();
        if check_out().or_else(|_| fetch().and_then(|()| check_out())).is_ok() {
            return Ok(true);
        }
    }
    let is_inside = !files::is_blocked(&git_dir, &kept.join(name))
        && !files::is_blocked(&place.dir, &link.path);
    ensure!(is_inside, "a link stands in its way");
    files::remove(&history)?;
    files::remove(&inner.dir)?;
    fs::create_dir_all(&inner.dir)?;
    Ok(false)
}

/// The repositories that the index of `place` holds as submodules, and that are checked out.
fn checked_out(place: &Place) -> Result<Vec<Place>> {
    let links = index_entries(place)?.into_iter().filter(|it| it.entry.mode == GITLINK);
    let links = links.filter(|it| !files::is_blocked(&place.dir, &it.path));
    let inner = links.map(|it| place.nested(&it.path));
    Ok(inner.filter(|inner| files::is_repository(&inner.dir)).collect())
}

/// Whether anything in `place` or in a submodule of it is uncommitted, and not ignored.
pub fn is_dirty(place: &Place) -> Result<bool> {
    Ok(!status(place, &[UNTRACKED])?.is_empty() || any_is_dirty(place)?)
}

/// The same, of its submodules alone.
pub fn any_is_dirty(place: &Place) -> Result<bool> {
    let mut found = false;
    for inner in checked_out(place)? {
        found = found || is_dirty(&inner)?;
    }
    Ok(found)
}

/// What a snapshot can say of the repository at `path`, which the index holds as a submodule: the
/// entry for its tree, and whether that entry is the whole story. A commit that exists only in this
/// checkout could be neither proved nor landed, so `at_fork` stays in its place.
pub fn settle(place: &Place, path: &Path, at_fork: Option<Entry>) -> Result<(Option<Entry>, bool)> {
    let inner = place.nested(path);
    let Ok(Some(head)) = inner.head() else { return Ok((at_fork, false)) };
    let entry = Some(Entry { mode: GITLINK, id: oid(head.as_str())? });
    if entry != at_fork {
        let unpushed = inner.git(["rev-list", "-1", "HEAD", "--not", "--remotes", "--"]).text()?;
        if !unpushed.is_empty() || !declared(place)?.iter().any(|(_, known)| known == path) {
            return Ok((at_fork, false));
        }
    }
    Ok((entry, is_dirty(&inner).is_ok_and(|is_dirty| !is_dirty)))
}

/// Whether a submodule that looks clean, or one within it, has ignored files, a stash or a branch
/// of its own.
pub fn hides_work(inner: &Place) -> Result<bool> {
    // With no wildcard, `--glob` would look under the name rather than at it.
    let own = ["rev-list", "-1", "--branches", "--glob=refs/stas[h]", "--not", "--remotes", "--"];
    let mut found = !inner.git(own).text()?.is_empty() || !status(inner, &EVERYTHING)?.is_empty();
    for deeper in checked_out(inner)? {
        found = found || hides_work(&deeper)?;
    }
    Ok(found)
}

/// Makes `copy`, a copy of the folder `original`, stand alone. The history of each submodule in it
/// lies in `git_dir`, which goes when the checkout does.
pub fn embed(store: &Place, original: &Path, copy: &Path, git_dir: &Path) -> Result<()> {
    files::walk(copy, Path::new(""), |path, metadata| {
        if !path.ends_with(".git") {
            return Ok(true);
        }
        if metadata.is_file()
            && let Some(named) = fs::read(copy.join(path))?.strip_prefix(b"gitdir: ")
            && let named = original.join(path).with_file_name(path_from(named.trim_ascii_end()))
            && let Ok(history) = named.canonicalize()
            && history.starts_with(git_dir)
        {
            let embedded = copy.join(path);
            files::copy_all(&history, &embedded)?;
            let edit = store.git(["config", "--file"]).arg(embedded.join("config"));
            // Git fails if the setting is absent, which is just as good.
            edit.arg("--unset").arg("core.worktree").run().ok();
        }
        Ok(false)
    })
}
