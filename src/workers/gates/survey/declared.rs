//! The part of a survey that compares declared tests, by name and body, across the changed files.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use super::Survey;
use crate::model::{Doubt, is_named};
use crate::workers::gates::outline::{Kind, Outline, graft};
use crate::workers::gates::pairing::{Placed, pair};
use crate::workers::git::Edit;

/// A changed file that may declare tests. A version that does not exist is empty.
pub struct Source {
    pub path: PathBuf,
    pub old: Outline,
    pub new: Outline,
    pub is_old: bool,
    pub is_new: bool,
    /// It holds nothing of the product. Otherwise it is Rust, with its tests inline.
    pub is_test_file: bool,
    /// The spec expects it to change, or it belongs to a new package.
    pub is_its_own: bool,
    pub is_rust: bool,
}

impl Source {
    /// Under `src`, Rust with the name of a test file is one only if it has tests.
    pub fn settled(mut self) -> Self {
        if self.is_in_crate() && !self.old.has_inline_tests() && !self.new.has_inline_tests() {
            self.is_test_file = false;
        }
        self
    }

    /// A `mod` line names it, so it cannot be taken away by itself.
    fn is_in_crate(&self) -> bool {
        self.is_rust && self.path.iter().any(|part| part == "src")
    }

    fn is_changed_inline(&self) -> bool {
        self.is_new && (self.old.has_inline_tests() || self.new.has_inline_tests())
    }
}

/// Pieces of text to put in place of others, in one file.
type Pieces<'a> = Vec<(Range<usize>, &'a str)>;

impl Survey {
    pub(super) fn compare(&mut self, sources: &[Source], expected: &[String]) {
        let all = |side: fn(&Source) -> &Outline| -> Vec<Placed> {
            let files = sources.iter().enumerate();
            files.flat_map(|(at, it)| side(it).declared.iter().map(move |it| (at, it))).collect()
        };
        // For each file: the foreseen changes, to make in the old text; the others, to undo in the
        // new text; and those of the others that are in doc comments.
        let mut foreseen: Vec<Pieces> = vec![Vec::new(); sources.len()];
        let (mut undone, mut docs) = (foreseen.clone(), foreseen.clone());
        let mut with_moves = BTreeSet::new();
        for pair in pair(all(|it| &it.old), all(|it| &it.new)) {
            let (Some((from, old)), new) = pair else {
                if let (_, Some((to, new))) = pair
                    && new.kind == Kind::Test
                    && !new.is_skipped
                {
                    let has_place = sources[to].is_old || sources[to].is_test_file;
                    let list =
                        if has_place { &mut self.new_tests } else { &mut self.tests_of_new_code };
                    list.push(new.name.clone());
                }
                continue;
            };
            let (source, is_test) = (&sources[from], old.kind == Kind::Test);
            let label = format!("{}::{}", source.path.display(), old.name);
            // A spec may name a test with its module or group, which the declaration does not show.
            let is_expected =
                source.is_its_own || expected.iter().any(|it| is_named(it, &old.name));
            let Some((to, new)) = new else {
                if is_test && is_expected {
                    self.fates.retired.push(old.name.clone());
                    foreseen[from].extend(source.is_rust.then(|| (old.span.clone(), "")));
                } else if is_test && !old.is_skipped {
                    self.note(&source.path, Some(&old.name), &source.old.quote(old), "");
                    self.fates.dropped.push(old.name.clone());
                    self.doubts.push(Doubt::Removed(label));
                }
                continue;
            };
            let target = &sources[to];
            if is_test && from != to && !(source.is_test_file && target.is_test_file) {
                with_moves.extend([from, to]);
            }
            if new.is_skipped && !old.is_skipped {
                self.fates.dropped.push(old.name.clone());
                self.doubts.push(Doubt::Skipped(label));
            }
            if is_expected || old.name != new.name {
                self.fates.succeeded.push((old.name.clone(), new.name.clone()));
            }
            let (was, is) = (source.old.quote(old), target.new.quote(new));
            if is_test && old.body != new.body && !new.is_skipped {
                self.new_tests.push(new.name.clone());
            }
            if is_expected && !new.is_skipped {
                foreseen[from].extend(
                    (from == to).then(|| (old.span.clone(), &target.new.text[new.span.clone()])),
                );
            } else if old.body != new.body || was != is && !source.is_rust && old.name == new.name {
                if old.kind != Kind::Helper {
                    self.note(&target.path, Some(&old.name), &was, &is);
                }
                let piece = (new.span.clone(), &source.old.text[old.span.clone()]);
                let pieces = if old.kind == Kind::Doc { &mut docs } else { &mut undone };
                pieces[to].push(piece);
            }
        }
        let pieces = foreseen.into_iter().zip(undone).zip(docs);
        for (at, (source, ((foreseen, undone), docs))) in sources.iter().zip(pieces).enumerate() {
            self.plan_forward(source);
            if source.is_its_own {
                continue;
            }
            let inline = !source.is_test_file;
            let [was, is] = [&source.old, &source.new].map(|it| it.support(inline));
            // A new file's own text matters where it declares no test, as with a conftest.
            if was != is && (!was.is_empty() || source.new.declared.is_empty()) {
                self.note(&source.path, None, &was, &is);
            }
            let edit = match with_moves.contains(&at) {
                // The base's test module would look for code that has moved away with its tests.
                true => rewritten(source, source.new.replacing([undone, docs].concat())),
                false => whole_back(source, foreseen, docs),
            };
            self.tests_back.extend(edit.map(|edit| (source.path.clone(), edit)));
        }
    }

    fn plan_forward(&mut self, source: &Source) {
        let path = source.path.clone();
        if source.is_test_file {
            if source.is_new && source.new.declared.is_empty() && !source.is_rust {
                self.unread_tests.push(path.display().to_string());
            }
            self.tests_forward.push((path, Edit::Take));
        } else if source.is_old && source.is_changed_inline() {
            self.tests_forward.push((path, Edit::Write(graft(&source.old, &source.new))));
        }
    }
}

/// What gives a file the base's tests, and all that supports them.
fn whole_back(source: &Source, foreseen: Pieces, docs: Pieces) -> Option<Edit> {
    if source.is_test_file && foreseen.is_empty() {
        return (source.is_old || !source.is_in_crate()).then_some(Edit::Take);
    }
    let old = source.old.replacing(foreseen);
    if source.is_test_file {
        return (old != source.new.text).then_some(Edit::Write(old));
    }
    let host = source.new.replacing(docs);
    if !source.is_changed_inline() {
        return rewritten(source, host);
    }
    let [host, donor] = [host, old].map(|text| Outline::new(&source.path, text));
    rewritten(source, graft(&host, &donor))
}

fn rewritten(source: &Source, text: String) -> Option<Edit> {
    (text != source.new.text).then_some(Edit::Write(text))
}
