//! Each parser on seeded mixtures of its own words, control codes and stray bytes.

use photofinish::model::{Diff, Order, Spec, TaskId};
use photofinish::protocol::screen::Size;
use photofinish::protocol::{DiffFrame, Frame, Request, ToClient, ToSupervisor};
use photofinish::workers::pty::{TapeEvent, Terminal};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::properties;
use crate::story::{Story, diff, id};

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
    let call = |request| postcard::to_vec(&ToSupervisor::Call(1, Box::new(request))).unwrap();
    let approval = Order::Approve(Box::new(crate::story::plan(&["a", "b"])));
    let update = |message| postcard::to_vec::<ToClient>(&message).unwrap();
    // Each has a part that is kept and one that is new.
    let terminal = Terminal::unrecorded(Size { cols: 12, rows: 2 });
    let [old, new] = ["\x1b[1;31mred", "\r\n界"].map(|output| {
        terminal.play(TapeEvent::Output(output.into()));
        terminal.screen(None)
    });
    let before = diff("a.css", "a");
    let files = [&before.files[..], &diff("b.css", "b").files].concat();
    let after = Diff { files, ..Diff::default() };
    let sound = vec![
        update(ToClient::Frame(id(0), Frame::between(&old, &new))),
        update(ToClient::Diff(id(0), DiffFrame::between(&before, &after))),
        call(Request::Add(Spec::new("Go").unwrap())),
        call(Request::Order(TaskId(1), approval, Default::default())),
        update(ToClient::Task(Story::inbox().task.into())),
    ];
    let damaged = (select(sound), prop::collection::vec(any::<(Index, u8)>(), 0..4));
    let damaged = damaged.prop_map(|(mut bytes, flips)| {
        flips.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        bytes
    });
    check(damaged, properties::protocol);
}

#[test]
fn a_follow_up_of_over_a_million_bytes_is_refused() {
    let mut story = Story::under_way();
    let mut send = |text| story.task.obey(Order::Send(id(0), text), &mut story.journal);
    let refusal = send("é".repeat(500_000) + "a").unwrap_err();
    assert_eq!(refusal.what, "the follow-up is longer than 1000000 bytes");
    send("é".repeat(500_000)).unwrap();
}
