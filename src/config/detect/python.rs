//! How a Python project is installed and tested.

use super::{Found, PYTHON_TESTS, TopFiles};
use crate::config::gates::gate;

pub fn is_requirements(name: &str) -> bool {
    name.starts_with("requirements") && name.ends_with(".txt")
}

pub fn python(files: &TopFiles) -> Option<Found> {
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
