//! The part of a survey that compares declared tests, by name and body, across the changed files.

use super::Survey;
use super::source::{Rewrites, Source};
use crate::model::{Doubt, is_named};
use crate::workers::gates::outline::{Declared, Kind, Outline};
use crate::workers::gates::pairing::{Placed, pair};

impl Survey {
    pub(super) fn compare(&mut self, sources: &[Source], expected: &[String]) {
        let all = |side: fn(&Source) -> &Outline| -> Vec<Placed> {
            let files = sources.iter().enumerate();
            files.flat_map(|(at, it)| side(it).declared.iter().map(move |it| (at, it))).collect()
        };
        // A spec may name a test with its module or group, which the declaration does not show.
        let is_expected = |(at, old): Placed| {
            sources[at].is_its_own || expected.iter().any(|name| is_named(name, &old.name))
        };
        let mut rewrites = vec![Rewrites::default(); sources.len()];
        for pair in pair(all(|it| &it.old), all(|it| &it.new)) {
            match pair {
                (Some(old), Some(new)) => {
                    self.kept(sources, [old, new], is_expected(old), &mut rewrites)
                }
                (Some((at, old)), None) if old.kind == Kind::Test => {
                    self.removed(&sources[at], old, is_expected((at, old)), &mut rewrites[at]);
                }
                (None, Some((at, new))) if new.kind == Kind::Test && !new.is_skipped => {
                    let has_place = sources[at].is_old || sources[at].is_test_file;
                    let list =
                        if has_place { &mut self.new_tests } else { &mut self.tests_of_new_code };
                    list.push(new.name.clone());
                }
                _ => {}
            }
        }
        let any_moves = rewrites.iter().any(|it| it.has_moves);
        for (source, rewrites) in sources.iter().zip(rewrites) {
            self.note_undeclared(source, sources);
            let at = |edit| (source.path.clone(), edit);
            self.tests_forward.extend(source.forward().map(at));
            self.tests_back.extend(source.back(rewrites, any_moves).map(at));
        }
    }

    fn removed(
        &mut self,
        source: &Source,
        old: &Declared,
        is_expected: bool,
        rewrites: &mut Rewrites,
    ) {
        if is_expected {
            self.fates.retired.push(old.name.clone());
            // Elsewhere it would only fail, but in Rust it could keep the others from compiling.
            rewrites.foreseen.extend(source.is_rust.then(|| (old.span.clone(), "")));
        } else if !old.is_skipped {
            self.note(&source.path, Some(&old.name), &source.old.quote(old), "");
            self.drop_test(source, old, Doubt::Removed);
        }
    }

    fn kept<'a>(
        &mut self,
        sources: &'a [Source],
        [(from, old), (to, new)]: [Placed; 2],
        is_expected: bool,
        rewrites: &mut [Rewrites<'a>],
    ) {
        let (source, target, is_test) = (&sources[from], &sources[to], old.kind == Kind::Test);
        if is_test && from != to && !(source.stands_alone() && target.stands_alone()) {
            (rewrites[from].has_moves, rewrites[to].has_moves) = (true, true);
        }
        if new.is_skipped && !old.is_skipped {
            self.drop_test(source, old, Doubt::Skipped);
        }
        if is_expected || old.name != new.name {
            self.fates.succeeded.push((old.name.clone(), new.name.clone()));
        }
        if is_test && old.body != new.body && !new.is_skipped {
            self.new_tests.push(new.name.clone());
        }
        let (was, is) = (source.old.quote(old), target.new.quote(new));
        // Only Rust's bodies are exact: in the others a space that is ignored may be in a string.
        let differs = old.body != new.body || !source.is_rust && old.name == new.name && was != is;
        if is_expected && !new.is_skipped {
            let piece = (old.span.clone(), &target.new.text[new.span.clone()]);
            rewrites[from].foreseen.extend((from == to).then_some(piece));
        } else if differs {
            if old.kind != Kind::Helper {
                self.note(&target.path, Some(&old.name), &was, &is);
            }
            let Rewrites { docs, undone, .. } = &mut rewrites[to];
            let pieces = if old.kind == Kind::Doc { docs } else { undone };
            pieces.push((new.span.clone(), &source.old.text[old.span.clone()]));
        }
    }

    fn drop_test(&mut self, source: &Source, test: &Declared, doubt: fn(String) -> Doubt) {
        self.fates.dropped.push(test.name.clone());
        let name = format!("{}::{}", source.path.display(), test.name);
        self.doubts.push(doubt(self.mask.hide(&name)));
    }

    /// Notes what changed in a file besides the tests that it declares.
    fn note_undeclared(&mut self, source: &Source, all: &[Source]) {
        let path = source.path.display().to_string();
        if source.is_new && source.new.declared.is_empty() && !source.is_rust {
            self.unread_tests.push(path.clone());
        }
        if source.is_its_own {
            return;
        }
        let is_heir = |other: &Source| {
            let is_namesake = other.path.file_name() == source.path.file_name();
            !other.is_old && (is_namesake || other.new.text == source.old.text)
        };
        if !source.is_new && source.was_unread_test() && !all.iter().any(is_heir) {
            self.unread_removals.push(Doubt::Removed(self.mask.hide(&path)));
        }
        let [was, is] = [&source.old, &source.new].map(|it| it.support(!source.is_test_file));
        // A new file's own text matters where it declares no test, as with a conftest.
        if was != is && (!was.is_empty() || source.new.declared.is_empty()) {
            self.note(&source.path, None, &was, &is);
        }
    }
}
