//! A web page, as Markdown.

use std::sync::{Arc, LazyLock, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use htmd::element_handler::Handlers;
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use regex::Regex;
use sha2::{Digest, Sha256};
use url::{Position, Url};

use super::pace::Pace;
use super::{Sources, http};
use crate::model::{Item, Source, SourceKind, Spec};

/// What is no part of a page's text.
const SKIPPED: [&str; 8] =
    ["script", "style", "noscript", "template", "svg", "iframe", "nav", "footer"];
/// The converter recurses.
const MAX_NESTING: usize = 128;

pub async fn fetch(sources: Sources<'_>, url: &Url) -> Result<Item> {
    let link = without_secrets(url);
    let host = url.host_str().unwrap_or_default();
    let read = async {
        let answer = Pace::new(host, sources.say).send(|| http::get(url)).await?;
        ensure!(answer.is_success(), "the server answered {}", answer.complaint());
        let kind = answer.header("content-type").unwrap_or("text/plain").to_lowercase();
        let text = encoding_rs::UTF_8.decode(&answer.body).0.into_owned();
        let (title, body) = match kind.split(';').next().unwrap_or_default().trim() {
            "text/html" | "application/xhtml+xml" => {
                let converted = tokio::task::spawn_blocking(move || markdown(&text));
                let converted = tokio::time::timeout(http::TIME_LIMIT, converted).await;
                converted.context("its HTML takes too long to read")???
            }
            kind if kind.starts_with("text/") || kind.ends_with("json") => (None, text),
            kind => bail!("it is {kind}, not text"),
        };
        let (first, rest) = body.trim().split_once('\n').unwrap_or((body.trim(), ""));
        let (title, body) = match first.strip_prefix("# ") {
            Some(heading) => (heading, rest),
            None => (title.as_deref().unwrap_or(&link), body.as_str()),
        };
        // By the whole query, since what only looks like a secret may be what names the page.
        let page = &url[Position::BeforeHost..Position::AfterQuery];
        let key = hex::encode(&Sha256::digest(page)[..12]);
        let source = Source::new(SourceKind::Page, key, host, Some(&link));
        anyhow::Ok(Item { spec: Spec::from_outside(title, body)?, source })
    };
    read.await.with_context(|| link.clone())
}

/// The page's title, and its text.
fn markdown(html: &str) -> Result<(Option<String>, String)> {
    static EMBEDDED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\]\(<?data:[^)]*\)").expect("the pattern is sound"));
    let title = Arc::new(OnceLock::new());
    let found = Arc::clone(&title);
    let converter = HtmlToMarkdown::builder()
        .options(Options {
            bullet_list_marker: BulletListMarker::Dash,
            ul_bullet_spacing: 1,
            ol_number_spacing: 1,
            nesting_depth_limit: NestingDepthLimit::Error(MAX_NESTING),
            ..Options::default()
        })
        .skip_tags(SKIPPED.into())
        .add_handler(vec!["title"], move |handlers: &dyn Handlers, element: &Element| {
            let _ = found.set(handlers.walk_children_content(element.node, element.context));
            None
        });
    let text = converter.build().convert(html).context("its HTML cannot be read")?;
    let title = title.get().filter(|title: &&String| !title.trim().is_empty());
    Ok((title.cloned(), EMBEDDED.replace_all(&text, "]()").into_owned()))
}

/// The address as it is stored and shown. That of a private file may hold a password or a token.
fn without_secrets(url: &Url) -> String {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let names = "(?i)token|secret|passw|credential|signature|auth$|^sig$|^jwt$|^key$|(api|access)[_-]?key|^x-amz-";
        Regex::new(names).expect("the pattern is sound")
    });
    let mut shown = url.clone();
    let _ = (shown.set_username(""), shown.set_password(None));
    shown.set_fragment(None);
    let pairs = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
    let is_public = |pair: &&str| !SECRET.is_match(pair.split('=').next().unwrap_or_default());
    let query = Vec::from_iter(pairs.filter(is_public)).join("&");
    shown.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    shown.into()
}
