//! Applies a spec's front matter to the gates, pages and prompts of the settings.

use std::path::Path;

use super::prompts::include;
use super::shots::{fault, stays_inside};
use crate::model::{FrontMatter, Plan, Problem, names};

/// Where agent CLIs keep a project's skills, each in a folder of its name.
const SKILL_FOLDERS: [&str; 3] = [".agents/skills", ".claude/skills", "skills"];

pub fn grant(front: &FrontMatter, plan: &mut Plan, checkout: &Path) -> Result<(), Problem> {
    let refuse = |what: String| Problem::usage(format!("the spec's front matter {what}"));
    if let Some(wanted) = &front.gates {
        let known = Vec::from_iter(plan.gates.iter().map(|gate| gate.name.as_str()));
        if let Some(name) = wanted.0.iter().find(|name| !known.contains(&name.as_str())) {
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(refuse(format!("names the gate `{name}`, and there is no such gate"))
                .hint(format!("it chooses among the gates ({known}); [[gates]] defines another")));
        }
        plan.gates.retain(|gate| wanted.0.contains(&gate.name));
    }
    match (front.pages.as_ref().map(|pages| &pages.0), &mut plan.shots) {
        (None, _) => {}
        (Some(pages), shots) if pages.is_empty() => *shots = None,
        (Some(pages), Some(shots)) => {
            shots.pages.clone_from(pages);
            if let Some(why) = fault(shots) {
                return Err(refuse(format!("has `pages` that cannot be shot: {why}")));
            }
        }
        (Some(_), None) => {
            return Err(refuse("names pages, and nothing serves them".into())
                .hint("set `serve` or `dir` under [shots]"));
        }
    }
    for name in names(front.skills.as_ref()) {
        let path = skill(name, checkout).ok_or_else(|| {
            refuse(format!("names the skill `{name}`, which is not in the repository")).hint(
                format!(
                    "give a Markdown file's path, or a name under {}",
                    SKILL_FOLDERS.join(", ")
                ),
            )
        })?;
        include(checkout, &path, &mut plan.prompts.included)
            .map_err(|e| refuse(format!("names the skill `{name}`: {e:#}")))?;
    }
    Ok(())
}

/// Only Markdown inside the checkout: a spec must not be able to send `.env` or a key to a model.
fn skill(name: &str, checkout: &Path) -> Option<String> {
    let checkout = checkout.canonicalize().ok().filter(|_| stays_inside(name))?;
    let named = SKILL_FOLDERS.map(|folder| format!("{folder}/{name}/SKILL.md"));
    named.into_iter().chain([name.into()]).find(|path| {
        checkout.join(path).canonicalize().is_ok_and(|real| {
            real.starts_with(&checkout)
                && real.is_file()
                && real.extension().is_some_and(|it| it == "md")
        })
    })
}
