//! What output looks like on the screen.

use std::sync::Arc;

use photofinish::protocol::screen::{Attributes, Colour, CursorShape, Size};

use crate::support::*;

#[test]
fn runs_carry_styles_and_end_after_a_disputed_width() {
    let terminal = terminal(30, 1, "a\x1b[1;4:3;38;2;1;2;3;44m漢字\x1b[me\u{301}x🙂\ty   ");
    let screen = terminal.screen(None);
    let runs = &screen.rows[0].runs;
    let placed: Vec<_> = runs.iter().map(|run| (run.col, run.text.as_str())).collect();
    assert_eq!(placed, [(0, "a"), (1, "漢字"), (5, "e\u{301}"), (6, "x🙂"), (9, "       y")]);
    assert_eq!(
        (runs[1].fg, runs[1].bg, runs[1].attributes),
        (Colour::Rgb(1, 2, 3), Colour::Indexed(4), Attributes::BOLD | Attributes::UNDERLINE)
    );
}

#[test]
fn half_a_wide_character_shifts_nothing() {
    assert_eq!(live(&terminal(9, 1, "漢字x\x1b[2G\x1b[X")), ["  字x"]);
    assert_eq!(live(&terminal(9, 1, "漢字x\x1b[1G\x1b[X")), ["  字x"]);
    assert_eq!(live(&terminal(9, 1, "漢字x\x1b[1G\x1b[Xab")), ["ab字x"]);
}

#[test]
fn erasing_and_moving_keep_to_their_bounds() {
    assert_eq!(live(&terminal(6, 1, "abcdef\x1b[4G\x1b[99P")), ["abc"]);
    assert_eq!(live(&terminal(6, 2, "top\r\nabcd\x1b[2G\x1b[1J")), ["", "  cd"]);
    assert_eq!(live(&terminal(6, 4, "\x1b[2;3r\x1b[2H\x1b[9Aa\x1b[9Bb")), ["", "a", " b", ""]);
}

#[test]
fn unchanged_rows_are_shared_with_the_last_screen() {
    let terminal = terminal(20, 3, "one\r\ntwo\r\nthree");
    let before = terminal.screen(None);
    draw(&terminal, "\x1b[2H\x1b[2Ktwo!\x1b[1H\x1b[2Kone");
    let after = terminal.screen(None);
    let shared: Vec<_> = (0..3).map(|at| Arc::ptr_eq(&before.rows[at], &after.rows[at])).collect();
    assert_eq!(shared, [true, false, true]);
    draw(&terminal, "\x1b[3H\n");
    assert!(Arc::ptr_eq(&after.rows[2], &terminal.screen(None).rows[1]));
}

#[test]
fn the_alternate_screen_covers_the_main_one_and_has_no_history() {
    let terminal = terminal(20, 3, &(numbered(0..4) + "$ "));
    let before = terminal.screen(None);
    draw(&terminal, format!("\x1b[?1049h\x1b[?1000h\x1b[5 q{}", numbered(10..20)));
    let screen = terminal.screen(None);
    assert!(screen.alternate && screen.wants_mouse && screen.oldest == screen.live_top);
    assert_eq!(screen.cursor.unwrap().shape, CursorShape::Bar);
    draw(&terminal, "\x1b[0 q\x1b[?1000l\x1b[?1049l");
    assert_eq!(terminal.screen(None), before);
}

#[test]
fn a_banner_keeps_the_last_picture_and_resets_the_modes() {
    let terminal = terminal(20, 4, "setup\r\n\x1b[?1049h\x1b[Hpicture\r\nof an agent\x1b[H");
    draw(&terminal, "\x1b[?2004h\x1b[?1003h\x1b[?25l\x1b[1;2r\x1b[31m\x1b(0\x1b]0;unfinished");
    terminal.banner("round\x1b2");
    draw(&terminal, "next");
    assert_eq!(all_text(&terminal), "setup\npicture\nof an agent\n── round 2 ─────────\nnext");
    let screen = terminal.screen(None);
    assert!(!screen.alternate && !screen.wants_mouse && !terminal.bracketed_paste());
    assert_eq!(screen.rows[2].runs[0].attributes, Attributes::DIM);
    assert_eq!(screen.rows[3].runs[0].fg, Colour::Default);
    assert_eq!(cursor(&terminal), (3, 4));
}

#[test]
fn a_picture_that_is_not_drawn_again_survives_a_smaller_pane() {
    let terminal = terminal(20, 3, "\x1b[?1049hthe first long row\r\nsecond\r\nthird");
    let before = live(&terminal);
    terminal.resize(Size { cols: 4, rows: 2 });
    assert_eq!(live(&terminal), ["seco", "thir"]);
    terminal.resize(Size { cols: 20, rows: 3 });
    assert_eq!(live(&terminal), before);
}

#[test]
fn silly_sizes_are_clamped_and_an_equal_one_changes_nothing() {
    let terminal = terminal(20, 3, "漢字");
    let changes = terminal.changes();
    terminal.resize(Size { cols: 20, rows: 3 });
    assert!(!changes.has_changed().unwrap());
    terminal.resize(Size { cols: 0, rows: 0 });
    assert_eq!(terminal.size(), Size { cols: 2, rows: 1 });
    terminal.resize(Size { cols: u16::MAX, rows: u16::MAX });
    assert_eq!(terminal.size(), Size { cols: 1000, rows: 300 });
    assert_eq!(all_text(&terminal), "漢字");
}

#[test]
fn endless_sequences_are_cut_short() {
    assert_eq!(all_text(&terminal(80, 5, "x\x1b[6\x005535b")), "x".repeat(81));
    let marks = terminal(80, 5, &format!("e{}", "\u{301}".repeat(10_000)));
    assert_eq!(all_text(&marks).chars().count(), 9);
    let titled = terminal(80, 5, &format!("\x1b\0]0;{}\x07after", "t".repeat(100_000)));
    assert_eq!((titled.title().len(), all_text(&titled).as_str()), (8190, "after"));
    assert_eq!(all_text(&terminal(80, 5, &("\x1b[>1u".repeat(5000) + "after"))), "after");
}

#[test]
fn a_new_terminal_shows_nothing_of_a_closed_one() {
    // No other test has this size, so each new terminal gets the last one's grid.
    let fresh = || terminal(23, 7, "a\x1b8\x1b[Bq\r\n");
    let expected = fresh().screen(None);
    let lines = numbered(0..20);
    for left in [
        &lines,
        "\x1b[41m\x1b[2J",
        "\x1b[44m\x1b[3;23H\x1b[K\x1b[2;9H\x1b[1K\x1b[m",
        "\x1b[?1049h漢字e\u{301} and a line that is long enough to wrap",
        "\x1b[5;5H\x1b[1;31m\x1b(0\x1b7\x1b[2;4r\x1b[?25l",
    ] {
        drop(terminal(23, 7, left));
        let screen = fresh().screen(None);
        assert_eq!((&screen.rows, screen.cursor), (&expected.rows, expected.cursor), "{left:?}");
    }
}
