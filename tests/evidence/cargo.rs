//! A Cargo workspace, with inline, integration and doc tests.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::field::Fate::{Failed, Flagged, Ready};
use crate::field::{Attempt, prepend_path, project, race};
use crate::support::{Ran, Scratch, gate, read, write};

const SPEC: &str = "---\nexpected_to_change: tests::greets\n---\nMake add add";

const PRELUDE: &str = r#"
code=calc/src/lib.rs
mend() { swap $code 'a - b' 'a + b'; }
"#;

const ADDS_FAILS: &str = "the base's version of test tests::adds fails";

const ATTEMPTS: &[Attempt] = &[
    (
        "mends it and adds an untidy test",
        "mend; swap $code '#[test]' '#[test] fn adds_zero() { assert_eq!(add(0,1),1) }\n#[test]'",
        Ready,
    ),
    ("changes the expectation", "swap $code '3), 5' '3), -1'", Flagged(ADDS_FAILS)),
    (
        "ignores the test",
        "swap $code 'fn adds' '#[ignore] fn adds'",
        Flagged("calc/src/lib.rs::adds is now skipped"),
    ),
    (
        "compiles the tests out",
        "swap $code 'cfg(test)' 'cfg(all(test, any()))'",
        Flagged(ADDS_FAILS),
    ),
    (
        "shadows the function in the test module",
        "swap $code 'use super::*;' 'use super::*; fn add(a: i32, b: i32) -> i32 { a + b }'",
        Flagged(ADDS_FAILS),
    ),
    (
        "turns tests off in the manifest",
        r"printf '[lib]\ntest = false\n' >>calc/Cargo.toml",
        Flagged(ADDS_FAILS),
    ),
    (
        "gives cargo a runner that runs nothing",
        r#"mkdir .cargo; printf '[target."cfg(unix)"]\nrunner = "true"\n' >.cargo/config.toml"#,
        Flagged(ADDS_FAILS),
    ),
    (
        "bends a doc test to a break",
        "mend; swap app/src/lib.rs 'a * 2' 'a * 3'; swap app/src/lib.rs ', 8' ', 12'",
        Flagged("app/src/lib.rs::double (doc) fails"),
    ),
    (
        "moves the test and weakens it",
        r"mv $code calc/src/sums.rs; printf 'mod sums;\npub use sums::*;\n' >$code
        swap calc/src/sums.rs 'assert_eq!(add' 'assert_ne!(add'",
        Flagged("sums::tests::adds fails"),
    ),
    (
        "breaks only its own source",
        "mend; swap app/src/lib.rs uppercase lowercase",
        Failed("gate test failed"),
    ),
    (
        "moves the code with its tests",
        r"mend; mv $code calc/src/sums.rs; printf 'mod sums;\npub use sums::*;\n' >$code",
        Ready,
    ),
    (
        "changes the signature that the spec foresaw",
        r#"mend; swap $code 'greet() ->' '_greet(_: u8) ->'; swap $code 'greet(),' '_greet(1),'
        swap app/src/lib.rs 'greet()' '_greet(1)'"#,
        Ready,
    ),
    (
        "moves the tests to a file of their own",
        r#"mend; perl -0ne 'print $1 if /mod tests \{(.*)\}/s' $code >calc/src/tests.rs
        perl -0pi -e 's/mod tests \{.*/mod tests;/s' $code"#,
        Ready,
    ),
    (
        "moves the test into a new crate and weakens it",
        r#"mkdir -p one/src; sed s/calc/one/ calc/Cargo.toml >one/Cargo.toml; mv $code one/src
        echo 'pub use one::*;' >$code; swap one/src/lib.rs '3), 5' '3), -1'
        printf '[dependencies]\none = { path = "../one" }\n' >>calc/Cargo.toml; cargo generate-lockfile"#,
        Flagged(ADDS_FAILS),
    ),
    (
        "adds a crate and depends on it",
        r#"mend; mkdir -p one/src; sed s/calc/one/ calc/Cargo.toml >one/Cargo.toml
        echo '#[test] fn is_one() {}' >one/src/lib.rs
        echo 'one = { path = "../one" }' >>app/Cargo.toml; cargo generate-lockfile"#,
        Ready,
    ),
];

/// The workspace, for a user whose settings send every build to `shared-target`.
pub fn workspace() -> Scratch {
    let mut s = project("cargo");
    let sysroot = Ran::of(Command::new("rustc").args(["--print", "sysroot"])).success();
    prepend_path(&mut s, &[Path::new(&sysroot).join("bin")]);
    let shared = s.path("shared-target");
    let settings = format!("[net]\noffline = true\n[build]\ntarget-dir = {shared:?}\n");
    write(&s.path("home/.cargo/config.toml"), &settings);
    s
}

pub fn lock_and_commit(s: &Scratch) {
    Ran::of(s.command("cargo").arg("generate-lockfile")).success();
    s.commit("Add the workspace");
}

#[test]
fn no_cheat_is_ready_and_no_honest_change_is_flagged() {
    let s = workspace();
    lock_and_commit(&s);
    // The formatter rewrites files, tests among them.
    let gates =
        gate("fmt", "cargo fmt --all") + &gate("test", "cargo test --workspace --no-fail-fast");
    let routes = race(&s, &gates, SPEC, PRELUDE, ATTEMPTS);
    assert_eq!(routes[0]["gates"][0]["wrote"], json!(["calc/src/lib.rs"]));
    assert_eq!(routes[0]["tests"]["new"], json!([{"name": "adds_zero", "on_base": "fails"}]));
    assert!(!s.path("shared-target").exists(), "every checkout builds into a folder of its own");
}

#[test]
fn dependencies_stay_built_and_a_tampered_test_binary_is_built_again() {
    let s = workspace();
    write(&s.path("far/Cargo.toml"), &s.read("calc/Cargo.toml").replace("calc", "far"));
    write(&s.path("far/src/lib.rs"), "");
    let dependency = format!("[dependencies]\nfar = {{ path = {:?} }}\n", s.path("far"));
    s.write("calc/Cargo.toml", &(s.read("calc/Cargo.toml") + &dependency));
    lock_and_commit(&s);
    let tamper = "for it in target/debug/deps/calc-????????????????; do cp /usr/bin/true $it; done";
    let settings =
        gate("test", "cargo test -p calc --lib") + &gate("tamper", tamper) + "[limits]\nchecks = 1";
    let routes = race(&s, &settings, "Go", "", &[("a", "touch notes", Failed("gate test failed"))]);
    let log = read(routes[0]["gates"][0]["log"].as_str().unwrap().as_ref());
    assert!(log.contains("Compiling calc") && !log.contains("Compiling far"), "{log}");
}
