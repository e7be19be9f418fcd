//! A Markdown plan: one spec, and the tasks that it is cut into.

mod graph;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use regex::{Match, Regex};
use serde::{Deserialize, Serialize};

use super::{MAX_TITLE_CHARS, Problem, one_line, pattern};

/// Each is an agent's run and a review that a person pays for.
const MAX_PARTS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// All that stands outside the tasks.
    pub spec: String,
    pub parts: Vec<Part>,
}

/// One task of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// What the plan calls it, such as `3` or `2.1`.
    pub label: String,
    pub title: String,
    pub text: String,
    /// The places of the parts that must be merged first.
    pub after: Vec<usize>,
    pub complexity: Complexity,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Complexity {
    Low,
    #[default]
    Medium,
    High,
}

impl fmt::Display for Complexity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.label, self.title)
    }
}

struct Heading {
    level: HeadingLevel,
    text: String,
    place: Range<usize>,
}

impl Heading {
    /// How much it looks like that of a task: the less, the more. Only a plan's likeliest count.
    fn likeness(&self) -> Option<u8> {
        let found = NUMBERED.captures(&self.text);
        match (found.as_ref().map(|found| found.get(1)), self.level) {
            (Some(Some(word)), _) if word.as_str().eq_ignore_ascii_case("task") => Some(0),
            (Some(Some(_)), _) | (Some(None), HeadingLevel::H2) => Some(1),
            (_, level) => (level == HeadingLevel::H2).then_some(2),
        }
    }
}

/// `Task 3: Title`, or `3. Title`.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(task|step|part|phase)\s+)?#?([a-z]?[0-9]+(?:\.[0-9]+)*[a-z]?)(?:\s*[:.)–—-]\s*|\s+|$)(.*)$",
    )
});
/// The name in `Depends on: 1, 2`: first in its line or behind another field, also in a list or in bold.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let name = "depends[ _-]on|depends|dependencies|blocked by|complexity";
    pattern(&format!(r"(?i)(?:^|[|;.,·—])[\s*_+-]*({name})[\s*_]*:"))
});
/// The same said in passing: `(depends on 1, 2)`, `It requires task 3.`
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let verb = r"depends on:?|(?:requires|prerequisites?)[*_]*(?::|\s+(?:task|step)s?)";
    let numbers = r"(?:(?:tasks?|steps?|and|[,&#\s])*[0-9]+(?:\.[0-9]+)*)+";
    pattern(&format!(r"(?i)\b(?:{verb})[\s*_]*({numbers})\s*(?:[^\w\s]|$)"))
});

impl Outline {
    /// The tasks are the sections headed `Task N`; or else the numbered ones, or all of the second level.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let (headings, code) = structure(text);
        let best = headings.iter().filter_map(Heading::likeness).min();
        let is_task = |heading: &Heading| best.is_some() && heading.likeness() == best;

        let (mut spec, mut read) = (String::new(), 0);
        let (mut parts, mut needs) = (Vec::new(), Vec::new());
        for (at, heading) in headings.iter().enumerate().filter(|(_, heading)| is_task(heading)) {
            if parts.len() == MAX_PARTS {
                return Err(Problem::usage(format!("a plan has at most {MAX_PARTS} tasks")));
            }
            // A subtask belongs to the task that it stands under.
            if heading.place.start < read {
                continue;
            }
            let next = headings[at + 1..].iter().find(|next| next.level <= heading.level);
            let end = next.map_or(text.len(), |next| next.place.start).max(heading.place.end);
            spec += text.get(read..heading.place.start).unwrap_or_default();
            read = end;
            let (part, named) = part(heading, parts.len(), text, heading.place.end..end, &code)?;
            parts.push(part);
            needs.push(named);
        }
        if parts.is_empty() {
            return Err(Problem::usage("the plan has no tasks")
                .hint("give each a heading, such as `## Task 1: Add the API`"));
        }
        graph::link(&mut parts, &needs)?;
        Ok(Self { spec: (spec + &text[read..]).trim().into(), parts })
    }

    /// The labels of the parts that `part` waits for, if there are any.
    pub fn after(&self, part: &Part) -> Option<String> {
        let labels = Vec::from_iter(part.after.iter().map(|&need| self.parts[need].label.as_str()));
        (!labels.is_empty()).then(|| labels.join(", "))
    }

    /// All that the agent of one part is told, below its title.
    pub fn brief(&self, index: usize) -> String {
        let own = &self.parts[index].text;
        if self.spec.is_empty() {
            return own.clone();
        }
        let note =
            "The task above is all that is asked here. It is one part of the following work.";
        format!("{own}\n\n## Background\n\n{note}\n\n{}", self.spec)
    }
}

/// The headings, and the places of the code blocks, whose lines are no fields.
fn structure(text: &str) -> (Vec<Heading>, Vec<Range<usize>>) {
    let (mut headings, mut code, mut open) = (Vec::new(), Vec::new(), None);
    for (event, place) in Parser::new(text).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading { level, text: String::new(), place });
            }
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            (Event::Text(words) | Event::Code(words), Some(heading)) => heading.text += &words,
            (Event::Start(Tag::CodeBlock(_)), _) => code.push(place),
            _ => {}
        }
    }
    // Among `##` headings, a rule right under a paragraph is meant as a rule.
    let is_marked = |heading: &Heading| text[heading.place.clone()].trim_start().starts_with('#');
    if headings.iter().any(|heading| is_marked(heading) && heading.level > HeadingLevel::H1) {
        headings.retain(is_marked);
    }
    (headings, code)
}

/// The part, and what it says that it depends on.
fn part(
    heading: &Heading,
    index: usize,
    plan: &str,
    body: Range<usize>,
    code: &[Range<usize>],
) -> Result<(Part, Vec<String>), Problem> {
    let (label, title) = match NUMBERED.captures(&heading.text) {
        Some(found) if found[3].trim().is_empty() => (found[2].into(), heading.text.clone()),
        Some(found) => (found[2].into(), found[3].into()),
        None => ((index + 1).to_string(), heading.text.clone()),
    };
    let title = Some(one_line(&title, MAX_TITLE_CHARS)).filter(|title| !title.is_empty());
    let title = title.unwrap_or_else(|| format!("Task {label}"));
    let (mut text, mut needs, mut complexity) = (String::new(), Vec::new(), Complexity::default());
    let mentions = |line: &str| {
        Vec::from_iter(MENTION.captures_iter(line.trim_end()).map(|it| it[1].to_owned()))
    };
    needs.extend(mentions(&heading.text));
    let mut at = body.start;
    for line in plan[body].split_inclusive('\n') {
        at += line.len();
        let is_code =
            code.get(code.partition_point(|it| it.end < at)).is_some_and(|it| it.start < at);
        let fields = if is_code { Vec::new() } else { fields(line) };
        if fields.is_empty() {
            text += line;
            needs.extend(mentions(line).into_iter().filter(|it| !is_code && !it.ends_with(&label)));
        }
        for (name, value) in fields {
            if name.eq_ignore_ascii_case("complexity") {
                complexity = rated(value).ok_or_else(|| {
                    Problem::usage(format!("task {label} has the complexity `{value}`"))
                        .hint("write low, medium or high")
                })?;
            } else if value.is_empty() {
                return Err(Problem::usage(format!(
                    "task {label} does not say what it depends on"
                ))
                .hint("name the tasks on the same line, or write `Depends on: none`"));
            } else {
                needs.push(value.into());
            }
        }
    }
    Ok((Part { label, title, text: text.trim().into(), after: Vec::new(), complexity }, needs))
}

/// The names and values of a line that begins with a field.
fn fields(line: &str) -> Vec<(&str, &str)> {
    let found = Vec::from_iter(FIELD.captures_iter(line).filter_map(|it| it.get(0).zip(it.get(1))));
    if found.first().is_none_or(|(all, _)| all.start() > 0) {
        return Vec::new();
    }
    let ends = found.iter().skip(1).map(|(all, _)| all.start()).chain([line.len()]);
    let is_trim = |c: char| c.is_whitespace() || "*_.|".contains(c);
    let field = |((all, name), end): (&(Match, Match<'_>), usize)| {
        (&line[name.range()], line[all.end()..end].trim_matches(is_trim))
    };
    found.iter().zip(ends).map(field).collect()
}

fn rated(value: &str) -> Option<Complexity> {
    let word = value.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())?;
    Some(match word.to_lowercase().as_str() {
        "low" | "trivial" | "simple" | "small" | "easy" => Complexity::Low,
        "medium" | "moderate" | "standard" | "normal" => Complexity::Medium,
        "high" | "complex" | "large" | "hard" => Complexity::High,
        _ => return None,
    })
}
