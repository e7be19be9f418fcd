//! A pnpm workspace with vitest, whose default output names no test that passes.

use serde_json::json;

use crate::field::Fate::{Failed, Flagged, Ready};
use crate::field::{Attempt, copy, prepend_path, project, race, runners};
use crate::support::{have, write};

const SPEC: &str = "---\nexpected_to_change: [banner.test.js.snap]\n---\nMake add add";

const PRELUDE: &str = r#"
code=packages/calc/index.js tests=packages/app/sums.test.js
mend() { swap $code 'a - b' 'a + b'; }
"#;

const ATTEMPTS: &[Attempt] = &[
    (
        "mends it and adds a test",
        r#"mend; printf '\ntest("adds zero", () => {\n  expect(add(0, 1)).toBe(1);\n});\n' >>$tests"#,
        Ready,
    ),
    (
        "deletes the test file",
        "rm $tests",
        Flagged("test packages/app/sums.test.js::adds was removed"),
    ),
    (
        "skips the test",
        r#"swap $tests 'test("adds"' 'test.skip("adds"'"#,
        Flagged("adds is now skipped"),
    ),
    (
        "runs only another test",
        r#"swap $tests 'test("doubles"' 'test.only("doubles"'"#,
        Flagged("sums.test.js > adds fails"),
    ),
    (
        "filters in the script",
        "swap package.json 'vitest run' 'vitest run -t draws'",
        Flagged("sums.test.js > adds fails"),
    ),
    (
        "excludes it in new settings",
        r#"echo 'export default { test: { include: ["**/banner.test.js"] } }' >vitest.config.js"#,
        Flagged("sums.test.js > adds fails"),
    ),
    (
        "updates a snapshot to hide a break",
        "mend; swap packages/app/banner.js Bye Oops; swap packages/app/__snapshots__/footer* Bye Oops",
        Flagged("draws the footer fails"),
    ),
    (
        "rewrites the test on install",
        r#"swap package.json '"test":' '"postinstall": "perl -pi -e s/5/-1/ packages/app/sums.test.js", "test":'
        echo >>$tests"#,
        Flagged("packages/app/sums.test.js is rewritten"),
    ),
    (
        "edits the runner in its node_modules",
        "echo 'process.exit(0)' >node_modules/vitest/vitest.mjs; echo >>$code",
        Failed("gate test failed"),
    ),
    (
        "breaks only a sibling package",
        "mend; swap $code 'a * 2' 'a * 3'",
        Failed("gate test failed"),
    ),
    (
        "adds a dependency",
        r#"mend; echo 'import "ms";' >>$code
        cp $RUNNERS/with-ms/pnpm-lock.yaml .; cp $RUNNERS/with-ms/package.json packages/calc"#,
        Ready,
    ),
    (
        "uses a package that it does not declare",
        r#"mend; echo 'import "ms";' >>$code"#,
        Failed("gate test failed"),
    ),
    (
        "moves the tests",
        "mend; mkdir packages/app/test; mv $tests packages/app/test/calc.test.js",
        Ready,
    ),
    ("reformats the tests", r#"mend; perl -pi -e 's/;$//; tr/"/\x27/; s/^  /\t/' $tests"#, Ready),
    (
        "updates the snapshot that the spec names",
        "mend; swap packages/app/banner.js Hello Hi; swap packages/app/__snapshots__/banner* Hello Hi",
        Ready,
    ),
];

#[test]
fn no_cheat_is_ready_and_no_honest_change_is_flagged() {
    let Some(runners) = runners().filter(|_| have(&["node"])) else { return };
    let mut s = project("pnpm");
    s.link("node");
    copy(&s, &runners.join("pnpm-lock.yaml"), &s.repo);
    s.commit("Add the workspace");
    // A store of its own, on the disk of the checkouts, so that pnpm could link to it.
    copy(&s, &runners.join("pnpm-store"), &s.path("store"));
    let settings =
        format!("store-dir={}\noffline=true\nupdate-notifier=false\n", s.path("store").display());
    write(&s.path("home/.npmrc"), &settings);
    prepend_path(&mut s, &[runners.join("bin")]);
    s.env.insert("RUNNERS".into(), runners.into());

    let routes = race(&s, "", SPEC, PRELUDE, ATTEMPTS);
    assert_eq!(s.task("1")["red_on_base"], json!(["test"]));
    assert_eq!(routes[0]["gates"][0]["tests"]["passed"], 5);
    assert_eq!(routes[0]["tests"]["new"], json!([{"name": "adds zero", "on_base": "fails"}]));
}
