//! Linear's issues, through its GraphQL API.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::http::{Access, Api};
use super::{Issues, Sources};
use crate::model::{Item, Problem, Source, SourceKind, Spec};

pub const TOKEN: &str = "LINEAR_API_KEY";

const ACCESS: Access = Access {
    service: "Linear",
    address: "https://api.linear.app",
    other_address: "PHOTOFINISH_LINEAR_API",
    token: TOKEN,
    scheme: "",
    headers: &[("content-type", "application/json")],
    how_to_get_one: "make a personal API key in Linear's settings, and put it in LINEAR_API_KEY",
};

const ONE: &str =
    "query Issue($id: String!) { issue(id: $id) { id identifier url title description } }";
const MANY: &str = "query Issues($filter: IssueFilter, $after: String) {
  issues(filter: $filter, first: 50, after: $after) {
    nodes { id identifier url title description }
    pageInfo { hasNextPage endCursor }
  }
}";

#[derive(Deserialize)]
struct Issue {
    /// Unlike its identifier, this outlasts a move to another team.
    id: String,
    identifier: String,
    url: String,
    title: String,
    description: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection {
    nodes: Vec<Issue>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl Issue {
    fn item(&self) -> Result<Item> {
        let source =
            Source::new(SourceKind::Linear, self.id.clone(), &self.identifier, Some(&self.url));
        let body = self.description.as_deref().unwrap_or_default();
        Ok(Item { spec: Spec::from_outside(&self.title, body)?, source })
    }
}

pub fn api(sources: Sources) -> Result<Api, Problem> {
    Api::new(sources, &ACCESS)
}

pub async fn issue(sources: Sources<'_>, id: &str) -> Result<Item> {
    let fetch =
        async { ask::<Issue>(&mut api(sources)?, ONE, json!({"id": id}), "issue").await?.item() };
    fetch.await.with_context(|| format!("Linear issue {id}"))
}

pub async fn list(api: &mut Api, label: &str, cursor: Option<String>) -> Result<Issues> {
    let filter = json!({
        "labels": {"name": {"eqIgnoreCase": label}},
        "state": {"type": {"nin": ["completed", "canceled", "duplicate"]}},
    });
    let variables = json!({"filter": filter, "after": cursor});
    let Connection { nodes, page_info } = ask(api, MANY, variables, "issues").await?;
    let items = nodes.iter().map(|issue| issue.item().with_context(|| issue.identifier.clone()));
    Ok(Issues {
        items: items.collect(),
        next: page_info.end_cursor.filter(|_| page_info.has_next_page),
    })
}

/// GraphQL may answer an error with status 200.
async fn ask<T: DeserializeOwned>(
    api: &mut Api,
    query: &str,
    variables: Value,
    field: &str,
) -> Result<T> {
    let answer =
        api.call("/graphql", Some(json!({"query": query, "variables": variables}))).await?;
    let body: Value = answer.json().unwrap_or_default();
    match &body["errors"][0] {
        error if error["extensions"]["code"] == "AUTHENTICATION_ERROR" => {
            bail!(api.refusal(&answer))
        }
        Value::Null if answer.is_success() => {}
        _ => bail!("Linear answered {}", answer.complaint()),
    }
    T::deserialize(&body["data"][field]).context("the answer is not of the documented shape")
}
