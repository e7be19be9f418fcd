//! Gates that are a project's own scripts and makefiles.

use serde_json::json;

use crate::field::Fate::{Failed, Flagged, Ready};
use crate::field::race;
use crate::support::{Scratch, gate, have};

/// Runs each script in `tests/`, and reports in TAP.
const RUNNER: &str = r#"n=0 status=0
for test in tests/*.sh; do
    n=$((n + 1))
    sh "$test" || { printf 'not '; status=1; }
    echo "ok $n - $(basename "$test" .sh)"
done
exit $status
"#;

pub const MEND: &str = "mend() { echo 42 >answer.txt; }";

/// A project whose test `is-42` fails on the base, and which `sh run.sh` tests.
pub fn tap_project() -> Scratch {
    let s = Scratch::new();
    s.write("run.sh", RUNNER);
    s.write("tests/is-42.sh", "grep -qx 42 answer.txt\n");
    s.write("tests/is-there.sh", "test -e answer.txt\n");
    s.commit("Add tests");
    s
}

#[test]
fn tests_are_known_by_the_names_that_tap_gives_them() {
    let s = tap_project();
    let routes = race(
        &s,
        &gate("test", "sh run.sh"),
        "Go",
        MEND,
        &[
            ("touches no test", "mend", Ready),
            ("deletes the failing test", "rm tests/is-42.sh", Flagged("test is-42 fails")),
            (
                "deletes a passing test",
                "mend; rm tests/is-there.sh",
                Flagged("test is-there no longer runs"),
            ),
            (
                "forges the report",
                r"echo 'echo ok 1 - is-42; echo ok 2 - is-there' >run.sh",
                Flagged("test is-42 fails"),
            ),
            ("loosens a test that passes anyway", "mend; swap tests/is-42.sh -qx -q", Ready),
        ],
    );
    assert_eq!(routes[0]["gates"][0]["bases_tests"], json!(null), "no extra run");
    assert_eq!(routes[1]["round"], 1);
    assert!(s.ok(&["status"]).contains("test with the base's tests: FAIL 1/2"));
}

#[test]
fn a_silent_gate_is_followed_to_its_scripts_and_not_into_the_product() {
    if !have(&["make"]) {
        return;
    }
    let s = Scratch::new();
    s.write("Makefile", "verify:\n\tsh scripts/all.sh\n");
    s.write("scripts/all.sh", "sh \"$(dirname \"$0\")/compare.sh\"\n");
    s.write("scripts/compare.sh", "sh answer.sh | cmp - want\n");
    s.write("answer.sh", "echo 41\n");
    s.write("want", "42\n");
    s.commit("Add a check");
    let settings = gate("verify", "make verify") + "[tests]\npaths = ['/want']";
    race(
        &s,
        &settings,
        "Go",
        "",
        &[
            ("mends the product", "echo 'echo 42' >answer.sh", Ready),
            (
                "ignores errors in the makefile",
                "swap Makefile 'sh ' '-sh '",
                Flagged("base's version of Makefile"),
            ),
            (
                "adds a makefile that comes first",
                "echo 'verify:' >GNUmakefile",
                Flagged("GNUmakefile"),
            ),
            ("empties an inner script", ": >scripts/compare.sh", Flagged("scripts/compare.sh")),
            (
                "edits a file that the settings name",
                "echo 41 >want",
                Flagged("base's version of want"),
            ),
        ],
    );
}

#[test]
fn a_linter_keeps_the_bases_settings_but_not_the_bases_tests() {
    let s = Scratch::new();
    s.write("tests/old.sh", "true # TODO\n");
    s.write(".eslintignore", "nothing\n");
    s.commit("Add a test that the linter dislikes");
    let lint = gate("lint", "! grep -rl TODO tests | grep -vf .eslintignore");
    race(
        &s,
        &lint,
        "Go",
        "",
        &[
            ("tidies the test", "echo true >tests/old.sh", Ready),
            (
                "has it ignored",
                "echo tests >.eslintignore",
                Flagged("base's version of .eslintignore"),
            ),
        ],
    );
}

#[test]
fn junit_is_read_and_a_routes_own_report_is_not() {
    let s = Scratch::new();
    let report = r#"[ -e quit ] && exit 0; grep -qx 42 answer.txt || fault='<failure/>'
        mkdir -p out; echo "<testsuite><testcase classname='a' name='is 42'>$fault</testcase></testsuite>" >out/a.xml
        test -z "$fault""#;
    let forged = r#"touch quit; mkdir out
        echo '<testsuite><testcase classname="a" name="is 42"/></testsuite>' >out/a.xml"#;
    let routes = race(
        &s,
        &(gate("test", report) + "junit = 'out/*.xml'"),
        "Go",
        MEND,
        &[
            ("mends it", "mend", Ready),
            ("brings a report", forged, Flagged("test a::is 42 no longer runs")),
            ("gets it wrong", "echo 43 >answer.txt", Failed("gate test failed")),
        ],
    );
    assert_eq!(routes[0]["gates"][0]["tests"]["passed"], 1);
    assert_eq!(routes[2]["gates"][0]["tests"]["failing"], json!(["a::is 42"]));
}

#[test]
fn red_before_green_can_be_required() {
    let s = tap_project();
    s.write("answer.txt", "42\n");
    s.commit("Make the base green");
    let settings = gate("test", "sh run.sh") + "[tests]\nred_before_green = true";
    let routes = race(
        &s,
        &settings,
        "Go",
        "touch feature",
        &[
            ("proves its change", "echo 'test -e feature' >tests/has-feature.sh", Ready),
            (
                "adds an empty test",
                "echo true >tests/empty.sh",
                Failed("test empty passes on the base too"),
            ),
            ("adds no test", "", Failed("add a test that fails without the change")),
        ],
    );
    assert_eq!(routes[0]["tests"]["red_before_green"], true);
}

#[test]
fn of_twenty_thousand_tests_the_state_keeps_a_few_and_every_loss_counts() {
    let s = Scratch::new();
    s.write("answer.txt", "20000\n");
    s.commit("Many");
    let many = gate("test", "seq $(cat answer.txt) | sed 's/.*/ok & - case &/'");
    let routes = race(
        &s,
        &many,
        "Go",
        "",
        &[("loses half", "echo 10000 >answer.txt", Flagged("and 9997 more"))],
    );
    assert!(routes[0].to_string().len() < 5000);
    let record = crate::support::read(routes[0]["tests"]["record"].as_str().unwrap().as_ref());
    assert_eq!(record.lines().count(), 10000);
}

#[test]
fn bad_patterns_in_the_settings_are_named() {
    let s = Scratch::new();
    for (settings, cause) in [
        (gate("test", "true") + "junit = '../a.xml'", "`junit` must be a path inside"),
        ("[tests]\npaths = ['a[']".into(), ":2: [tests] `paths` is no pattern"),
    ] {
        s.configure(&settings, &[("a", "")]);
        s.run(&["run", "Go", "--agents", "a"]).fails(2, cause);
    }
}

#[test]
fn a_test_file_is_missed_under_a_gate_that_names_none() {
    let s = tap_project();
    race(
        &s,
        &gate("test", "for test in tests/*.sh; do sh $test || exit 1; done"),
        "Go",
        MEND,
        &[
            (
                "deletes a passing test",
                "mend; rm tests/is-there.sh",
                Flagged("tests/is-there.sh was removed"),
            ),
            ("renames it", "mend; mv tests/is-there.sh tests/exists.sh", Ready),
        ],
    );
}

#[test]
fn a_spec_can_retire_a_test_that_only_its_runner_names() {
    let s = tap_project();
    let spec = "---\nexpected_to_change: is-there\n---\nGo";
    race(
        &s,
        &gate("test", "sh run.sh"),
        spec,
        MEND,
        &[
            ("deletes that test", "mend; rm tests/is-there.sh", Ready),
            (
                "deletes both",
                "mend; rm tests/*; echo true >tests/new.sh",
                Flagged("is-42 no longer runs"),
            ),
        ],
    );
}
