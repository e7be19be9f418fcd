//! Rows that leave the screen: keeping, reflowing, searching and copying them.

use photofinish::protocol::screen::{LineNumber, Size};

use crate::support::*;

#[test]
fn ten_thousand_lines_are_kept_under_their_numbers() {
    let terminal = terminal(20, 4, &numbered(0..12_000));
    let screen = terminal.screen(None);
    assert_eq!(screen.live_top, LineNumber(11_997));
    assert!((10_000..10_600).contains(&(screen.live_top.0 - screen.oldest.0)));
    for top in [screen.oldest.0, 5_118, 11_995] {
        let scrolled = terminal.screen(Some(LineNumber(top)));
        let expected: Vec<_> = (top..top + 4).map(|number| format!("line {number}")).collect();
        assert_eq!((rows(&scrolled), scrolled.cursor), (expected, None));
    }
    assert_eq!(terminal.screen(Some(LineNumber(0))).top, screen.oldest);
    assert_eq!(terminal.screen(Some(LineNumber(u64::MAX))), screen);

    terminal.resize(Size { cols: 4, rows: 4 });
    assert!(all_text(&terminal).lines().count() >= 10_000);
}

#[test]
fn an_endless_line_is_not_kept_whole() {
    let terminal = terminal(1000, 2, &format!("𝐱{}", "\x1b[1000b".repeat(2500)));
    assert!(terminal.screen(None).oldest > LineNumber(0));
}

#[test]
fn only_a_region_at_the_top_scrolls_into_the_history() {
    let inline = terminal(9, 3, "\x1b[3Hprompt\x1b[1;2ra\r\nb\r\nc\r\nd\x1b[9S");
    assert_eq!(all_text(&inline), "a\nb\nc\nd\n\n\nprompt");
    let lower = terminal(9, 3, "title\x1b[2;3r\x1b[2Ha\r\nb\r\nc\r\nd");
    assert_eq!(all_text(&lower), "title\nc\nd");
}

#[test]
fn clearing_loses_no_line() {
    for clear in ["\x1b[H\x1b[2J\x1b[3J", "\x1b[H\x1b[J", "\x1bc"] {
        let terminal = terminal(9, 3, &format!("a\r\nb\r\nc\r\nd{clear}new"));
        assert_eq!(live(&terminal), ["new", "", ""]);
        assert_eq!(all_text(&terminal), "a\nb\nc\nd\nnew");
    }
}

#[test]
fn shrinking_keeps_the_lines_below_the_cursor() {
    let terminal = terminal(9, 4, "a\r\nb\r\nc\r\nd\x1b[3H");
    terminal.resize(Size { cols: 9, rows: 2 });
    assert_eq!((all_text(&terminal).as_str(), cursor(&terminal)), ("a\nb\nc\nd", (0, 0)));
}

#[test]
fn a_new_width_reflows_the_screen_the_history_and_the_cursor() {
    let terminal = terminal(10, 2, "abc漢字 and more\r\n\r\n$ typed");
    terminal.resize(Size { cols: 4, rows: 4 });
    assert_eq!(rows(&terminal.screen(Some(LineNumber(0)))), ["abc", "漢字", " and", " mor"]);
    assert_eq!(live(&terminal), ["", "$ ty", "ped", ""]);
    terminal.resize(Size { cols: 30, rows: 4 });
    draw(&terminal, " on");
    assert_eq!(
        rows(&terminal.screen(Some(LineNumber(0)))),
        ["abc漢字 and more", "", "$ typed on", ""]
    );
}

#[test]
fn search_has_smart_case_and_crosses_wrapped_rows() {
    let terminal = terminal(8, 2, "an Error\r\nfine\r\nlong prefix: error\r\nERROR\r\n");
    let find = |needle, from: Option<u64>, older| {
        terminal.search(needle, from.map(LineNumber), older).map(|line| line.0)
    };
    assert_eq!(find("error", None, true), Some(5));
    assert_eq!(find("error", Some(5), true), Some(3));
    assert_eq!(find("error", Some(3), true), Some(0));
    assert_eq!(find("error", Some(0), true), None);
    assert_eq!(find("error", Some(0), false), Some(3));
    assert_eq!(find("Error", None, true), Some(0));
    assert_eq!(find("errorfine", None, true), None);
    assert_eq!(find("", None, true), None);
}

#[test]
fn a_selection_is_inclusive_and_joins_wrapped_rows() {
    let terminal = terminal(6, 2, "first wraps\r\n漢字 x\r\nlast");
    let (start, end) = ((LineNumber(0), 2), (LineNumber(2), 2));
    assert_eq!(terminal.text(start, end), "rst wraps\n漢字");
    assert_eq!(terminal.text(end, start), "rst wraps\n漢字");
    assert_eq!(terminal.text((LineNumber(2), 3), (LineNumber(3), 0)), "字 x\nl");
}

#[test]
fn the_tail_skips_blank_lines_and_reaches_into_the_history() {
    let terminal = terminal(6, 4, "one\r\n\r\ntwo wraps\r\n  \r\nend\r\n");
    assert_eq!(terminal.tail(1), "end");
    assert_eq!(terminal.tail(2), "two wraps\nend");
    assert_eq!(terminal.tail(9), "one\ntwo wraps\nend");
    assert_eq!(terminal.tail(0), "");
}
