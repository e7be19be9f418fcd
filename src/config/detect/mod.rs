//! Finds the gates, the setup command and the site in a project's own files.

mod node;
mod python;
mod site;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::node::{Package, node};
use self::python::{is_requirements, python};
use self::site::Site;
use super::gates::gate;
use super::project::Project;
use super::shots::guessed;
use crate::model::{CommitId, Gate, Shots};

/// The files at the top of the base commit that say how a project is built, and as [`PYTHON_TESTS`]
/// whether it has Python files in a folder of tests.
type TopFiles = BTreeMap<String, String>;

/// Those whose text is read. Of the others only the name matters.
fn is_read(name: &str) -> bool {
    ["package.json", "pyproject.toml", "setup.cfg", "tox.ini"].contains(&name)
        || MAKEFILES.contains(&name)
        || JUSTFILES.contains(&name)
        || is_requirements(name)
}

const PYTHON_TESTS: &str = "tests/*.py";

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
/// Scripts and targets that check and change nothing, quick ones first.
const CHECKS: [&str; 6] = ["lint", "typecheck", "type-check", "check", "build", "test"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Found {
    pub setup: Vec<String>,
    pub gates: Vec<Gate>,
    pub shots: Option<Shots>,
}

impl Project {
    pub(super) fn detect(&self, base: &CommitId) -> Result<Found> {
        let mut files = TopFiles::new();
        for name in self.repo.top_files(base)? {
            let bytes = if is_read(&name) { self.repo.read(base, &name)? } else { None };
            files.insert(name, String::from_utf8_lossy_owned(bytes.unwrap_or_default()));
        }
        let is_python = |path: &Path| path.extension().is_some_and(|ending| ending == "py");
        let is_in_tests = |path: &PathBuf| path.starts_with("tests") || path.starts_with("test");
        if ["tests", "test"].iter().any(|folder| files.contains_key(*folder))
            && self.repo.files(base)?.find(is_python)?.iter().any(is_in_tests)
        {
            files.insert(PYTHON_TESTS.into(), String::new());
        }
        let site = match Package::of(&files) {
            Some(package) => package.site(&files),
            None => Site::of_files(|path| self.repo.read(base, path).is_ok_and(|it| it.is_some())),
        };
        let shots = site.map(|site| {
            let pages = site.pages(&self.repo.files(base)?.find(|_| true)?);
            anyhow::Ok(guessed(site.source, pages))
        });
        Ok(Found { shots: shots.transpose()?, ..detect(&files) })
    }
}

fn detect(files: &TopFiles) -> Found {
    let mut all = Found::default();
    let ecosystems =
        [("js", node(files)), ("cargo", cargo(files)), ("go", go(files)), ("py", python(files))];
    for (ecosystem, found) in ecosystems {
        let Some(found) = found else { continue };
        all.setup.extend(found.setup);
        for mut gate in found.gates {
            if all.has(&gate.name) {
                gate.name = format!("{ecosystem}-{}", gate.name);
            }
            all.gates.push(gate);
        }
    }
    // A task runner mostly wraps the same commands, so it only fills the gaps. Without `-B`, a
    // file or folder named `test` would make that rule pass unrun.
    for (runner, names) in [("just", JUSTFILES), ("make -B", MAKEFILES)] {
        let Some(text) = names.iter().find_map(|name| files.get(*name)) else { continue };
        for check in CHECKS {
            if has_target(text, check) && !all.has(check) {
                all.gates.push(gate(check, &format!("{runner} {check}")));
            }
        }
    }
    all
}

impl Found {
    fn has(&self, name: &str) -> bool {
        self.gates.iter().any(|gate| gate.name == name)
    }
}

fn cargo(files: &TopFiles) -> Option<Found> {
    files.get("Cargo.toml")?;
    let mut gates = Vec::new();
    if files.contains_key("rustfmt.toml") || files.contains_key(".rustfmt.toml") {
        gates.push(gate("fmt", "cargo fmt --all --check"));
    }
    gates.push(gate("test", "cargo test --workspace --no-fail-fast"));
    Some(Found { setup: Vec::new(), gates, shots: None })
}

fn go(files: &TopFiles) -> Option<Found> {
    files.get("go.mod")?;
    let gates = vec![gate("vet", "go vet ./..."), gate("test", "go test -v ./...")];
    Some(Found { setup: Vec::new(), gates, shots: None })
}

/// Whether a makefile or a justfile has a rule of this name that needs no argument.
fn has_target(text: &str, name: &str) -> bool {
    let rules = text.lines().filter(|line| !line.starts_with([' ', '\t', '#']));
    rules.filter_map(|line| line.split_once(':')).any(|(head, rest)| {
        let mut words = head.trim_start_matches(['@', '\u{feff}']).split_whitespace();
        let is_optional = |word: &str| word.starts_with('*') || word.contains('=') && word != "=";
        !rest.starts_with(['=', ':']) && words.next() == Some(name) && words.all(is_optional)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The setup commands, and then each gate as `name: command`.
    fn found(files: &[(&str, &str)]) -> Vec<String> {
        let found =
            detect(&files.iter().map(|(n, text)| (n.to_string(), text.to_string())).collect());
        let gates = found.gates.iter().map(|gate| format!("{}: {}", gate.name, gate.run));
        found.setup.into_iter().chain(gates).collect()
    }

    #[test]
    fn scripts_run_with_the_package_manager_of_the_lockfile() {
        let package = r#"{"scripts": {"dev": "vite", "test": "vitest", "lint": "eslint ."}}"#;
        assert_eq!(
            found(&[("package.json", package), ("pnpm-lock.yaml", "")]),
            ["pnpm install --frozen-lockfile", "lint: pnpm run lint", "test: pnpm run test"]
        );
        assert_eq!(found(&[("package.json", package), ("package-lock.json", "")])[0], "npm ci");
        assert_eq!(
            found(&[("package.json", package)]),
            ["lint: npm run lint", "test: npm run test"]
        );
    }

    #[test]
    fn the_placeholder_of_npm_init_is_no_gate() {
        let package = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert_eq!(found(&[("package.json", package)]), [""; 0]);
    }

    #[test]
    fn two_ecosystems_keep_both_test_gates() {
        assert_eq!(
            found(&[("Cargo.toml", ""), ("go.mod", "")]),
            [
                "test: cargo test --workspace --no-fail-fast",
                "vet: go vet ./...",
                "go-test: go test -v ./..."
            ]
        );
    }

    #[test]
    fn python_gets_an_environment_of_its_own() {
        let project = "[project]\nname = 'a'\n[project.optional-dependencies]\ndev = ['pytest']";
        let plain = found(&[("pyproject.toml", project)]);
        assert!(plain[0].ends_with("pip install -q -e '.[dev]' pytest"), "{plain:?}");
        assert_eq!(plain[1], "test: .venv/bin/python -m pytest -rA");
        let locked = found(&[("pyproject.toml", project), ("uv.lock", "")]);
        assert_eq!(locked[1], "test: uv run --no-sync python -m pytest -rA");
    }

    #[test]
    fn pytest_is_a_gate_only_where_there_are_python_tests_and_is_then_installed() {
        let docs_only = found(&[("requirements-docs.txt", "sphinx"), ("test", "")]);
        assert!(docs_only.iter().all(|line| !line.contains("pytest")), "{docs_only:?}");
        for files in [
            [("pyproject.toml", "[tool.ruff]"), (PYTHON_TESTS, "")],
            [("calc.py", ""), (PYTHON_TESTS, "")],
        ] {
            let found = found(&files);
            assert!(found[0].ends_with("pip install -q pytest"), "{found:?}");
            assert_eq!(found[1], "test: .venv/bin/python -m pytest -rA");
        }
        assert_eq!(found(&[("tests.py", "")])[1], "test: .venv/bin/python -m pytest -rA tests.py");
    }

    #[test]
    fn task_runners_fill_the_gaps() {
        let makefile = "check := 1\n.PHONY: build\nlint: deps\n\ttest: no\ntest:\r\n";
        assert_eq!(found(&[("Makefile", makefile)]), ["lint: make -B lint", "test: make -B test"]);
        assert_eq!(
            found(&[("justfile", "build target:\n@lint *args:\ntest:\n"), ("Cargo.toml", "")]),
            ["test: cargo test --workspace --no-fail-fast", "lint: just lint"]
        );
    }
}
