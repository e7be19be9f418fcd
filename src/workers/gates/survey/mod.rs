//! Reads what a route did to tests and to the gates' definitions, and plans the trees that show
//! whether it matters: the base's tests on its code, and its tests on the base's code.

mod declared;
mod source;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use self::source::Source;
use super::definition::Definition;
use super::manifests::Manifest;
use super::outline::Outline;
use super::pairing::excerpts;
use super::roles::{Patterns, Role};
use crate::model::{CommitId, Doubt, Fates, MAX_NAME_CHARS, Run, TestChange, one_line};
use crate::workers::git::{Edit, Files, Repo, is_manifest};
use crate::workers::guards::Mask;

/// Changed files that may declare tests are held in memory together.
const MAX_SOURCE_BYTES: usize = 32 << 20;
/// Beyond these, as when a route commits its `node_modules`, changes are named but not quoted.
const MAX_QUOTED: usize = 1000;
/// A new folder with one of these is a new package, whose tests and settings are its own affair.
const PACKAGES: [&str; 3] = ["package.json", "Cargo.toml", "go.mod"];

pub type Edits = Vec<(PathBuf, Edit)>;

/// Its names and quotations have their secrets hidden, as those in a gate's record have.
#[derive(Default)]
pub struct Survey {
    mask: Mask,
    pub changes: Vec<TestChange>,
    /// Of the whole content of those changes.
    pub digest: Sha256,
    pub doubts: Vec<Doubt>,
    pub fates: Fates,
    /// What gives the route's tree the base's settings and scripts.
    pub settings_back: Edits,
    /// What gives it the base's tests and their data.
    pub tests_back: Edits,
    /// What gives the base's tree the route's tests.
    pub tests_forward: Edits,
    /// The tests that it added or changed, by their declared names.
    pub new_tests: Vec<String>,
    /// New tests within new source files, which the base cannot even hold.
    pub tests_of_new_code: Vec<String>,
    /// Changed test files in a language whose declarations are not read.
    pub unread_tests: Vec<String>,
    /// Such files that are gone. Where a runner names its tests, those names say it better.
    pub unread_removals: Vec<Doubt>,
    /// The base's tests, data and settings that the route left alone.
    pub untouched_checks: BTreeSet<PathBuf>,
}

/// The two trees, and what says how to read their differences.
struct Sides<'a> {
    base: Files,
    route: Files,
    definition: Definition,
    expected: &'a [String],
    expected_paths: Patterns,
}

pub fn survey(
    repo: &Repo,
    run: &Run,
    fork: &CommitId,
    commit: &CommitId,
    mask: &Mask,
) -> Result<Survey> {
    let (base, route) = (repo.files(fork)?, repo.files(commit)?);
    let (definition, expected) = (Definition::read(&run.plan, &base)?, &run.expected_to_change);
    let expected_paths = Patterns::new(expected.iter().map(String::as_str));
    let sides = Sides { base, route, definition, expected, expected_paths };
    let touched = repo.touched(fork.as_str(), commit.as_str())?;
    let (mut survey, mut sources, mut held) =
        (Survey { mask: mask.clone(), ..Survey::default() }, Vec::new(), 0);
    for path in &touched {
        if let Some(source) = survey.take_in(path, &sides)? {
            held += source.old.text.len() + source.new.text.len();
            ensure!(held <= MAX_SOURCE_BYTES, "it changes too much test code to compare");
            sources.push(source);
        }
    }
    survey.compare(&sources, expected);
    survey.hide_names();
    let untouched = |path: &Path| !touched.contains(path) && sides.definition.role(path).is_some();
    survey.untouched_checks = sides.base.find(untouched)?.into_iter().collect();
    Ok(survey)
}

fn is_in_new_package(path: &Path, base: &Files, route: &Files) -> bool {
    let is_new_package = |dir: &Path| {
        base.id(dir).is_none() && PACKAGES.iter().any(|name| route.id(&dir.join(name)).is_some())
    };
    // Python loads these wherever they are, and an installed package is no package of the project.
    path.extension().is_none_or(|extension| extension != "py")
        && !path.iter().any(|part| part == "node_modules")
        && path.ancestors().skip(1).filter(|dir| !dir.is_empty()).any(is_new_package)
}

impl Survey {
    /// Deals with one changed file, or returns it if the tests that it declares are to be compared.
    fn take_in(&mut self, path: &Path, sides: &Sides) -> Result<Option<Source>> {
        let Sides { base, route, definition, expected, expected_paths } = sides;
        // Tests may have dependencies of their own.
        let role = definition.role(path).filter(|role| *role != Role::Test || !is_manifest(path));
        let manifest = Manifest::at(path).filter(|_| role.is_none());
        let is_rust = path.extension().is_some_and(|extension| extension == "rs");
        if role.is_none() && manifest.is_none() && !is_rust {
            return Ok(None);
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let is_expected =
            expected_paths.matches(path) || role == Some(Role::Test) && expected.contains(&stem);
        let is_its_own = is_expected || is_in_new_package(path, base, route);
        let [is_old, is_new] = [base, route].map(|files| files.entry(path).is_some());
        let [old, new] = [base.text(path)?, route.text(path)?];
        let is_readable = (old.is_some(), new.is_some()) == (is_old, is_new);
        let [old, new] = [old, new].map(Option::unwrap_or_default);
        let note_file = |survey: &mut Self| match is_readable {
            true => survey.note(path, None, &old, &new),
            false => survey.note(path, None, &base.describe(path), &route.describe(path)),
        };
        // For tests that only their runner can name.
        let left = expected.iter().filter(|name| old.contains(*name) && !new.contains(*name));
        self.fates.retired.extend(left.filter(|_| !is_rust).cloned());
        self.fates.retired.extend((is_expected && !is_new).then(|| stem.clone()));
        match (role, manifest) {
            (_, Some(_)) | (Some(Role::Settings), _) if is_its_own => {}
            // A package that is gone has no settings. Its tests are missed by themselves.
            (_, Some(_)) if !is_new => {}
            (_, Some(manifest)) if is_readable => {
                if let Some(restored) = manifest.restore(&old, &new, &definition.reach) {
                    self.note(path, None, &restored.old, &restored.new);
                    self.settings_back.push((path.into(), Edit::Write(restored.text)));
                }
            }
            // Vite's settings are the product's too, unless they speak of tests.
            _ if stem == "vite.config" && !old.contains("test") && !new.contains("test") => {}
            (_, Some(_)) | (Some(Role::Settings), _) => {
                note_file(self);
                self.settings_back.push((path.into(), Edit::Take));
            }
            (Some(Role::Data), _) => {
                self.tests_forward.push((path.into(), Edit::Take));
                if is_old && !is_its_own {
                    note_file(self);
                    self.tests_back.push((path.into(), Edit::Take));
                }
            }
            (Some(Role::Test) | None, None) => {
                if is_old && !is_readable && !is_its_own {
                    note_file(self);
                }
                let [old, new] = [old, new].map(|text| Outline::new(path, text));
                let (path, is_test_file) = (path.into(), role.is_some());
                let source =
                    Source { path, old, new, is_old, is_new, is_test_file, is_its_own, is_rust };
                return Ok(Some(source));
            }
        }
        Ok(None)
    }

    fn hide_names(&mut self) {
        let Fates { dropped, succeeded, retired } = &mut self.fates;
        let lists = [&mut self.new_tests, &mut self.tests_of_new_code, &mut self.unread_tests];
        let names = lists.into_iter().chain([dropped, retired]).flatten();
        for name in names.chain(succeeded.iter_mut().flat_map(|(old, new)| [old, new])) {
            *name = self.mask.hide(name);
        }
    }

    fn note(&mut self, path: &Path, test: Option<&str>, old: &str, new: &str) {
        self.digest.update(format!("{path:?} {test:?} {old:?} {new:?}\n"));
        // Before anything is cut short, since half a secret would not be known again.
        let hide = |text| self.mask.hide(text);
        let is_quoted = self.changes.len() < MAX_QUOTED;
        let [old, new] =
            if is_quoted { excerpts(&hide(old), &hide(new)) } else { Default::default() };
        let (path, test) =
            (path.display().to_string(), test.map(|it| one_line(&hide(it), MAX_NAME_CHARS)));
        self.changes.push(TestChange { path, test, old, new });
    }
}
