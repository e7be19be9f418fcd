//! Fetches tasks from outside: web pages, GitHub, Linear and Notion.
//!
//! All of it runs in the command that the person typed, with that command's tokens. The supervisor
//! gets only the resulting [`Item`].

mod endorsement;
mod gh;
mod github;
mod http;
mod linear;
mod notion;
mod notion_blocks;
mod pace;
mod page;
mod pulls;
mod reference;

use anyhow::{Context, Result};

use self::gh::{Gh, Repository};
pub use self::pace::Say;
pub use self::pulls::Pulls;
pub use self::reference::Reference;
use crate::model::{Item, Problem, Spec};
use crate::workers::git::Repo;
use crate::workers::guards::Mask;
use crate::workers::process::Env;

const TOKENS: [&str; 6] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    linear::TOKEN,
    notion::TOKEN,
];
/// A service that never comes to a last page is not followed for ever.
const MAX_PAGES: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Tracker {
    #[default]
    Github,
    Linear,
}

#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub repo: &'a Repo,
    pub env: &'a Env,
    pub say: Say,
}

/// The open issues with a label, a page at a time.
pub struct Listing<'a> {
    sources: Sources<'a>,
    label: &'a str,
    service: Service,
    /// Where the next page begins. `None` after the last.
    cursor: Option<Option<String>>,
    pages: usize,
}

enum Service {
    Github(Gh, Repository),
    Linear(http::Api),
}

/// One page of a listing.
struct Issues {
    /// An error is about that issue alone.
    items: Vec<Result<Item>>,
    next: Option<String>,
}

impl<'a> Sources<'a> {
    pub async fn fetch(self, reference: &Reference) -> Result<Item, Problem> {
        let item = match reference {
            Reference::Github(repository, number) => github::issue(self, repository, *number).await,
            Reference::Linear(id) => linear::issue(self, id).await,
            Reference::Notion(id) => notion::page(self, id).await,
            Reference::Address(url) => match github::issue_at(self, url).await {
                Some(item) => item,
                None => page::fetch(self, url).await,
            },
        };
        self.without_tokens(item)
    }

    pub async fn list(self, tracker: Tracker, label: &'a str) -> Result<Listing<'a>, Problem> {
        if label.trim().is_empty() {
            return Err(Problem::usage("the label is empty"));
        }
        let service = match tracker {
            Tracker::Github => {
                let repository = Repository::of(self).await?;
                Service::Github(Gh::new(self, &repository.host)?, repository)
            }
            Tracker::Linear => Service::Linear(linear::api(self)?),
        };
        Ok(Listing { sources: self, label, service, cursor: Some(None), pages: 0 })
    }

    /// A service may echo a token, and an issue or a stack may quote one.
    pub fn without_tokens(self, item: Result<Item>) -> Result<Item, Problem> {
        let item = item.map_err(|error| self.problem(error))?;
        Ok(Item { spec: Spec::new(&self.mask().hide(&item.spec.text))?, ..item })
    }

    pub fn problem(self, error: anyhow::Error) -> Problem {
        let problem = Problem::from(error);
        Problem { what: self.mask().hide(&problem.what), ..problem }
    }

    fn mask(self) -> Mask {
        let set = TOKENS.iter().filter_map(|name| Some((name, self.env.get(name)?)));
        Mask::default()
            .with([&set.fold(Env::default(), |env, (name, value)| env.with(name, value))])
    }
}

impl Listing<'_> {
    pub async fn next_page(&mut self) -> Result<Option<Vec<Result<Item, Problem>>>, Problem> {
        let Some(cursor) = self.cursor.take() else { return Ok(None) };
        self.pages += 1;
        if self.pages > MAX_PAGES {
            return Err(Problem::new(format!("the list has more than {MAX_PAGES} pages")));
        }
        let issues = match &mut self.service {
            Service::Github(gh, repository) => {
                github::list(gh, repository, self.label, cursor).await
            }
            Service::Linear(api) => linear::list(api, self.label, cursor).await,
        };
        let issues =
            issues.with_context(|| format!("cannot list the issues labelled {}", self.label));
        let Issues { items, next } = issues.map_err(|error| self.sources.problem(error))?;
        self.cursor = next.map(Some);
        Ok(Some(items.into_iter().map(|item| self.sources.without_tokens(item)).collect()))
    }
}
