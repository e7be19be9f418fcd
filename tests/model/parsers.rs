//! Each parser on seeded mixtures of its own words, control codes and stray bytes.

use photofinish::model::{Order, Spec, TaskId};
use photofinish::protocol::{Request, ToClient, ToSupervisor};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::properties;
use crate::story::Story;

const COMMON: &str = "\n|\n|\n\n|\r\n| |  |\t|é|界|\u{feff}|\u{202e}|\u{9b}|\x1b[|\x1b]|\x07|```|99999999999999999999|1|2|a";

fn check(inputs: impl Strategy<Value = Vec<u8>>, property: fn(&[u8])) {
    let config =
        Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&inputs, |bytes| {
        property(&bytes);
        Ok(())
    });
    outcome.unwrap();
}

/// `sound` is a valid start, and `words` are parted by `|`.
fn mixture(sound: &'static str, words: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let word = |words: &'static str| select(Vec::from_iter(words.split('|'))).prop_map(Vec::from);
    let piece =
        prop_oneof![8 => word(words), 6 => word(COMMON), 1 => any::<u8>().prop_map(|it| vec![it])];
    let parts = (select(vec![sound, ""]), prop::collection::vec(piece, 0..40));
    parts.prop_map(|(start, pieces)| [start.into(), pieces.concat()].concat())
}

#[test]
fn reports() {
    let words = "DECISION: |approve|reject|WHY: |EVIDENCE: |MISSING: |FINDINGS:|EARLIER:|SCORES:|- |**|# |\
        major: |confirmed |a.rs:1-|{|}|\"decision\":|\"why\":|\"\\u001b\"|\"approve\"|,|BETTER: A";
    check(mixture("DECISION: approve\nWHY: a\nMISSING: b\nEVIDENCE: ", words), properties::report);
}

#[test]
fn test_output() {
    let words = "test a ... |ok |not ok |FAILED |test result: ok. |running | passed; | failed, | tests|Tests: |\
        Ran |OK (skipped=|✓ |× |--- FAIL: |# tests |1..|==== |<testsuite>|</testsuite>|<testcase name=\"&#27;\">|\
        <failure/>|</testcase>|18446744073709551615| in 1.0s";
    check(mixture("running 1 test\n", words), properties::test_output);
}

#[test]
fn terminal_commands() {
    let words = "\x1b]7501;|\x1b]0;|\x1b]4;|\x1b]9;|\x1b]777;notify;|\x1b\\|\x07|\x18|state=done|state=blocked|\
        :msg=|G1sySg==|:id=|;|?|\x1bP|\x1b[?2026h|b|m";
    check(mixture("\x05\x1b]7501;state=working:msg=", words), properties::terminal);
}

#[test]
fn specs() {
    let words = "---\n|scope: |expected_to_change: |[|]|- |&a |*a|: |# |\"|{|Title";
    check(mixture("---\nscope: a\n---\n", words), properties::spec);
}

#[test]
fn plans() {
    let words = "\n## Task 1: |\n## Task 2|\n### Task 3 |\n## |\n# |\nDepends on: |\n- **Complexity:** |low|, |\
        1-|none|\n---|\n===|> |<!--";
    check(mixture("# Plan\n## Task 1: A\nText\n", words), properties::plan);
}

#[test]
fn damaged_messages() {
    let call = |request| postcard::to_stdvec(&ToSupervisor::Call(1, Box::new(request))).unwrap();
    let approval = Order::Approve(Box::new(crate::story::plan(&["a", "b"])));
    let sound = vec![
        call(Request::Add(Spec::new("Go").unwrap())),
        call(Request::Order(TaskId(1), approval, Default::default())),
        postcard::to_stdvec(&ToClient::Task(Story::inbox().task.into())).unwrap(),
    ];
    let damaged = (select(sound), prop::collection::vec(any::<(Index, u8)>(), 0..4));
    let damaged = damaged.prop_map(|(mut bytes, flips)| {
        flips.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        bytes
    });
    check(damaged, properties::protocol);
}
