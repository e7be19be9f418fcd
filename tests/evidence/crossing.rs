//! One route's inline tests, run on the code of the others.

use crate::cargo::{lock_and_commit, workspace};
use crate::field::Fate::Ready;
use crate::field::race;
use crate::support::gate;

#[test]
fn a_case_that_one_route_thought_of_exposes_anothers_bug() {
    let s = workspace();
    lock_and_commit(&s);
    let prelude = r##"code=calc/src/lib.rs; add_test() { swap $code '#[test]' "#[test] fn $1
        #[test]"; }"##;
    let attempts = [
        (
            "careful",
            "swap $code 'a - b' 'a + b'; add_test 'below_zero() { assert_eq!(add(-1, -1), -2) }'",
            Ready,
        ),
        ("careless", "swap $code 'a - b' '(a + b).abs()'", Ready),
        (
            "inventive",
            "swap $code 'a - b' 'sum(a, b) } fn sum(a: i32, b: i32) -> i32 { a + b'
             add_test 'sums() { assert_eq!(sum(1, 1), 2) }'",
            Ready,
        ),
    ];
    race(&s, &gate("test", "cargo test -p calc --lib"), "Make add add", prelude, &attempts);
    let matrix = "\
        1a              1b              1c              test\n\
        its own         FAIL            pass            below_zero\n\
        not applicable  not applicable  its own         sums";
    assert_eq!(s.ok(&["cross", "1"]), matrix);
    let json: serde_json::Value = s.ok(&["cross", "1", "--json"]).parse().unwrap();
    let results = serde_json::json!({"1b": "fail", "1c": "pass"});
    assert_eq!(
        (&json["tests"][0]["author"], &json["tests"][0]["results"]),
        (&"1a".into(), &results)
    );
}
