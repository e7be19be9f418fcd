//! Asks GitHub who labelled an issue, and whether its text has changed since.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use url::Url;

use super::Sources;
use super::gh::Gh;
use super::github::named_by;
use crate::model::{Endorsement, Item, Problem, Source, Spec};

/// Only GraphQL tells an edit of the text from a comment or a new label.
const QUERY: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    state title body lastEditedAt
    labels(first: 100) { nodes { name } }
    timelineItems(last: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) { nodes {
      __typename
      ... on LabeledEvent { createdAt label { name } actor { __typename login } }
      ... on RenamedTitleEvent { createdAt }
    } }
  } }
}";

impl Sources<'_> {
    pub async fn endorsement(self, source: &Source, label: &str) -> Result<Endorsement, Problem> {
        let asked = self.ask_about(source, label).await;
        asked.map_err(|error| self.problem(error.context(source.name.clone())))
    }

    async fn ask_about(self, source: &Source, label: &str) -> Result<Endorsement> {
        let link = source.link.as_deref().and_then(|link| Url::parse(link).ok());
        let (repository, number) = link.as_ref().and_then(named_by).context("it is no issue")?;
        // The key has the host that it was fetched from. The link is only what that host said.
        let host = source.key.split('/').next().unwrap_or_default();
        let variables =
            json!({"owner": repository.owner, "name": repository.name, "number": number});
        let body = json!({"query": QUERY, "variables": variables});
        let answer: Value = Gh::new(self, host)?.call("graphql", Some(body)).await?.json()?;
        let issue = &answer["data"]["repository"]["issue"];
        let title = issue["title"].as_str().context("GitHub did not return it")?;
        let spec = Spec::from_outside(title, issue["body"].as_str().unwrap_or_default())?;
        let spec = self.without_tokens(Ok(Item { spec, source: source.clone() }))?.spec;

        let nodes = |list: &str| issue[list]["nodes"].as_array().into_iter().flatten();
        let time = |value: &Value| value.as_str().map(humantime::parse_rfc3339).transpose();
        let mut endorsement = Endorsement {
            is_open: issue["state"] == "OPEN",
            labels: nodes("labels").filter_map(|it| Some(it["name"].as_str()?.into())).collect(),
            given: None,
            edited: time(&issue["lastEditedAt"])?,
            spec,
        };
        for event in nodes("timelineItems") {
            let (at, actor) = (time(&event["createdAt"])?, &event["actor"]);
            match event["label"]["name"].as_str() {
                None => endorsement.edited = endorsement.edited.max(at),
                Some(name) if name.eq_ignore_ascii_case(label) => {
                    let person = actor["login"].as_str().filter(|_| actor["__typename"] == "User");
                    endorsement.given = person.map(String::from).zip(at);
                }
                Some(_) => {}
            }
        }
        Ok(endorsement)
    }
}
