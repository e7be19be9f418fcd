//! A frame that is patched is the frame that would have been drawn whole.

use photofinish::client::Update;
use photofinish::panes;

use crate::rig::Rig;
use crate::screens::{LARGE, SMALL};
use crate::story::Story;

/// Shows the terminals' new screens and a later time. Returns how many rows a patch took.
fn patch(rig: &mut Rig) -> Option<usize> {
    for (&route, &top) in &rig.interest.terminals {
        rig.app.update(Update::Screen(route, rig.terminals[usize::from(route.index)].screen(top)));
    }
    rig.app.now.0 += 1000;
    let mut whole = rig.cells.clone();
    let expected = panes::draw(&rig.app, &mut whole);
    let Some((rows, drawn)) = rig.app.patch(true) else {
        rig.settle();
        return None;
    };
    rows.iter().for_each(|row| rig.cells.merge(row));
    assert_eq!(rig.cells, whole);
    assert_eq!(drawn.cursor, expected.cursor);
    assert_eq!(format!("{:?}", drawn.regions), format!("{:?}", expected.regions));
    Some(rows.len())
}

#[test]
fn patches_add_up_to_the_whole_frame() {
    let many = "\x1b[32mline\x1b[m é漢🙂\r\n".repeat(60);
    let outputs =
        ["x", "\x1b[A\r\x1b[44mblue\x1b[m", &many, "\x1b[H漢", "\x1b[?1049h", "\x1b[?1049l"];
    for (story, size) in
        [(Story::under_way(), LARGE), (Story::under_way(), SMALL), (Story::decided(), LARGE)]
    {
        for keys in ["", "\r", "z", "k", "?", "/line\r", "c"] {
            let mut rig = Rig::on(size, &story);
            for (step, output) in outputs.into_iter().enumerate() {
                (0..rig.terminals.len()).for_each(|route| rig.print(route as u8, output));
                patch(&mut rig);
                rig.press(if step == 2 { keys } else { "" });
            }
        }
    }
}

#[test]
fn an_echo_takes_one_row_besides_the_clock() {
    let mut rig = Rig::on(LARGE, &Story::under_way());
    rig.print(0, "\x1b[Ax");
    assert_eq!(patch(&mut rig), Some(2));
}
