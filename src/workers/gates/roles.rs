//! Tells, by its path, what a file is to the gates.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::reports::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A test, or code that a runner loads with the tests.
    Test,
    /// What tests read. The product may read it too, so a new one is never taken away.
    Data,
    /// A runner's or a linter's settings, a gate's script, or a file that stands in for a tool.
    Settings,
}

const TESTS: &str = "test/ tests/ __tests__/ __mocks__/ e2e/ cypress/ *.test.* *.spec.* *.cy.* \
    test_*.py *_test.py test.py tests.py conftest.py *_test.go *_spec.rb *_test.rb spec_helper.rb \
    *_test.exs *.bats test.js test.mjs tests.js tests.rs setupTests.* \
    jest.setup.* vitest.setup.* test-setup.*";

const DATA: &str = "__snapshots__/ __fixtures__/ fixtures/ testdata/ test-data/ *.snap *.ambr \
    *.golden *.expected expected/ expected.* expected_*.txt expected-*.txt";

const SETTINGS: &str = "pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py \
    .coveragerc ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json .flake8 .pylintrc \
    jest.config.* vitest.config.* vitest.workspace.* vite.config.* playwright.config.* \
    cypress.config.* karma.conf.* ava.config.* .mocharc* .nycrc* .c8rc* eslint.config.* .eslintrc* \
    .eslintignore .oxlintrc* .prettierrc* prettier.config.* .prettierignore .stylelintrc* \
    stylelint.config.* biome.json biome.jsonc tsconfig*.json turbo.json clippy.toml .clippy.toml \
    rustfmt.toml .rustfmt.toml **/.cargo/config **/.cargo/config.toml **/.config/nextest.toml \
    .golangci.* .rspec .rubocop.yml .shellcheckrc \
    sitecustomize.py usercustomize.py /pytest.py /pytest/ /_pytest/ /unittest.py /unittest/ *.pyc \
    node_modules/ .venv/";

/// Patterns in gitignore syntax.
pub struct Patterns(Gitignore);

impl Patterns {
    /// What is no pattern is passed over: a spec lists tests' names among its paths.
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns {
            let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
            builder.add_line(None, anchored.unwrap_or(pattern)).ok();
        }
        Self(builder.build().unwrap_or_else(|_| Gitignore::empty()))
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.0.matched_path_or_any_parents(path, false).is_ignore()
    }
}

pub struct Roles {
    lists: [(Patterns, Role); 3],
    /// What the settings say is the product, whatever its name.
    pub exceptions: Patterns,
}

impl Roles {
    /// `more` is `[tests] paths`, where a `!` marks an exception.
    pub fn new(more: &[String]) -> Self {
        let more = || more.iter().map(String::as_str);
        let tests = TESTS.split(' ').chain(more().filter(|it| !it.starts_with('!')));
        let lists = [
            (Patterns::new(SETTINGS.split(' ')), Role::Settings),
            (Patterns::new(DATA.split(' ')), Role::Data),
            (Patterns::new(tests), Role::Test),
        ];
        Self { lists, exceptions: Patterns::new(more().filter_map(|it| it.strip_prefix('!'))) }
    }

    pub fn of(&self, path: &Path) -> Option<Role> {
        self.lists.iter().find(|(patterns, _)| patterns.matches(path)).map(|(_, role)| *role)
    }
}

/// Whether a gate's name says that it reads code rather than runs it. Holding such a gate to the
/// base's tests would blame a route for their formatting.
pub fn is_linter(gate: &str) -> bool {
    let tools = pattern!(r"lint|fmt|format|style|clippy|\bvet\b|type|tsc|build|ruff|mypy|prettier");
    tools.is_match(gate) && !gate.contains("test")
}
