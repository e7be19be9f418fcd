//! A Notion page, with the blocks that are nested in it.

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::Sources;
use super::http::{Access, Api};
use super::notion_blocks::{Block, markdown, plain_text};
use crate::model::{Item, MAX_SPEC_BYTES, Problem, Source, SourceKind, Spec};

pub const TOKEN: &str = "NOTION_TOKEN";
/// Each block with children costs one, and Notion allows about three a second.
const MAX_REQUESTS: usize = 500;
const MAX_DEPTH: usize = 32;

const ACCESS: Access = Access {
    service: "Notion",
    address: "https://api.notion.com",
    other_address: "PHOTOFINISH_NOTION_API",
    token: TOKEN,
    scheme: "Bearer ",
    headers: &[("notion-version", "2022-06-28")],
    how_to_get_one: "put an integration's secret in NOTION_TOKEN, and share the page with it",
};

struct Reader {
    api: Api,
    requests: usize,
    bytes: usize,
}

pub async fn page(sources: Sources<'_>, id: &str) -> Result<Item> {
    let fetch = async {
        let mut reader = Reader { api: Api::new(sources, &ACCESS)?, requests: 0, bytes: 0 };
        let page = reader.get(&format!("/v1/pages/{id}")).await?;
        // In a database, the title's property may have any name.
        let mut properties = page["properties"].as_object().into_iter().flat_map(|it| it.values());
        let title = properties.find(|it| it["type"] == "title").map(|it| plain_text(&it["title"]));
        let body = markdown(&reader.children(id, 0).await?);
        let source = Source::new(SourceKind::Notion, id.into(), "Notion", page["url"].as_str());
        anyhow::Ok(Item { spec: Spec::from_outside(&title.unwrap_or_default(), &body)?, source })
    };
    fetch.await.with_context(|| format!("Notion page {id}"))
}

impl Reader {
    async fn get(&mut self, path: &str) -> Result<Value> {
        self.requests += 1;
        ensure!(
            self.requests <= MAX_REQUESTS,
            "it takes more than {MAX_REQUESTS} requests to read"
        );
        let answer = self.api.call(path, None).await?;
        match answer.status {
            200..300 => answer.json(),
            404 => bail!(
                Problem::new("there is no such page, or it is not shared with the integration")
                    .hint("add the integration to the page's connections")
            ),
            _ => bail!("Notion answered {}", answer.complaint()),
        }
    }

    async fn children(&mut self, parent: &str, depth: usize) -> Result<Vec<Block>> {
        ensure!(depth <= MAX_DEPTH, "its blocks are nested more than {MAX_DEPTH} deep");
        let encoded = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let path =
            format!("/v1/blocks/{}/children?page_size=100", encoded(&parent.replace('-', "")));
        let (mut blocks, mut cursor) = (Vec::new(), String::new());
        loop {
            let list = self.get(&format!("{path}{cursor}")).await?;
            for value in list["results"].as_array().context("the answer lists no blocks")? {
                let mut block = Block::read(value);
                self.bytes += block.text.len();
                ensure!(self.bytes <= MAX_SPEC_BYTES, "it is longer than {MAX_SPEC_BYTES} bytes");
                // A page within the page is a document of its own.
                if let Some(id) = value["id"].as_str()
                    && value["has_children"] == true
                    && !matches!(
                        block.kind.as_str(),
                        "child_page" | "child_database" | "unsupported"
                    )
                {
                    block.children = Box::pin(self.children(id, depth + 1)).await?;
                }
                blocks.push(block);
            }
            match list["next_cursor"].as_str().filter(|_| list["has_more"] == true) {
                Some(next) => cursor = format!("&start_cursor={}", encoded(next)),
                None => return Ok(blocks),
            }
        }
    }
}
