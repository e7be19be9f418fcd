//! Finds the gates, the setup command and the site in a project's own files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::gates::gate;
use super::project::Project;
use super::shots::guessed;
use super::site::Site;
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
            files.insert(name, String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned());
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

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    scripts: BTreeMap<String, serde_json::Value>,
    package_manager: String,
    dependencies: serde_json::Map<String, serde_json::Value>,
    dev_dependencies: serde_json::Map<String, serde_json::Value>,
    workspaces: Option<serde_json::Value>,
}

impl Package {
    fn of(files: &TopFiles) -> Option<Self> {
        serde_json::from_str(files.get("package.json")?.trim_start_matches('\u{feff}')).ok()
    }

    /// Its package manager, and the command that installs what the lockfile says.
    fn manager(&self, files: &TopFiles) -> (&'static str, Option<&'static str>) {
        let has = |name: &str| files.contains_key(name);
        let locked = [
            ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
            (
                "yarn.lock",
                "yarn",
                if has(".yarnrc.yml") {
                    "yarn install --immutable"
                } else {
                    "yarn install --frozen-lockfile"
                },
            ),
            ("bun.lock", "bun", "bun install --frozen-lockfile"),
            ("bun.lockb", "bun", "bun install --frozen-lockfile"),
            ("package-lock.json", "npm", "npm ci"),
            ("npm-shrinkwrap.json", "npm", "npm ci"),
        ];
        let stated = self.package_manager.split('@').next();
        let stated = locked.iter().map(|lock| lock.1).find(|manager| Some(*manager) == stated);
        let lock = locked.iter().find(|lock| has(lock.0) && stated.is_none_or(|m| m == lock.1));
        (stated.or(lock.map(|lock| lock.1)).unwrap_or("npm"), lock.map(|lock| lock.2))
    }

    fn site(&self, files: &TopFiles) -> Option<Site> {
        let has_vite =
            [&self.dependencies, &self.dev_dependencies].iter().any(|it| it.contains_key("vite"));
        let scripted =
            Site::of_scripts(self.manager(files).0, |name| self.scripts.get(name)?.as_str());
        scripted.or_else(|| (has_vite && files.contains_key("index.html")).then(Site::vite))
    }
}

fn node(files: &TopFiles) -> Option<Found> {
    let package = Package::of(files)?;
    let (manager, frozen) = package.manager(files);
    let needs_packages = !package.dependencies.is_empty()
        || !package.dev_dependencies.is_empty()
        || package.workspaces.is_some();
    // A lockfile that the project does not keep would show up as the route's change.
    let unlocked = match manager {
        "npm" => "npm install --no-package-lock".into(),
        "bun" => "bun install --no-save".into(),
        other => format!("{other} install --no-lockfile"),
    };
    let setup = frozen.map(String::from).or(needs_packages.then_some(unlocked));
    let is_real = |check: &&str| {
        let script = package.scripts.get(*check).and_then(|script| script.as_str());
        script.is_some_and(|script| !script.contains("no test specified"))
    };
    let gates = CHECKS.into_iter().filter(is_real).map(|c| gate(c, &format!("{manager} run {c}")));
    Some(Found { setup: setup.into_iter().collect(), gates: gates.collect(), shots: None })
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

fn is_requirements(name: &str) -> bool {
    name.starts_with("requirements") && name.ends_with(".txt")
}

fn python(files: &TopFiles) -> Option<Found> {
    let has = |name: &str| files.contains_key(name);
    let requirements: Vec<_> = files.keys().filter(|name| is_requirements(name)).collect();
    let project = files.get("pyproject.toml").and_then(|text| text.parse::<toml::Table>().ok());
    let project = project.unwrap_or_default();
    let installable = has("setup.py") || project.contains_key("project");
    let uses_pytest = has("pytest.ini")
        || has("conftest.py")
        || files.values().any(|text| text.contains("pytest"));
    let has_tests = uses_pytest
        || has(PYTHON_TESTS)
        || has("tests.py")
        || files.keys().any(|name| name.starts_with("test_") && name.ends_with(".py"));
    let marks = ["pyproject.toml", "setup.py", "pytest.ini", "conftest.py", "Pipfile.lock"];
    let is_bare =
        has_tests && files.keys().any(|name| name != PYTHON_TESTS && name.ends_with(".py"));
    if requirements.is_empty() && !marks.into_iter().any(has) && !is_bare {
        return None;
    }
    let managed = [
        ("uv.lock", "uv sync --locked --all-extras", "uv run --no-sync python"),
        ("poetry.lock", "poetry install --no-interaction", "poetry run python"),
        ("pdm.lock", "pdm sync", "pdm run python"),
        ("Pipfile.lock", "pipenv sync --dev", "pipenv run python"),
    ];
    let (setup, python) = match managed.into_iter().find(|(lock, ..)| has(lock)) {
        Some((_, setup, python)) => (Some(setup.into()), python),
        None if requirements.is_empty() && !installable && !has_tests => return None,
        None => {
            let extras = project.get("project").and_then(|p| p.get("optional-dependencies"));
            let extra = ["test", "tests", "testing", "dev"]
                .into_iter()
                .find(|name| extras.is_some_and(|e| e.get(name).is_some()));
            let mut wanted: Vec<_> = requirements
                .iter()
                .filter_map(|name| Some(format!("-r {}", shlex::try_quote(name).ok()?)))
                .collect();
            wanted.extend(
                installable.then(|| extra.map_or("-e .".into(), |e| format!("-e '.[{e}]'"))),
            );
            wanted.extend(has_tests.then(|| "pytest".into()));
            // The environment ignores itself, so that it never enters a snapshot.
            let venv = "python3 -m venv .venv && echo '*' > .venv/.gitignore";
            (
                Some(format!("{venv} && .venv/bin/pip install -q {}", wanted.join(" "))),
                ".venv/bin/python",
            )
        }
    };
    // pytest does not find a file of this name by itself.
    let lone = if has("tests.py") && !has(PYTHON_TESTS) { " tests.py" } else { "" };
    let gates = has_tests.then(|| gate("test", &format!("{python} -m pytest -rA{lone}")));
    Some(Found {
        setup: setup.into_iter().collect(),
        gates: gates.into_iter().collect(),
        shots: None,
    })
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
