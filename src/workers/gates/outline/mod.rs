//! Finds the tests that a source file declares, without running it.

mod indented;
mod rust;

use std::ops::Range;
use std::path::Path;

pub use self::rust::graft;

#[derive(Default)]
pub struct Outline {
    pub text: String,
    /// In the order of the text.
    pub declared: Vec<Declared>,
    /// In Rust, the items that exist only for tests, each with the path of its module.
    regions: Vec<(String, Range<usize>)>,
    /// In Rust, where each module's text ends.
    modules: Vec<(String, usize)>,
}

pub struct Declared {
    pub name: String,
    pub kind: Kind,
    /// With its attributes or decorators.
    pub span: Range<usize>,
    /// Without its name and its formatting.
    pub body: String,
    pub is_skipped: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Test,
    /// A function, macro or constant among Rust's inline tests.
    Helper,
    /// The examples in one Rust doc comment.
    Doc,
}

impl Outline {
    /// A file in a language that is not known declares nothing.
    pub fn new(path: &Path, text: String) -> Self {
        match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
            "rs" => rust::outline(&text),
            other => Self { declared: indented::declared(other, &text), text, ..Self::default() },
        }
    }

    pub fn has_inline_tests(&self) -> bool {
        !self.regions.is_empty()
    }

    /// The text of one declaration, moved to the left margin.
    pub fn quote(&self, declared: &Declared) -> String {
        let before = &self.text[..declared.span.start];
        let margin = &before[before.trim_end_matches([' ', '\t']).len()..];
        let lines = self.text[declared.span.clone()].lines();
        Vec::from_iter(lines.map(|line| line.strip_prefix(margin).unwrap_or(line))).join("\n")
    }

    /// What the file holds for its tests besides the tests themselves: all else in a test file, or
    /// with `inline` only what is in its test modules.
    pub fn support(&self, inline: bool) -> String {
        let spans = match inline {
            true => self.regions.iter().map(|(_, span)| span.clone()).collect(),
            false => Vec::from([0..self.text.len(); 1]),
        };
        let mut text = String::new();
        for Range { mut start, end } in spans {
            for test in self.declared.iter().filter(|it| it.kind == Kind::Test) {
                if start <= test.span.start && test.span.end <= end {
                    text += &self.text[start..test.span.start];
                    start = test.span.end;
                }
            }
            text += &self.text[start..end];
            text.push('\n');
        }
        Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty())).join("\n")
    }

    /// The text with some spans replaced. One that overlaps an earlier one is left out.
    pub fn replacing(&self, mut pieces: Vec<(Range<usize>, &str)>) -> String {
        pieces.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut done) = (String::new(), 0);
        for (span, piece) in pieces {
            if span.start >= done {
                text += &self.text[done..span.start];
                text += piece;
                done = span.end;
            }
        }
        text + &self.text[done..]
    }
}
