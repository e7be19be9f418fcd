//! Prepares a landing: checks that it can work, squashes the change, and describes the commit.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::advance::check_overlap;
use super::command::{Place, fields, path_from};
use super::refs::branch_ref;
use super::{Repo, files};
use crate::model::{CommitId, Destination, Problem, Snapshot, TreeId};
use crate::workers::process::Launch;

/// gpg asks for a passphrase on the terminal in `GPG_TTY`, which must be the commit's own.
const ON_THIS_TERMINAL: &str = r#"GPG_TTY=$(tty) exec "$@""#;

impl Repo {
    /// The commit to build on. Refuses what is sure to fail later, and changes nothing.
    pub fn check_landing(&self, snapshot: &Snapshot, to: &Destination) -> Result<CommitId> {
        self.check_identity()?;
        match to {
            Destination::NewBranch(name) => {
                self.check_new_branch(name)?;
                Ok(snapshot.fork.clone())
            }
            Destination::Target(name) => {
                self.recover_landing(name)?;
                let tip = self.target_tip(name)?;
                let (tree, _) = self.merge(&self.user_side(), &tip, snapshot)?;
                let touched = self.touched(tip.as_str(), tree.as_str())?;
                if let Some(holder) = self.idle_holder(name)? {
                    check_overlap(&holder, &touched)?;
                }
                Ok(tip)
            }
        }
    }

    fn check_identity(&self) -> Result<()> {
        // Left to itself, git makes an address up from the machine's name.
        let strict = self.env().get("EMAIL").is_none().to_string();
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            let ask = self.user_side().git(["var", role]).config("user.useConfigOnly", &strict);
            if ask.run().is_err() {
                bail!(Problem::new("git does not know who you are").hint(
                    "Run `git config --global user.name \"Your Name\"` and \
                     `git config --global user.email you@example.com`, then pick again."
                ));
            }
        }
        Ok(())
    }

    pub(super) fn check_new_branch(&self, name: &str) -> Result<()> {
        if !self.is_branch_name(name)? {
            bail!(Problem::usage(format!("`{name}` is not a valid branch name")));
        }
        let list = ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/"];
        let branches = self.store().git(list).text()?;
        let clashes =
            |it: &&str| Path::new(it).starts_with(name) || Path::new(name).starts_with(it);
        if let Some(taken) = branches.lines().find(clashes) {
            let what = format!("the branch {taken} already exists");
            bail!(Problem::new(what).hint("Give --branch another name."));
        }
        Ok(())
    }

    pub(super) fn target_tip(&self, name: &str) -> Result<CommitId> {
        self.tip(&branch_ref(name))?.with_context(|| {
            Problem::new(format!("the branch {name}, which the task started from, is gone"))
                .hint("Land on a new branch with --branch NAME.")
        })
    }

    /// Puts the proving checkout at `parent`, with the route's change on top of it and staged.
    pub fn stage_landing(
        &self,
        path: &Path,
        parent: &CommitId,
        snapshot: &Snapshot,
    ) -> Result<TreeId> {
        // With nothing to merge, the files need not go back to the parent's and forth again.
        let is_direct = *parent == snapshot.fork;
        let first = if is_direct { self.squashed(&snapshot.tree, parent)? } else { parent.clone() };
        self.prove(path, &first)?;
        let checkout = self.whole_checkout(path)?;
        checkout.place.git(["update-ref", "--no-deref", "HEAD", parent.as_str()]).run()?;
        let (tree, conflicts) = self.merge(&checkout.place, parent, snapshot)?;
        if let Some(paths) = conflicts {
            let what = format!("the change conflicts with newer commits in {}", files::list(paths));
            bail!(Problem::new(what).hint(
                "Ask the agent to rebase with `photofinish send`, \
                 or land on a new branch with --branch NAME."
            ));
        }
        if tree == self.objects()?.tree_id(parent)? {
            bail!(Problem::new("there is nothing to land: the branch would not change"));
        }
        self.fill(&checkout, tree.as_str(), Some(parent.as_str()))?;
        Ok(tree)
    }

    /// The route's change applied to `parent`, and the paths in conflict if it does not apply.
    pub(super) fn merge(
        &self,
        place: &Place,
        parent: &CommitId,
        snapshot: &Snapshot,
    ) -> Result<(TreeId, Option<Vec<PathBuf>>)> {
        if *parent == snapshot.fork {
            return Ok((snapshot.tree.clone(), None));
        }
        // Both sides are made children of the fork, so that it is the merge base even if the
        // target was rewritten or the history is shallow.
        let side = |tree: &TreeId| self.own_commit(tree, &snapshot.fork, &[], "Merge side\n");
        let (ours, theirs) = (side(&self.objects()?.tree_id(parent)?)?, side(&snapshot.tree)?);
        let args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];
        let (clean, output) = place.git(args).arg(ours.as_str()).arg(theirs.as_str()).verdict()?;
        let mut fields = fields(&output);
        let tree = fields.next().context("git merge-tree made no tree")?;
        let conflicts = (!clean).then(|| fields.map(path_from).collect());
        Ok((TreeId::new(String::from_utf8_lossy(tree)), conflicts))
    }

    /// The `git commit` for what is staged at `path`. It obeys the user's hooks and signing, so it
    /// belongs in a terminal.
    pub fn commit_launch(&self, path: &Path, message_file: &Path) -> Result<Launch> {
        // A gate may have removed the `.git` file, and git would then look in the folders above.
        let checkout = self.whole_checkout(path)?;
        checkout.relink()?;
        let obeying = self.obeying(&checkout.place)?;
        let assigned = |(name, value): (&str, OsString)| [name.into(), value].join(OsStr::new("="));
        let launch = Launch::new("/bin/sh", path, self.env().clone())
            .args(["-c", ON_THIS_TERMINAL, "sh", "env"])
            .args(obeying.variables().map(assigned))
            .args([self.env().find("git", "/".as_ref()).context("git is not on PATH")?])
            .args(obeying.options());
        obeying.keep();
        Ok(launch.args(["commit", "--cleanup=whitespace", "--file"]).args([message_file]))
    }
}
