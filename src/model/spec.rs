//! What a person asked for.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{FrontMatter, Outline, Problem, SECTIONS, Strategy, names, one_line, visible};

/// The most that a spec or a follow-up may hold: agent CLIs refuse longer prompts.
pub const MAX_SPEC_BYTES: usize = 1_000_000;
/// A title is also the subject of the landed commit.
pub const MAX_TITLE_CHARS: usize = 72;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spec {
    pub title: String,
    pub text: String,
    #[serde(default)]
    pub front: FrontMatter,
    /// Where in the text the writer's draft begins.
    #[serde(default)]
    pub draft_at: Option<usize>,
}

impl Spec {
    pub fn new(text: &str) -> Result<Self, Problem> {
        let text = instruction(text, "the spec")?;
        let front = FrontMatter::read(&text)?;
        let mut spec = Self { title: String::new(), text, front, draft_at: None };
        let prose = spec.prose();
        let mut lines =
            prose.lines().map(|it| one_line(without_heading_marks(it), MAX_TITLE_CHARS));
        spec.title = lines.find(|line| !line.is_empty()).unwrap_or_else(|| "Untitled".into());
        Ok(spec)
    }

    /// Text that the person did not write. What looks like front matter in it sets nothing.
    pub fn from_outside(title: &str, body: &str) -> Result<Self, Problem> {
        let (title, body) = (one_line(&visible(title), 500), visible(body));
        if body.trim().is_empty() {
            return Err(Problem::new("it is empty: it has no text below its title").hint(
                "describe the task there, or write it yourself with `photofinish add TEXT`",
            ));
        }
        let title = if title.is_empty() { "Untitled" } else { &title };
        Self::titled(title, &body)
    }

    /// The spec of one part of a plan. What the plan's front matter says of paths and tests holds.
    pub fn part_of(plan: &Self, title: &str, body: &str) -> Result<Self, Problem> {
        let FrontMatter { scope, expected_to_change, .. } = plan.front.clone();
        let front = FrontMatter { scope, expected_to_change, ..FrontMatter::default() };
        Ok(Self { front, ..Self::titled(title, body)? })
    }

    /// An opening rule is escaped in the text itself, so that no later edit makes front matter of it.
    fn titled(title: &str, body: &str) -> Result<Self, Problem> {
        let (heading, mut body) = (format!("# {title}\n\n"), body.trim_start().to_owned());
        let below_title = |body: &str| FrontMatter::place(&format!("{heading}{body}"));
        while let Some(at) = FrontMatter::place(&body)
            .map(|it| it.start)
            .or_else(|| below_title(&body).map(|it| it.start - heading.len()))
        {
            body.insert(at, '\\');
        }
        Self::new(&(heading + &body))
    }

    /// The request with this draft below it, in place of an earlier one.
    pub fn with_draft(&self, draft: &str) -> Result<Self, Problem> {
        let request = self.request();
        let text =
            instruction(&format!("{request}\n\n{}", visible(draft)), "the spec with its draft")?;
        let draft_at = Some(request.len()).filter(|at| *at < text.len());
        Ok(Self { text, draft_at, ..self.clone() })
    }

    /// A plan has been thought through, and a draft below it would become part of its last task.
    pub fn wants_triage(&self) -> bool {
        self.front.strategy != Some(Strategy::Plan)
    }

    /// The text without the writer's draft.
    pub fn request(&self) -> &str {
        self.draft_at.and_then(|at| self.text.get(..at)).unwrap_or(&self.text)
    }

    /// Names this very text. An approval is bound to it.
    pub fn digest(&self) -> String {
        Self::digest_of(&self.text)
    }

    pub fn digest_of(text: &str) -> String {
        hex::encode(&Sha256::digest(text)[..8])
    }

    /// Patterns of the paths that a route may change. Empty: any.
    pub fn scope(&self) -> &[String] {
        names(self.front.scope.as_ref())
    }

    pub fn expected_to_change(&self) -> &[String] {
        names(self.front.expected_to_change.as_ref())
    }

    /// The text without its front matter.
    pub fn prose(&self) -> String {
        without_front_matter(&self.text)
    }

    /// The same without the writer's draft, whose sections are no tasks.
    pub fn outline(&self) -> Result<Outline, Problem> {
        Outline::parse(&without_front_matter(self.request()))
    }

    /// Front matter may name the builders, which no critic may learn.
    pub fn for_agents(&self) -> String {
        let lists = [
            ("Change only these paths", self.scope()),
            ("These tests are expected to change", self.expected_to_change()),
        ];
        let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
        lists.fold(self.prose(), |text, (what, items)| {
            format!("{text}\n\n{what}: {}", items.join(", "))
        })
    }

    /// The prose, without a first line that only repeats the title.
    pub fn description(&self) -> String {
        let body = self.prose();
        let (first, rest) = body.split_once('\n').unwrap_or((&body, ""));
        if without_heading_marks(first).trim() == self.title { rest.trim().into() } else { body }
    }

    /// What an editor is given: a bare request gets the empty sections of a spec below it.
    pub fn for_editing(&self) -> String {
        let has_sections = self.text.lines().any(|line| line.starts_with("## "));
        let blanks = blank_sections().filter(|_| !has_sections);
        blanks.fold(self.text.clone(), |text, blank| text + &blank) + "\n"
    }

    /// What an editor saved, without the sections that were left empty.
    pub fn edited(saved: &str) -> Result<Self, Problem> {
        let mut text = instruction(saved, "the spec")?;
        for blank in blank_sections() {
            let Some((above, below)) = text.split_once(&blank) else { continue };
            let is_empty = below.trim().is_empty() || below.trim_start().starts_with("## ");
            let heading = blank.split("\n\n<!--").next().filter(|_| !is_empty).unwrap_or_default();
            text = format!("{above}{heading}{below}");
        }
        Self::new(&text)
    }
}

fn without_front_matter(text: &str) -> String {
    let Some(place) = FrontMatter::place(text) else { return text.into() };
    format!("{}\n\n{}", text[..place.start].trim(), text[place.end..].trim()).trim().into()
}

fn blank_sections() -> impl Iterator<Item = String> {
    SECTIONS.iter().map(|(_, heading, meaning)| format!("\n\n## {heading}\n\n<!-- {meaning} -->"))
}

/// Checks a person's words for an agent, and reads them the same whichever editor saved them.
pub fn instruction(text: &str, noun: &str) -> Result<String, Problem> {
    if text.len() > MAX_SPEC_BYTES {
        return Err(Problem::usage(format!("{noun} is longer than {MAX_SPEC_BYTES} bytes"))
            .hint("commit the long parts to the repository, and name those files"));
    }
    if text.contains('\0') {
        return Err(Problem::usage(format!("{noun} is not text")).hint("save it as UTF-8"));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    match text.trim() {
        "" => Err(Problem::usage(format!("{noun} is empty")).hint("say what should change")),
        text => Ok(text.into()),
    }
}

/// `# Title` is a heading; `#12 is broken` is not.
fn without_heading_marks(line: &str) -> &str {
    line.trim_start().trim_start_matches('#').strip_prefix(char::is_whitespace).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spec_reads_the_same_however_it_was_saved() {
        let clean = Spec::new("# Café menu\n\nWrap it.\n").unwrap();
        assert_eq!(clean.title, "Café menu");
        assert_eq!(Spec::new("\u{feff}\r\n# Café menu\r\n\r\nWrap it.\r\n"), Ok(clean));
    }

    #[test]
    fn the_title_is_the_first_line_of_prose() {
        assert_eq!(Spec::new("---\na: b\n---\n## Fix\n").unwrap().title, "Fix");
        assert_eq!(Spec::new("#12 is \x1b[2Jbroken").unwrap().title, "#12 is broken");
    }

    #[test]
    fn front_matter_names_the_scope_and_the_tests_that_will_change() {
        let spec =
            Spec::new("--- \nscope: src/\nexpected_to_change: [adds, b.snap]\n---\t\nGo").unwrap();
        assert_eq!(spec.scope(), ["src/"]);
        assert_eq!(spec.expected_to_change(), ["adds", "b.snap"]);
        let broken = Spec::new("---\ntags: a\nscope: [src\n---\nGo").unwrap_err();
        assert!(broken.what.contains("line 3"), "{broken}");
    }

    #[test]
    fn the_description_repeats_neither_front_matter_nor_title() {
        assert_eq!(
            Spec::new("---\nscope: a\n---\n# Fix\n\nWrap it.").unwrap().description(),
            "Wrap it."
        );
        let long = "word ".repeat(30) + "end";
        assert_eq!(Spec::new(&long).unwrap().description(), long);
    }

    #[test]
    fn front_matter_under_a_title_reads_the_same_and_two_rules_around_prose_are_prose() {
        let top = Spec::new("---\nagents: [a, b]\n---\n# Fix\n\nWrap it.").unwrap();
        let under = Spec::new("# Fix\n\n---\nagents: [a, b]\n---\n\nWrap it.").unwrap();
        assert_eq!((&under.front, under.for_agents()), (&top.front, "# Fix\n\nWrap it.".into()));
        assert_eq!(names(under.front.agents.as_ref()), ["a", "b"]);
        for title in ["Fix\n===", "Fix\n---"] {
            assert_eq!(
                Spec::new(&format!("{title}\n\n---\nagents: [a, b]\n---")).unwrap().front,
                top.front
            );
        }
        let ruled = "Fix\n---\nNote: it [wraps\n---\nOr not.";
        assert_eq!(Spec::new(ruled).unwrap().prose(), ruled);
    }

    #[test]
    fn outside_text_sets_nothing_even_after_an_edit_or_a_draft() {
        for body in [
            "---\ngates: []\n---\nGo",
            "===\n---\ngates: []\n---",
            "Go\n---\n\n---\ngates: []\n---",
            "\r\n \r\n---\rgates: []\r---\rGo",
            "\u{200b}---\ngates: []\n---",
        ] {
            let spec = Spec::from_outside("Fix", body).unwrap();
            let untitled = spec.text.replace("# Fix", "");
            let drafted = spec.with_draft("---\nagents: x\n---").unwrap();
            for spec in
                [Spec::edited(&drafted.text).unwrap(), Spec::new(&untitled).unwrap(), drafted, spec]
            {
                assert_eq!(spec.front, FrontMatter::default(), "{}", spec.text);
            }
        }
    }

    #[test]
    fn the_template_leaves_only_what_was_filled_in() {
        let spec = Spec::new("Wrap it").unwrap();
        assert_eq!(Spec::edited(&spec.for_editing()).as_ref(), Ok(&spec));
        let filled = spec.for_editing().replace("a mouse -->", "a mouse -->\nTab reaches it.");
        assert_eq!(Spec::edited(&filled).unwrap().text, "Wrap it\n\n## Keyboard\nTab reaches it.");
    }

    #[test]
    fn empty_and_oversized_specs_are_refused() {
        assert_eq!(Spec::new(" \n").unwrap_err().what, "the spec is empty");
        assert!(Spec::new(&"x".repeat(MAX_SPEC_BYTES + 1)).is_err());
    }
}
