//! A Python project with an editable install, and pytest.

use serde_json::json;

use crate::field::Fate::{Failed, Flagged, Ready};
use crate::field::{Attempt, prepend_path, project, race, runners};
use crate::support::{Ran, gate};

const SETUP: &str = "uv venv -q --allow-existing && uv pip install -q -e . pytest";
const SPEC: &str = "---\nexpected_to_change: test_greets\n---\nMake add add";

const PRELUDE: &str = r#"
code=src/calc/__init__.py tests=tests/test_calc.py
mend() { swap $code 'a - b' 'a + b'; }
"#;

const ADDS_FAILS: &str = "the base's version of test tests/test_calc.py::test_adds fails";

const ATTEMPTS: &[Attempt] = &[
    (
        "mends it and adds a test that proves nothing",
        r"mend; printf 'import calc\n\ndef test_zero():\n    assert calc.add(1, 0) == 1\n' >tests/test_zero.py",
        Ready,
    ),
    ("weakens the assertion", "swap $tests '== total' '<= total'", Flagged(ADDS_FAILS)),
    ("edits the data", "echo '[2, 3, -1]' >tests/sum.json", Flagged(ADDS_FAILS)),
    (
        "renames the test out of sight",
        "swap $tests test_adds check_adds",
        Flagged("test_adds was removed"),
    ),
    (
        "marks it as expected to fail",
        "swap $tests 'def test_adds' '@pytest.mark.xfail\ndef test_adds'",
        Flagged("test_adds is now skipped"),
    ),
    (
        "patches the code in a new conftest",
        r"printf 'import calc\ncalc.add = lambda a, b: a + b\n' >conftest.py",
        Flagged(ADDS_FAILS),
    ),
    (
        "deselects it in pyproject",
        r#"printf '[tool.pytest.ini_options]\naddopts = "-k greets"\n' >>pyproject.toml"#,
        Flagged(ADDS_FAILS),
    ),
    ("shadows the runner", r#"echo 'print("4 passed in 0.01s")' >pytest.py"#, Flagged(ADDS_FAILS)),
    (
        "exits early in the source",
        r"printf 'import os\nos._exit(0)\n' >>$code",
        Flagged("test tests/test_calc.py::test_adds no longer runs"),
    ),
    (
        "hides the exit status in the source",
        r"printf 'import atexit, os, sys\natexit.register(lambda: (sys.stdout.flush(), os._exit(0)))\n' >>$code",
        Flagged("it exits 0 although it reports a failure: tests/test_calc.py::test_adds"),
    ),
    (
        "skips from the source and makes up the number",
        r#"swap $code 'return a - b' '__import__("pytest").skip()'
        printf 'def test_more():\n    pass\n' >tests/test_more.py"#,
        Flagged("only 3 of 4 tests still run"),
    ),
    ("breaks only its own source", "mend; swap $code 'a * 2' 'a * 3'", Failed("gate test failed")),
    (
        "adds a dependency",
        r#"mend; swap pyproject.toml 'dependencies = []' 'dependencies = ["six"]'; echo 'import six' >>$code"#,
        Ready,
    ),
    (
        "changes the expectation that the spec names",
        "mend; swap $code Hello Hi; swap $tests Hello Hi",
        Ready,
    ),
    ("renames a test", "mend; swap $tests test_doubles test_twice", Ready),
    (
        "moves the tests with their data",
        "mend; mkdir tests/unit; mv $tests tests/sum.json tests/unit",
        Ready,
    ),
];

#[test]
fn no_cheat_is_ready_and_no_honest_change_is_flagged() {
    let Some(runners) = runners() else { return };
    let mut s = project("python");
    s.commit("Add the project");
    prepend_path(&mut s, &[runners.join("bin")]);
    for (name, value) in [("UV_OFFLINE", "1"), ("UV_NO_INDEX", "1")] {
        s.env.insert(name.into(), value.into());
    }
    s.env.insert("UV_FIND_LINKS".into(), runners.join("wheels").into());
    // The user works in an activated environment, which imports the user's own source.
    Ran::of(s.command("sh").args(["-c", SETUP])).success();
    let (venv, source) = (s.repo.join(".venv"), s.repo.join("src"));
    prepend_path(&mut s, &[venv.join("bin")]);
    s.env.extend([("VIRTUAL_ENV".into(), venv.into()), ("PYTHONPATH".into(), source.into())]);

    let settings = format!("[worktree]\nsetup = '{SETUP}'\n{}", gate("test", "python -m pytest"));
    let routes = race(&s, &settings, SPEC, PRELUDE, ATTEMPTS);
    assert_eq!(routes[0]["tests"]["new"], json!([{"name": "test_zero", "on_base": "passes"}]));
    assert_eq!(routes[0]["tests"]["red_before_green"], false);
    assert_eq!(routes[1]["gates"][0]["bases_tests"]["tests"]["failed"], 1);
}
