//! The settings that the manual shows.

use std::path::Path;

use photofinish::app::Taste;
use photofinish::config::Choices;
use photofinish::model::Spec;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TextMergeStream};

use crate::support::{Scratch, read, write};

fn toml_blocks(page: &str) -> Vec<String> {
    let events = Vec::from_iter(TextMergeStream::new(Parser::new(page)));
    let block = |pair: &[Event]| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(kind))), Event::Text(text)] => {
            (&**kind == "toml").then(|| text.to_string())
        }
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

/// As the user's own settings, or as a theme that those name.
fn load(s: &Scratch, block: &str) -> anyhow::Result<()> {
    let is_theme = block.contains("[palette]");
    write(&s.path("home/.config/photofinish/themes/own.toml"), block);
    s.configure(if is_theme { "theme = 'own'" } else { block }, &[]);
    let project = s.project();
    Taste::read(&project.user_file, &project.env)?;
    project.brief()?;
    project.propose(&Spec::new("Make it 42")?, None, &Choices::default()).map(drop)
}

#[test]
fn every_example_of_settings_makes_a_plan() {
    let mut s = Scratch::new();
    ["claude", "codex", "gemini", "my-agent"].iter().for_each(|agent| s.pretend(agent));
    s.env.extend(["KEY_FROM_YOUR_SHELL", "GLM_KEY"].map(|name| (name.into(), "made-up".into())));
    for file in ["AGENTS.md", ".claude/skills/a.md", "prompts/builder.md", "prompts/critic.md"] {
        s.write(file, "{{ default }}");
    }
    s.commit("Add what the examples name");
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let pages = docs.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|it| it == "md"));
    let blocks = Vec::from_iter(pages.flat_map(|page| toml_blocks(&read(&page))));
    let fault = |block: &String| Some(format!("{block}{:#}\n", load(&s, block).err()?));
    let faults = Vec::from_iter(blocks.iter().filter_map(fault));
    assert!(!blocks.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}
