//! Where a pull request goes, and finding or opening it there.

use anyhow::{Context, Result, bail};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Sources;
use super::gh::{Gh, Repository};
use crate::model::{CommitId, Problem};
use crate::workers::git::Remote;

pub struct Pulls {
    gh: Gh,
    pub repository: Repository,
    /// The branch that a pull request asks to change, and the remote that has it.
    pub base: (Remote, String),
    /// The remote that is pushed to, which may be a fork.
    pub head: Remote,
    head_owner: String,
}

impl Pulls {
    /// Shows that gh, its login and the repository work, and changes nothing.
    pub async fn reach(sources: Sources<'_>, target: Option<&str>) -> Result<Self> {
        let repository = Repository::of(sources).await?;
        let mut gh = Gh::new(sources, &repository.host)?;
        let about = gh.call(&format!("repos/{repository}"), None).await;
        let about: Value = about.with_context(|| repository.to_string())?.json()?;
        let branch = target.or(about["default_branch"].as_str());
        let branch = branch.context("the repository has no default branch")?.to_owned();

        let remotes = sources.repo.remotes()?;
        let named = |name: &str| remotes.iter().find(|remote| remote.name == name);
        let place = |remote: &Remote| remote.urls.iter().find_map(|url| Repository::at(url));
        let base = remotes.iter().find(|remote| place(remote).is_some_and(|it| it.is(&repository)));
        let chosen = sources.repo.push_remote(&branch)?.and_then(|name| named(&name));
        let is_on_host =
            |remote: &&Remote| place(remote).is_some_and(|it| it.host == repository.host);
        let head = chosen.or(named("origin").filter(is_on_host)).or(base).or(named("origin"));
        let Some(head) = head else {
            bail!(Problem::new("there is no remote to push to").hint("add one named origin"));
        };
        let fork = head.push_url.as_deref().and_then(Repository::at).or_else(|| place(head));
        let head_owner = fork.map_or_else(|| repository.owner.clone(), |fork| fork.owner);
        let base = (base.unwrap_or(head).clone(), branch);
        Ok(Self { gh, repository, base, head: head.clone(), head_owner })
    }

    /// The address of the pull request for this commit. One that was closed counts; an old one
    /// from a branch of the same name does not.
    pub async fn find(
        &mut self,
        branch: &str,
        commit: &CommitId,
        is_ours: bool,
    ) -> Result<Option<String>> {
        let head = format!("{}:{branch}", self.head_owner);
        let head = utf8_percent_encode(&head, NON_ALPHANUMERIC);
        let path = format!("repos/{}/pulls?head={head}&state=all&per_page=100", self.repository);
        let pulls: Vec<Value> = self.gh.call(&path, None).await?.json()?;
        let matches = |pull: &&Value| {
            pull["head"]["sha"] == commit.as_str() || is_ours && pull["state"] == "open"
        };
        pulls.iter().find(matches).map(address).transpose()
    }

    pub async fn open(&mut self, branch: &str, title: &str, body: &str) -> Result<String> {
        let head = format!("{}:{branch}", self.head_owner);
        let pull = json!({"title": title, "body": body, "head": head, "base": self.base.1});
        address(
            &self.gh.call(&format!("repos/{}/pulls", self.repository), Some(pull)).await?.json()?,
        )
    }
}

fn address(pull: &Value) -> Result<String> {
    Ok(pull["html_url"].as_str().context("GitHub named no pull request")?.into())
}
