//! GitHub's issues.

use anyhow::{Context, Result, bail};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::Url;

use super::gh::{Gh, Repository, knows_host};
use super::{Issues, Sources};
use crate::model::{Item, Problem, Source, SourceKind, Spec};

#[derive(Deserialize)]
struct Issue {
    /// Unlike its address, this outlasts a renaming of the repository.
    id: u64,
    html_url: String,
    title: String,
    body: Option<String>,
    pull_request: Option<IgnoredAny>,
}

impl Issue {
    fn item(&self, host: &str) -> Result<Item> {
        let (repository, number) =
            named_by(&self.html_url.parse()?).context("its address is no issue's")?;
        let (key, name) = (format!("{host}/{}", self.id), format!("{repository}#{number}"));
        let source = Source::new(SourceKind::Github, key, &name, Some(self.html_url.as_str()));
        Ok(Item {
            spec: Spec::from_outside(&self.title, self.body.as_deref().unwrap_or(""))?,
            source,
        })
    }
}

pub(super) fn named_by(url: &Url) -> Option<(Repository, u64)> {
    let path: Vec<_> = url.path_segments()?.collect();
    let [owner, name, "issues" | "pull", number, ..] = path[..] else { return None };
    Some((
        Repository::at(&format!("https://{}/{owner}/{name}", url.host_str()?))?,
        number.parse().ok()?,
    ))
}

pub async fn issue(sources: Sources<'_>, repository: &Option<String>, number: u64) -> Result<Item> {
    let own = Repository::of(sources).await;
    let repository = match (repository, own) {
        (None, own) => own?,
        (Some(named), Ok(own)) => Repository::named(sources, &format!("{}/{named}", own.host))
            .context("no such repository")?,
        (Some(named), Err(_)) => Repository::named(sources, named).context("no such repository")?,
    };
    fetch(sources, &repository, number).await
}

/// `None` if the address is not that of an issue on a host that gh knows.
pub async fn issue_at(sources: Sources<'_>, url: &Url) -> Option<Result<Item>> {
    let (repository, number) = named_by(url)?;
    knows_host(sources, &repository.host).await.then_some(())?;
    Some(fetch(sources, &repository, number).await)
}

async fn fetch(sources: Sources<'_>, repository: &Repository, number: u64) -> Result<Item> {
    let fetch = async {
        let path = format!("repos/{repository}/issues/{number}");
        let issue: Issue = Gh::new(sources, &repository.host)?.call(&path, None).await?.json()?;
        if issue.pull_request.is_some() {
            bail!(Problem::usage("it is a pull request, not an issue"));
        }
        issue.item(&repository.host)
    };
    fetch.await.with_context(|| format!("{repository}#{number}"))
}

/// The cursor is the query of the next page. Its host and path are not taken from the answer.
pub async fn list(
    gh: &mut Gh,
    repository: &Repository,
    label: &str,
    cursor: Option<String>,
) -> Result<Issues> {
    let query = cursor.unwrap_or_else(|| {
        let label = utf8_percent_encode(label, NON_ALPHANUMERIC);
        format!("labels={label}&state=open&sort=created&direction=asc&per_page=100")
    });
    let answer = gh.call(&format!("repos/{repository}/issues?{query}"), None).await?;
    let next = answer.header("link").unwrap_or_default().split('<').find_map(|link| {
        let (address, _) =
            link.split_once('>').filter(|(_, rest)| rest.contains("rel=\"next\""))?;
        Some(address.split_once('?')?.1.to_owned())
    });
    let issues = answer.json::<Vec<Issue>>()?.into_iter().filter(|it| it.pull_request.is_none());
    let item = |issue: Issue| issue.item(&repository.host).with_context(|| issue.html_url.clone());
    Ok(Issues { items: issues.map(item).collect(), next })
}
