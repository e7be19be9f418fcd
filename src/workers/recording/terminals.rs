//! Turns a terminal's tapes into moments of text, with its secrets blotted out.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use crate::model::{Happening, Moment, RouteId, Timestamp};
use crate::protocol::screen::{LineNumber, Size};
use crate::workers::guards::Mask;
use crate::workers::pty::{Recording, TapeEvent, Terminal};

/// What a program may print between the letters of one word: colours, moves, and line breaks.
static BETWEEN_LETTERS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\x1b\[[0-?]*[ -/]*[@-~]|\x1b[()][0-~]|[\r\n]+ *")
        .expect("the pattern is valid")
});

pub fn moments(route: RouteId, tape: &Path, mask: &Mask) -> Result<Vec<Moment>> {
    let tapes = [Recording::read(&tape.with_added_extension("previous"))?, Recording::read(tape)?];
    // A secret may be split over two reads, so all output is searched as one.
    let (mut output, mut ends, mut moments) = (Vec::new(), Vec::new(), Vec::new());
    for entry in tapes.iter().flat_map(Recording::entries) {
        let mut add = |what| moments.push(Moment { at: Timestamp(entry.time.cast_signed()), what });
        match entry.event {
            TapeEvent::Resize(Size { cols, rows }) => add(Happening::Resize(route, cols, rows)),
            TapeEvent::Banner(text) => add(Happening::Banner(route, text.into())),
            TapeEvent::Output(bytes) => {
                output.extend_from_slice(bytes);
                add(Happening::Output(route, String::new()));
                ends.push((moments.len() - 1, output.len()));
            }
            // It stands for output that is gone. Its form is the emulator's own, so its text is taken.
            TapeEvent::Checkpoint(_) if ends.is_empty() => {
                let terminal = Terminal::unrecorded(Size::default());
                terminal.play(entry.event);
                let (Size { cols, rows }, top) = (terminal.size(), terminal.screen(None).top);
                let text = terminal.text((top, 0), (LineNumber(u64::MAX), 0));
                output.extend(text.trim_end().replace('\n', "\r\n").bytes());
                add(Happening::Resize(route, cols, rows));
                add(Happening::Output(route, String::new()));
                ends.push((moments.len() - 1, output.len()));
            }
            TapeEvent::Checkpoint(_) => {}
        }
    }
    blot_out(&mut output, mask);
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    let mut start = 0;
    for (index, end) in ends {
        let mut text =
            String::with_capacity(decoder.max_utf8_buffer_length(end - start).unwrap_or(0));
        let _ = decoder.decode_to_string(&output[start..end], &mut text, false);
        text.shrink_to_fit();
        (moments[index].what, start) = (Happening::Output(route, text), end);
    }
    Ok(moments)
}

/// With stars of the same length, so that every screen keeps its layout.
fn blot_out(output: &mut [u8], mask: &Mask) {
    let mut is_letter = vec![true; output.len()];
    BETWEEN_LETTERS.find_iter(output).for_each(|gap| is_letter[gap.range()].fill(false));
    let mut letters =
        Vec::from_iter(output.iter().zip(&is_letter).filter(|it| *it.1).map(|it| *it.0));
    let places = |text: &[u8]| Vec::from_iter(mask.find(text).into_iter().map(|(place, _)| place));
    let as_printed = places(output);
    places(&letters).into_iter().for_each(|place| letters[place].fill(b'*'));
    let cells = output.iter_mut().zip(&is_letter).filter(|it| *it.1);
    cells.zip(letters).for_each(|((byte, _), letter)| *byte = letter);
    for at in as_printed.into_iter().flatten().filter(|at| is_letter[*at]) {
        output[at] = b'*';
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workers::process::Env;

    #[test]
    fn a_secret_is_blotted_out_across_colours_and_line_breaks() {
        let mask = Mask::default().with([&Env::default().with("API_KEY", "tulip-4711")]);
        let mut output = b"a tulip-4711 b \x1b[1mtulip\x1b[m-47\r\n  11 c".to_vec();
        blot_out(&mut output, &mask);
        assert_eq!(output, b"a ********** b \x1b[1m*****\x1b[m***\r\n  ** c");
    }
}
