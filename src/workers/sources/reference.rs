//! Tells a pointer to a task from the text of one.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::model::Problem;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reference {
    /// `owner/name`, or else this checkout's repository, and an issue's number.
    Github(Option<String>, u64),
    /// Such as `ENG-7`.
    Linear(String),
    /// A page's id.
    Notion(String),
    /// A web page, or an issue if `gh` knows the host.
    Address(Url),
}

impl Reference {
    /// `None` if the text is a spec. A reference stands alone.
    pub fn parse(text: &str) -> Result<Option<Self>, Problem> {
        static SHORT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:([\w-]+/[\w.-]+)?#([0-9]{1,12})|[A-Z][A-Z0-9]{0,9}-[0-9]+)$")
                .expect("the pattern is sound")
        });
        let text = text.trim();
        if let Some(found) = SHORT.captures(text) {
            return Ok(Some(match found.get(2).and_then(|number| number.as_str().parse().ok()) {
                Some(number) => Self::Github(found.get(1).map(|it| it.as_str().into()), number),
                None => Self::Linear(text.into()),
            }));
        }
        let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        if text.contains(char::is_whitespace)
            || !matches!(scheme.as_deref(), Some("http" | "https"))
        {
            return Ok(None);
        }
        let url = Url::parse(text)
            .map_err(|error| Problem::usage(format!("the address cannot be read: {error}")))?;
        let host = url.host_str().unwrap_or_default();
        let is_at =
            |site: &str| host.strip_suffix(site).is_some_and(|h| h.is_empty() || h.ends_with('.'));
        let path: Vec<_> = url.path().split('/').filter(|part| !part.is_empty()).collect();
        if let ("linear.app", [_, "issue", id, ..]) = (host, path.as_slice()) {
            return Ok(Some(Self::Linear(id.to_uppercase())));
        }
        if ["notion.so", "notion.com", "notion.site"].into_iter().any(is_at) {
            // A page that is open beside a database is named in the query.
            let peeked = url.query_pairs().find(|(name, _)| name == "p").map(|(_, id)| id);
            let name =
                peeked.as_deref().or(path.last().copied()).unwrap_or_default().replace('-', "");
            let id = name.len().checked_sub(32).and_then(|start| name.get(start..));
            if let Some(id) = id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())) {
                return Ok(Some(Self::Notion(id.to_lowercase())));
            }
        }
        Ok(Some(Self::Address(url)))
    }
}

#[cfg(test)]
mod tests {
    use super::Reference::{self, *};

    #[test]
    fn references_are_told_from_prose() {
        let id = "0123456789abcdef0123456789abcdef";
        for (text, wanted) in [
            ("#12\n", Some(Github(None, 12))),
            ("acme/site.io#3", Some(Github(Some("acme/site.io".into()), 3))),
            ("ENG-7", Some(Linear("ENG-7".into()))),
            ("https://linear.app/acme/issue/eng-7/wrap-it", Some(Linear("ENG-7".into()))),
            (&format!("https://www.notion.so/acme/Café-{id}?pvs=4"), Some(Notion(id.into()))),
            (&format!("https://notion.so/{}?v=1&p={id}", "f".repeat(32)), Some(Notion(id.into()))),
            ("#12 is broken", None),
            ("https://example.com is down", None),
        ] {
            assert_eq!(Reference::parse(text), Ok(wanted), "{text}");
        }
        let lookalike = Reference::parse(&format!("https://notnotion.so/{id}"));
        std::assert_matches!(lookalike, Ok(Some(Address(_))));
    }
}
