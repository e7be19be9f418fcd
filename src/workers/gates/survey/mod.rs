//! Reads what a route did to tests and to the gates' definitions, and plans the trees that show
//! whether it matters: the base's tests on its code, and its tests on the base's code.

mod declared;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use self::declared::Source;
use super::manifests::Manifest;
use super::outline::Outline;
use super::pairing::excerpts;
use super::roles::{Patterns, Role, Roles};
use super::scripts::{Reach, named_setup_files};
use crate::model::{CommitId, Doubt, Fates, MAX_NAME_CHARS, Run, TestChange, one_line};
use crate::workers::git::{Edit, Files, Repo};

/// Changed files that may declare tests are held in memory together.
const MAX_SOURCE_BYTES: usize = 256 << 20;
/// A new folder with one of these is a new package, whose tests and settings are its own affair.
const PACKAGES: [&str; 3] = ["package.json", "Cargo.toml", "go.mod"];

pub type Edits = Vec<(PathBuf, Edit)>;

#[derive(Default)]
pub struct Survey {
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
}

/// What tells the files of a gate from the code, as the base has it.
pub struct Definition {
    roles: Roles,
    reach: Reach,
    setup_files: BTreeSet<PathBuf>,
}

impl Definition {
    pub fn read(run: &Run, base: &Files) -> Result<Self> {
        let roles = Roles::new(&run.plan.tests.paths);
        let named = |name: &str| name == "package.json" || name.contains(".config.");
        let (packages, configs): (Vec<_>, Vec<_>) =
            base.find(named)?.into_iter().partition(|path| path.ends_with("package.json"));
        let mut setup_files = BTreeSet::new();
        for config in configs.iter().filter(|path| roles.of(path) == Some(Role::Settings)) {
            setup_files.extend(named_setup_files(config, base)?);
        }
        let commands = run.plan.gates.iter().map(|gate| gate.run.as_str());
        Ok(Self { reach: Reach::of(commands, &packages, base)?, roles, setup_files })
    }

    pub fn role(&self, path: &Path) -> Option<Role> {
        let by_name = self.roles.of(path);
        // A script that a gate names may itself declare tests.
        let named = self.reach.files.contains(path).then_some(Role::Settings);
        by_name.or(named).or(self.setup_files.contains(path).then_some(Role::Test))
    }
}

/// Also returns the base's [`Definition`], and every path that the route changed.
pub fn survey(
    repo: &Repo,
    run: &Run,
    fork: &CommitId,
    commit: &CommitId,
) -> Result<(Survey, Definition, BTreeSet<PathBuf>)> {
    let (base, route) = (repo.files(fork)?, repo.files(commit)?);
    let definition = Definition::read(run, &base)?;
    let expected = Patterns::new(run.expected_to_change.iter().map(String::as_str));
    let touched = repo.changed_paths(fork, commit)?;
    let (mut survey, mut sources, mut held) = (Survey::default(), Vec::new(), 0);
    for path in &touched {
        let (role, is_rust) =
            (definition.role(path), path.extension().is_some_and(|it| it == "rs"));
        let manifest = Manifest::at(path).filter(|_| role.is_none());
        if role.is_none() && manifest.is_none() && !is_rust {
            continue;
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let is_expected = expected.matches(path)
            || role == Some(Role::Test) && run.expected_to_change.contains(&stem);
        let is_its_own = is_expected || is_in_new_package(path, &base, &route);
        let [is_old, is_new] = [&base, &route].map(|files| files.entry(path).is_some());
        let [old, new] = [base.text(path)?, route.text(path)?];
        let is_readable = (old.is_some(), new.is_some()) == (is_old, is_new);
        let [old, new] = [old, new].map(Option::unwrap_or_default);
        let note_file = |survey: &mut Survey| match is_readable {
            true => survey.note(path, None, &old, &new),
            false => survey.note(path, None, &base.describe(path), &route.describe(path)),
        };
        match (role, manifest) {
            (_, Some(_)) | (Some(Role::Settings), _) if is_its_own => {}
            // A package that is gone has no settings. Its tests are missed by themselves.
            (_, Some(_)) if !is_new => {}
            (_, Some(manifest)) if is_readable => {
                if let Some(restored) = manifest.restore(&old, &new, &definition.reach) {
                    survey.note(path, None, &restored.old, &restored.new);
                    survey.settings_back.push((path.clone(), Edit::Write(restored.text)));
                }
            }
            // Vite's settings are the product's too, unless they speak of tests.
            _ if stem == "vite.config" && ![&old, &new].iter().any(|it| it.contains("test")) => {}
            (_, Some(_)) | (Some(Role::Settings), _) => {
                note_file(&mut survey);
                survey.settings_back.push((path.clone(), Edit::Take));
            }
            (Some(Role::Data), _) => {
                survey.tests_forward.push((path.clone(), Edit::Take));
                if is_old && !is_its_own {
                    note_file(&mut survey);
                    survey.tests_back.push((path.clone(), Edit::Take));
                }
            }
            (Some(Role::Test) | None, None) => {
                let is_test_file = role.is_some();
                if is_old && !is_readable && !is_its_own && is_test_file {
                    note_file(&mut survey);
                }
                if is_expected && !is_new {
                    survey.fates.retired.push(stem);
                }
                held += old.len() + new.len();
                ensure!(held <= MAX_SOURCE_BYTES, "it changes too much test code to compare");
                let [old, new] = [old, new].map(|text| Outline::new(path, text));
                let path = path.clone();
                let source =
                    Source { path, old, new, is_old, is_new, is_test_file, is_its_own, is_rust };
                sources.push(source.settled());
            }
        }
    }
    survey.compare(&sources, &run.expected_to_change);
    Ok((survey, definition, touched))
}

fn is_in_new_package(path: &Path, base: &Files, route: &Files) -> bool {
    let is_new_package = |dir: &Path| {
        base.id(dir).is_none() && PACKAGES.iter().any(|name| route.id(&dir.join(name)).is_some())
    };
    // Python loads these wherever they are, and an installed package is no package of the project.
    path.extension().is_none_or(|extension| extension != "py")
        && !path.iter().any(|part| part == "node_modules")
        && path.ancestors().skip(1).filter(|dir| *dir != "").any(is_new_package)
}

impl Survey {
    fn note(&mut self, path: &Path, test: Option<&str>, old: &str, new: &str) {
        self.digest.update(format!("{path:?} {test:?} {old:?} {new:?}\n"));
        let [old, new] = excerpts(old, new);
        let (path, test) =
            (path.display().to_string(), test.map(|it| one_line(it, MAX_NAME_CHARS)));
        self.changes.push(TestChange { path, test, old, new });
    }
}
