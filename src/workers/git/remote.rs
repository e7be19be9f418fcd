//! The repository's remotes: where they are, what they hold, and the one push that we ever make.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::Repo;
use super::refs::branch_ref;
use crate::model::{CommitId, Problem};
use crate::workers::process::{Launch, errand, excerpt};

/// A pre-push hook may run the tests.
const PUSH_LIMIT: Duration = Duration::from_mins(10);
const MAX_COMPLAINT_BYTES: usize = 2000;

#[derive(Clone)]
pub struct Remote {
    pub name: String,
    /// As it is written, and after `insteadOf`.
    pub urls: [String; 2],
    /// If pushes go somewhere else.
    pub push_url: Option<String>,
    /// `gh repo set-default` chose it.
    pub is_default: bool,
}

impl Repo {
    pub fn remotes(&self) -> Result<Vec<Remote>> {
        let user = self.user_side();
        let remote = |name: &str| {
            let setting = |key| user.git(["config", &format!("remote.{name}.{key}")]).answer();
            let used = user.git(["remote", "get-url", "--", name]).text()?;
            let pushed = user.git(["remote", "get-url", "--push", "--", name]).text()?;
            Ok(Remote {
                name: name.into(),
                push_url: Some(pushed).filter(|pushed| *pushed != used),
                urls: [setting("url")?.unwrap_or_default(), used],
                is_default: setting("gh-resolved")?.is_some(),
            })
        };
        user.git(["remote"]).text()?.lines().map(remote).collect()
    }

    /// The remote that the settings say `git push` uses on this branch.
    pub fn push_remote(&self, branch: &str) -> Result<Option<String>> {
        for key in [&format!("branch.{branch}.pushRemote"), "remote.pushDefault"] {
            if let Some(remote) = self.user_side().git(["config", key]).answer()? {
                return Ok(Some(remote));
            }
        }
        Ok(None)
    }

    /// Where the remote has this branch now.
    pub fn remote_tip(&self, remote: &str, branch: &str) -> Result<Option<CommitId>> {
        let name = branch_ref(branch);
        let listed = self.user_side().git(["ls-remote", "--", remote, &name]).text();
        let listed = listed.context("cannot reach the remote")?;
        let mut refs = listed.lines().filter_map(|line| line.split_once('\t'));
        Ok(refs.find(|(_, it)| *it == name).map(|(commit, _)| CommitId::new(commit)))
    }

    /// The same, at the address that pushes go to.
    pub fn pushed_tip(&self, remote: &Remote, branch: &str) -> Result<Option<CommitId>> {
        self.remote_tip(remote.push_url.as_ref().unwrap_or(&remote.name), branch)
    }

    /// How many commits up to `commit` the remote's `tip` of `branch` lacks. No ref changes.
    pub fn unpushed(
        &self,
        commit: &CommitId,
        remote: &str,
        branch: &str,
        tip: &CommitId,
    ) -> Result<usize> {
        let user = self.user_side();
        if user.resolve(&format!("{tip}^{{commit}}"))?.is_none() {
            let fetch =
                "fetch --no-tags --no-write-fetch-head --no-recurse-submodules --refmap= --";
            user.git(fetch.split(' ')).arg(remote).arg(branch_ref(branch)).run()?;
        }
        Ok(user.git(["rev-list", "--count", &format!("{tip}..{commit}")]).text()?.parse()?)
    }

    /// Pushes one commit to one branch, never by force. The user's hooks run, as LFS needs.
    pub async fn push(&self, remote: &str, commit: &CommitId, branch: &str) -> Result<()> {
        let user = self.user_side();
        let obeying = self.obeying(&user)?;
        let env = self.env().clone().with("GIT_TERMINAL_PROMPT", "0");
        let env = obeying.variables().fold(env, |env, (name, value)| env.with(name, value));
        let refspec = format!("{commit}:{}", branch_ref(branch));
        let launch = Launch::new("git", &user.dir, env).args(obeying.options()).args([
            "push",
            "--no-follow-tags",
            "--recurse-submodules=no",
            "--",
            remote,
            &refspec,
        ]);
        let ran = errand(&launch, PUSH_LIMIT).await?;
        if ran.code != Some(0) {
            let said = format!("{}{}", String::from_utf8_lossy(&ran.out), ran.err);
            let what =
                format!("the push to {remote} failed\n{}", excerpt(&said, MAX_COMPLAINT_BYTES));
            bail!(
                Problem::new(what).hint(format!("mend that, or run `git push {remote} {refspec}`"))
            );
        }
        Ok(())
    }
}
