//! Screenshots in each kind of terminal.

use photofinish::app::picture::Graphics;
use ratatui::style::Color;
use ratatui_image::picker::ProtocolType;

use crate::rig::Rig;
use crate::screens::{LARGE, SMALL};
use crate::story::Story;

#[test]
fn a_short_pane_is_cropped_to_the_finding_and_marks_it() {
    let mut rig = Rig::on(SMALL, &Story::decided());
    let has = |rig: &Rig, colour| {
        let blocks =
            rig.cells.content.iter().filter(|cell| matches!(cell.symbol(), " " | "▀" | "▄"));
        blocks.filter(|cell| cell.bg == colour || cell.symbol() != " " && cell.fg == colour).count()
            > 40
    };
    rig.press("2\t\t\t\t");
    assert!(has(&rig, Color::Rgb(0, 0, 0)) && has(&rig, rig.theme.warning), "{}", rig.text());
    rig.press("1");
    assert!(has(&rig, Color::Rgb(0, 0, 0)) && !has(&rig, rig.theme.warning));
    rig.press(&"k".repeat(15));
    assert!(has(&rig, Color::Rgb(255, 255, 255)) && !has(&rig, Color::Rgb(0, 0, 0)));
}

#[test]
fn graphics_are_drawn_but_never_under_a_dialog() {
    let protocols = [
        (ProtocolType::Sixel, "\x1bP"),
        (ProtocolType::Iterm2, "]1337;"),
        (ProtocolType::Kitty, "\u{10EEEE}"),
    ];
    for (protocol, sign) in protocols {
        let mut rig = Rig::on(LARGE, &Story::decided());
        rig.app.graphics = Graphics { protocol, cell: (4, 8) };

        rig.settle();
        assert!(rig.text().contains(sign));
        assert!(!rig.press("?").text().contains(sign));
        assert!(rig.press("\x1b").text().contains(sign));
    }
}
