//! What must hold of each parser whatever bytes it is given. `fuzz/` checks the same.

use photofinish::model::{Answer, Decision, Outline, Report, Spec, plain};
use photofinish::protocol::screen::{Screen, Size};
use photofinish::protocol::{Frame, ToClient, ToSupervisor};
use photofinish::workers::gates::reports::{Sieve, read_junit, read_output};
use photofinish::workers::guards::Mask;
use photofinish::workers::pty::{TapeEvent, Terminal};

#[track_caller]
fn assert_inert(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{text:?}");
}

pub fn report(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let _ = Answer::parse(&text);
    if let Ok(report) = Report::parse(&text) {
        [&report.why, &report.evidence, &report.missing]
            .into_iter()
            .for_each(|it| assert_inert(it));
        let _ = (report.costs_a_round(), Report::parse_review(&text, &report.concerns));
    }
    let rejection = format!("DECISION: reject\nWHY: a\nEVIDENCE: b\nMISSING: c\n{text}");
    assert!(Report::parse(&rejection).ok().is_none_or(|it| it.decision == Decision::Reject));
}

pub fn test_output(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for report in [read_output(&text), read_junit(&text).unwrap_or_default()] {
        assert!(report.cases.len() <= text.len());
        let summary = report.summary("list".into());
        summary.failing.shown.iter().for_each(|name| assert_inert(name));
        let _ = summary.counts.to_string();
    }
    assert_inert(&plain(&text));
    let _ = Mask::default().hide(&text);

    let sifted = |chunk: usize| {
        let mut sieve = Sieve::default();
        bytes.chunks(chunk).for_each(|bytes| sieve.feed(bytes));
        sieve.take_lines()
    };
    let kept = sifted(usize::MAX);
    assert_eq!(sifted(3), kept);
    assert_eq!(read_output(&kept), read_output(&text));
}

/// The first byte says where the output is cut in two.
pub fn terminal(bytes: &[u8]) {
    let Some((cut, output)) = bytes.split_first() else { return };
    let played = |parts: &[&[u8]]| {
        let terminal = Terminal::unrecorded(Size { cols: 12, rows: 4 });
        parts.iter().for_each(|part| terminal.play(TapeEvent::Output((*part).into())));
        terminal
    };
    let (first, second) = output.split_at(usize::from(*cut) % (output.len() + 1));
    let (whole, split) = (played(&[output]), played(&[first, second]));
    assert_eq!((whole.title(), whole.statuses()), (split.title(), split.statuses()));
    assert_inert(&whole.title());
    whole.statuses().iter().flat_map(|it| &it.message).for_each(|it| assert_inert(it));
    assert_inert(&whole.tail(8));

    let screen = whole.screen(None);
    let sent = postcard::to_vec(&Frame::between(&Screen::default(), &screen)).unwrap();
    let frame: Frame = postcard::from_bytes(&sent).unwrap();
    assert!(frame.after(&Screen::default()).rows == screen.rows);
}

/// What can be read can be written, and then reads the same.
pub fn protocol(bytes: &[u8]) {
    if let Ok(message) = postcard::from_bytes::<ToSupervisor>(bytes) {
        let written = postcard::to_vec(&message).unwrap();
        let again: ToSupervisor = postcard::from_bytes(&written).unwrap();
        assert_eq!(postcard::to_vec(&again).unwrap(), written);
    }
    if let Ok(message) = postcard::from_bytes::<ToClient>(bytes) {
        let written = postcard::to_vec(&message).unwrap();
        let again: ToClient = postcard::from_bytes(&written).unwrap();
        assert_eq!(postcard::to_vec(&again).unwrap(), written);
        match message {
            ToClient::Frame(_, frame) => drop(frame.after(&Screen::default())),
            ToClient::Diff(_, frame) => drop(frame.after(&Default::default())),
            _ => {}
        }
    }
}

pub fn spec(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let Ok(spec) = Spec::new(&text) else { return };
    assert_inert(&spec.title);
    assert!((1..=72).contains(&spec.title.chars().count()) && !spec.title.contains('\n'));
    assert!(spec.description().len() <= spec.text.len());
    if !text.contains('\r') {
        assert_eq!(Spec::new(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), Ok(spec));
    }
}

pub fn plan(bytes: &[u8]) {
    let Ok(outline) = Outline::parse(&String::from_utf8_lossy(bytes)) else { return };
    let mut done = vec![false; outline.parts.len()];
    for _ in &outline.parts {
        let can_start =
            |at: &usize| !done[*at] && outline.parts[*at].after.iter().all(|it| done[*it]);
        let next = (0..done.len()).find(can_start).expect("every task gets its turn");
        assert_inert(&outline.parts[next].title);
        assert!(outline.brief(next).contains(outline.parts[next].text.trim()));
        done[next] = true;
    }
}
