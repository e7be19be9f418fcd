//! Notion's blocks, as Markdown.

use serde_json::Value;

use crate::model::fenced;

pub struct Block {
    pub kind: String,
    /// Its own Markdown, without its children's.
    pub text: String,
    pub children: Vec<Block>,
}

impl Block {
    pub fn read(block: &Value) -> Self {
        let kind = block["type"].as_str().unwrap_or("unsupported");
        let content = &block[kind];
        let (rich, field) =
            (rich_text(&content["rich_text"]), |name| content[name].as_str().unwrap_or(""));
        let text = match kind {
            // The page's title is the first heading.
            "heading_1" => format!("## {rich}"),
            "heading_2" => format!("### {rich}"),
            "heading_3" | "heading_4" => format!("#### {rich}"),
            "bulleted_list_item" | "toggle" => format!("- {rich}"),
            "numbered_list_item" => format!("1. {rich}"),
            "to_do" => format!("- [{}] {rich}", if content["checked"] == true { 'x' } else { ' ' }),
            "quote" | "callout" => format!("> {}", rich.replace('\n', "\n> ")),
            "code" => fenced(&plain_text(&content["rich_text"])),
            "equation" => format!("$${}$$", field("expression")),
            "divider" => "***".into(),
            "table_row" => {
                let cell = |cell| rich_text(cell).replace('|', "\\|").replace('\n', " ");
                format!(
                    "| {} |",
                    Vec::from_iter(list(&content["cells"]).iter().map(cell)).join(" | ")
                )
            }
            "bookmark" | "embed" | "link_preview" => field("url").into(),
            "child_page" | "child_database" => {
                format!("(“{}” is a page of its own, left out)", field("title"))
            }
            "paragraph" | "table" | "column_list" | "column" | "synced_block" => rich,
            "table_of_contents" | "breadcrumb" => String::new(),
            // The address of an uploaded file is signed, and so a token.
            _ => {
                let link = content["external"]["url"].as_str().unwrap_or("left out");
                format!("({kind}: {link}) {rich}{}", rich_text(&content["caption"]))
            }
        };
        Self { kind: kind.into(), text, children: Vec::new() }
    }

    fn is_item(&self) -> bool {
        matches!(
            self.kind.as_str(),
            "bulleted_list_item" | "numbered_list_item" | "to_do" | "toggle"
        )
    }
}

pub fn markdown(blocks: &[Block]) -> String {
    let mut text = String::new();
    for (at, block) in blocks.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| &blocks[before]);
        let is_row = block.kind == "table_row";
        let follows_on = is_row || block.is_item() && before.is_some_and(Block::is_item);
        text += if follows_on { "\n" } else { "\n\n" };
        text += &block.text;
        if is_row && before.is_none() {
            text += &format!("\n|{}", " --- |".repeat(block.text.matches(" | ").count() + 1));
        }
        let indent = if block.is_item() { "   " } else { "" };
        let children = markdown(&block.children);
        if block.text.is_empty() {
            text += &children;
            continue;
        }
        if block.children.first().is_some_and(|child| !child.is_item()) {
            text.push('\n');
        }
        text.extend(children.lines().map(|line| format!("\n{indent}{line}")));
    }
    text.trim_matches('\n').into()
}

pub fn plain_text(runs: &Value) -> String {
    list(runs).iter().filter_map(|run| run["plain_text"].as_str()).collect()
}

/// Keeps the marks that change the meaning: code, links, and what is struck out.
fn rich_text(runs: &Value) -> String {
    let marked = |run: &Value| {
        let mut text = run["plain_text"].as_str().unwrap_or_default().to_owned();
        for (annotation, mark) in [("code", "`"), ("strikethrough", "~~")] {
            if run["annotations"][annotation] == true {
                text = format!("{mark}{text}{mark}");
            }
        }
        run["href"].as_str().map(|link| format!("[{text}]({link})")).unwrap_or(text)
    };
    list(runs).iter().map(marked).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
