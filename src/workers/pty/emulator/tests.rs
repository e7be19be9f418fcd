//! Properties that hold for any output.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;
use crate::protocol::screen::{Attributes, LineNumber, Screen};
use crate::workers::pty::line::{Glyph, cell_width};
use crate::workers::pty::osc::printable;
use crate::workers::pty::view::View;
use crate::workers::pty::{Signal, Status, StatusState};

const SIZE: Size = Size { cols: 9, rows: 4 };

pub fn after(output: &str) -> Emulator {
    fed([output.as_bytes()])
}

/// Leaves out the guard, so that a panic fails the test.
fn fed<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Emulator {
    let mut emulator = Emulator::new(SIZE);
    chunks.into_iter().for_each(|chunk| emulator.apply_unguarded(TapeEvent::Output(chunk.into())));
    emulator
}

fn cut<'a>(bytes: &'a [u8], cuts: &[Index]) -> Vec<&'a [u8]> {
    let mut ends: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len() + 1)).collect();
    ends.extend([0, bytes.len()]);
    ends.sort();
    ends.windows(2).map(|pair| &bytes[pair[0]..pair[1]]).collect()
}

fn shown(emulator: &Emulator) -> (Screen, String) {
    let text = emulator.device.text((LineNumber(0), 0), (LineNumber(u64::MAX), 0));
    (View::default().build(&emulator.device, None), text)
}

/// As `shown`, but by cell, and without the text colour of blanks, which a row's end does not keep.
fn visible(emulator: &Emulator) -> impl PartialEq + std::fmt::Debug + use<> {
    let (screen, text) = shown(emulator);
    let mut cells = Vec::new();
    for (row, line) in emulator.device.rows_from(screen.oldest.0).enumerate() {
        for Glyph { text, col, style, .. } in line.glyphs() {
            let marked = Attributes::REVERSE | Attributes::UNDERLINE | Attributes::STRIKE;
            let inked = !text.starts_with(' ') || style.attributes.intersects(marked);
            cells.push((row, col, style.bg, inked.then_some(style)));
        }
    }
    (Screen { rows: Vec::new(), ..screen }, text, cells)
}

/// Whole characters and sequences.
fn sequence() -> impl Strategy<Value = Vec<u8>> {
    let text = "[a-c é漢🙂\u{301}\r\n\t\x08\x07\x0e\x0f]{1,12}";
    let csi = "\x1b\\[([0-9]{0,2}|65535)(;[0-9])?[@A-MPSTXZdhlmnr]";
    let private = "\x1b\\[(\\?(1|6|7|25|47|1049|2026)[hl]|[<>=?][0-9]?[uq]|[34][0-7]m)";
    let other = "\x1b([78DEMc]|#8|[()][0B]|\\](0|9|11|7501);(\\?|é|state=done)(\x07|\x1b\\\\))";
    prop_oneof![3 => text, 3 => csi, 1 => private, 1 => other].prop_map(String::into_bytes)
}

fn output() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(sequence(), 0..40).prop_map(|pieces| pieces.concat())
}

/// Output with stray bytes and unfinished sequences in it.
fn broken_output() -> impl Strategy<Value = Vec<u8>> {
    let fragments = ["\x1b", "\x1b[", "\x1b]0;", "\x1bP", "\x18", "\u{9b}", "\x7f", "\x1b[>"];
    let piece = prop_oneof![
        4 => sequence(),
        1 => select(fragments.to_vec()).prop_map(Vec::from),
        1 => prop::collection::vec(any::<u8>(), 1..4),
    ];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

fn size() -> impl Strategy<Value = Size> {
    (0..14u16, 0..7u16).prop_map(|(cols, rows)| Size { cols, rows })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7501),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn chunk_boundaries_change_nothing(bytes in broken_output(), cuts: Vec<Index>) {
        let mut both = [fed([&bytes[..]]), fed(cut(&bytes, &cuts))];
        both.iter_mut().for_each(|emulator| emulator.device.signals.dedup());
        let [whole, split] = both;
        prop_assert_eq!(shown(&whole), shown(&split));
        prop_assert_eq!(&whole.device.replies, &split.device.replies);
        prop_assert_eq!(&whole.device.signals, &split.device.signals);
    }

    #[test]
    fn the_shortcut_changes_nothing(
        pieces in prop::collection::vec(prop_oneof![
            broken_output(),
            "(\x1b\\[((|[0-9]|[2349][0-9]|[34]8;[25]|25[56]);){0,7}[0-9]?m[a-c ]{0,12}){1,4}"
                .prop_map(String::into_bytes),
        ], 1..4),
    ) {
        let bytes = pieces.concat();
        let (quick, mut slow) = (fed([&bytes[..]]), Emulator::new(SIZE));
        slow.parse(&bytes);
        prop_assert_eq!(shown(&quick), shown(&slow));
        prop_assert_eq!(quick.checkpoint().unwrap(), slow.checkpoint().unwrap());
        prop_assert_eq!(quick.device.last_character, slow.device.last_character);
    }

    #[test]
    fn a_status_is_read_after_any_output(
        before in broken_output(),
        message in "(?s).{1,40}",
        id in prop::option::of("[a-z/=]{1,9}"),
        end in "\x07|\x1b\\\\",
        cuts: Vec<Index>,
    ) {
        let id_field = id.as_ref().map_or_default(|id| format!("id={id}:"));
        let encoded = STANDARD.encode(&message);
        let report = format!("\x1b]7501;{id_field}msg={encoded}:stateless=1:state=error{end}");
        let emulator = fed(cut(&[before, report.into()].concat(), &cuts));
        let message = Some(printable(&message));
        let status = Status { state: StatusState::Error, kind: None, id, message };
        prop_assert_eq!(emulator.device.signals.last(), Some(&Signal::Status(status)));
    }

    #[test]
    fn runs_hold_no_control_character_and_stay_on_the_screen(
        steps in prop::collection::vec((broken_output(), size(), any::<bool>()), 1..4),
    ) {
        let mut emulator = Emulator::new(SIZE);
        for (bytes, size, banner) in steps {
            let last = if banner { TapeEvent::Banner("\x1b漢") } else { TapeEvent::Resize(SIZE) };
            for event in [TapeEvent::Resize(size), TapeEvent::Output(bytes[..].into()), last] {
                emulator.apply_unguarded(event);
                for top in [None, Some(LineNumber(0))] {
                    let screen = View::default().build(&emulator.device, top);
                    prop_assert_eq!(screen.rows.len(), usize::from(screen.size.rows));
                    for run in screen.rows.iter().flat_map(|row| &row.runs) {
                        let width: Option<usize> = run.text.chars().map(cell_width).sum();
                        let room = usize::from(screen.size.cols - run.col);
                        prop_assert!(width.is_some_and(|width| width <= room), "{run:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn a_checkpoint_stands_in_for_the_output_before_it(before in output(), later in output()) {
        let mut original = fed([&before[..]]);
        let mut copy = Emulator::new(Size::default());
        copy.apply_unguarded(TapeEvent::Checkpoint(original.checkpoint().unwrap()[..].into()));
        prop_assert_eq!(visible(&original), visible(&copy));
        for emulator in [&mut original, &mut copy] {
            emulator.apply_unguarded(TapeEvent::Output(later[..].into()));
        }
        prop_assert_eq!(visible(&original), visible(&copy));
    }

    #[test]
    fn resizing_loses_no_text(
        text in "([a-c 漢]|e\u{301}|\r\n){0,200}",
        sizes in prop::collection::vec(size(), 1..5),
    ) {
        let mut emulator = after(&text);
        sizes.into_iter().for_each(|size| emulator.apply_unguarded(TapeEvent::Resize(size)));
        let expected = text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        let (_, kept) = shown(&emulator);
        prop_assert_eq!(kept.trim_end(), expected.trim_end());
    }
}

#[test]
fn a_character_that_is_split_takes_nothing_with_it() {
    assert_eq!(fed([&b"\xc3"[..], b"\xa9a\xe6\xbc\xa2"]).device.tail(1), "éa漢");
}

#[test]
fn the_terminal_outlives_a_panic() {
    let mut emulator = after("kept\r\n\x1b[?1h");
    emulator.device.term.grid_mut().cursor.point.column.0 = 99;
    emulator.apply(TapeEvent::Output("lost".into()));
    emulator.apply(TapeEvent::Output("\rnext".into()));
    assert_eq!(emulator.device.tail(9), "kept\nnext");
}
