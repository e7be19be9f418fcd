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
        Vec::from_iter(lines.map(|line| line.trim_prefix(margin))).join("\n")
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn outline(path: &str, text: &str) -> Outline {
        Outline::new(Path::new(path), text.into())
    }

    fn names(path: &str, text: &str) -> Vec<String> {
        outline(path, text).declared.into_iter().map(|it| it.name).collect()
    }

    #[test]
    fn what_only_looks_like_a_test_is_none() {
        let go = "func TestMain(m *testing.M) {\n}\nfunc TestAdds(t *testing.T) {\n}\n";
        assert_eq!(names("a_test.go", go), ["TestAdds"]);
        let python = "@pytest.fixture\ndef test_client():\n    pass\ndef test_adds():\n    pass\n";
        assert_eq!(names("test_a.py", python), ["test_adds"]);
        let rust = "const A: &str = \"#[test] fn a() {}\";\n#[tokio::test] async fn adds() {}";
        assert_eq!(names("a.rs", rust), ["adds"]);
    }

    #[test]
    fn formatting_is_no_part_of_a_rust_body_but_a_space_in_a_string_is() {
        let body = |text| outline("a.rs", text).declared.remove(0).body;
        let plain = body("#[test] fn a() { f(\"x y\") }");
        assert_eq!(body("#[test]\nfn b() {\n    // Why.\n    f(\n\"x y\",\n)\n}"), plain);
        assert_ne!(body("#[test] fn a() { f(\"x  y\") }"), plain);
    }

    const PIECES: [&str; 20] = [
        "#[test]",
        "#[cfg(test)]",
        "#!",
        "#",
        "fn a",
        "mod m",
        "{",
        "}",
        "(",
        ")",
        ";",
        "\n",
        "  ",
        "/// ```",
        "\"",
        "'",
        "é",
        "def test_a(",
        "it('a',",
        "r#\"",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_panics_and_a_file_grafted_on_itself_is_unchanged(
            pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..60),
        ) {
            let text = pieces.concat();
            for outline in ["a.rs", "a.py", "a.js"].map(|path| outline(path, &text)) {
                prop_assert!(outline.declared.iter().all(|it| !outline.quote(it).is_empty()));
                prop_assert!(outline.support(false).len() <= text.len());
                prop_assert_eq!(&graft(&outline, &outline, false), &text);
            }
        }
    }
}
