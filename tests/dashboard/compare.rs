//! The compare screen's keys, with this file answering for the supervisor.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use image::{Rgb, RgbImage};
use photofinish::app::Answer;
use photofinish::app::compare::{Fetch, Fetched, Plates};
use photofinish::model::*;
use ratatui::style::Color;
use terminput::{MouseButton, MouseEventKind};

use crate::rig::{Rig, page};
use crate::screens::{LARGE, SMALL};
use crate::story::{self, Story, TASK, id};

const RED: [u8; 3] = [255, 0, 0];

/// Every route's page is the base's, but for one red pixel in the middle of the address.
pub fn fetch(wanted: Fetch) -> Fetched {
    static PAGES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
        let mut changed: RgbImage = image::load_from_memory(&page()).unwrap().into_rgb8();
        changed.put_pixel(60, 510, Rgb(RED));
        let mut png = std::io::Cursor::new(Vec::new());
        changed.write_to(&mut png, image::ImageFormat::Png).unwrap();
        [page(), png.into_inner()]
    });
    match wanted {
        Fetch::Survey(key) => {
            let file = |path: &str, groups| Versions { path: path.into(), groups };
            let files = vec![
                file("public/style.css", vec![vec![id(0), id(3)], vec![id(1)]]),
                file("tests/wraps.sh", vec![vec![id(1)]]),
            ];
            let conflict = Merge::Conflicts(vec!["public/style.css".into()]);
            let merges = BTreeMap::from([(id(0), Merge::Clean), (id(1), conflict)]);
            Fetched::Survey(key, Ok(Survey { merges, files, unlisted: 0, routes: 3 }))
        }
        Fetch::Pair(pair) => {
            let added =
                if pair.against.is_some() { "  font-size: 9px;" } else { "  white-space: normal;" };
            Fetched::Pair(pair, Ok(story::diff("public/style.css", added)))
        }
        Fetch::Plates(files) => {
            let png = |(place, file): (usize, &Option<_>)| {
                file.as_ref().map(|_| PAGES[place.min(1)].clone())
            };
            let plates = Plates::decode(&Vec::from_iter(files.iter().enumerate().map(png)));
            Fetched::Plates(files, plates.map(Arc::new).map_err(Problem::from))
        }
        Fetch::Lineup(lineup) => Fetched::Lineup(lineup.clone(), Ok(lineup.develop().unwrap())),
    }
}

/// The cells that are at least half in this colour.
fn cells_in(rig: &Rig, colour: Color) -> Vec<(u16, u16)> {
    let heads = rig.find("base ba5eba5").1;
    let has = |&(x, y): &(u16, u16)| {
        let cell = &rig.cells[(x, y)];
        matches!(cell.symbol(), " " | "▀" | "▄")
            && (cell.bg == colour || cell.symbol() != " " && cell.fg == colour)
    };
    rig.cells
        .area
        .positions()
        .map(|at| (at.x, at.y))
        .filter(|at| at.1 > heads)
        .filter(has)
        .collect()
}

#[test]
fn pictures_zoom_to_one_pixel_pan_in_step_and_blink_against_the_base() {
    let (mut rig, red) = (Rig::on(LARGE, &Story::decided()), Color::Rgb(255, 0, 0));
    rig.press("c\t").find("1 changed region");
    assert!(!cells_in(&rig, rig.theme.accent).is_empty());
    rig.press("d");
    assert_eq!((cells_in(&rig, rig.theme.accent), cells_in(&rig, red)), (vec![], vec![]));

    rig.press("++++").find("100%");
    let pixels = cells_in(&rig, red);
    let (x, y) = pixels[0];
    assert_eq!(pixels, [(x, y), (x + 40, y), (x + 120, y)], "3c has no shot");
    let moved = Vec::from_iter(pixels.iter().map(|&(x, y)| (x - 10, y - 3)));
    assert_eq!(cells_in(rig.press("]j"), red), moved);

    rig.press("b");
    assert_eq!(rig.app.next_tick(Timestamp(252_100)).unwrap().as_millis(), 400);
    rig.app.now.0 += 500;
    rig.settle();
    assert_eq!(cells_in(&rig, red), []);
    assert_eq!(cells_in(rig.press("b"), red), moved);
    assert_eq!(rig.app.next_tick(Timestamp(252_100)), None);
}

#[test]
fn comments_go_to_one_agent_as_one_follow_up_and_survive_a_refusal() {
    let mut rig = Rig::on(SMALL, &Story::decided());
    rig.press("c\t\t\rWhy did this go?\rj\rUse overflow-wrap\r").find("2 comments");
    rig.press("q").find("2 unsent comments");
    let text = "Address these comments on your change.\n\n\
                public/style.css:12\n> white-space: normal;\nUse overflow-wrap\n\n\
                public/style.css, on a line that yours lacks\n> white-space: nowrap;\nWhy did this go?\n";
    let order = Order::Send(id(0), text.into());
    assert_eq!(rig.press("f\r").orders(), std::slice::from_ref(&order));
    rig.answer(Answer::Ordered(TASK, order.clone(), Err(Problem::new("3a is being stopped"))));
    rig.press("\x1b").find("» Use overflow-wrap");
    rig.press("f\r").answer(Answer::Ordered(TASK, order, Ok(())));
    rig.lacks("Use overflow-wrap");
}

#[test]
fn a_file_is_taken_into_the_route_that_it_is_compared_against() {
    let story = Story::decided();
    let mut rig = Rig::on(LARGE, &story);
    rig.press("c\t\t2aa").find("− 3d gemini  + 3b codex");
    rig.find("font-size");
    let commit = story.task.routes()[1].snapshot.clone().unwrap().commit;
    let graft = Graft { from: id(1), commit, paths: vec!["public/style.css".into()], into: id(3) };
    assert_eq!(rig.press("t\r").orders(), [Order::Graft(graft.clone())]);

    let run = Story::under_way().task.run().unwrap().clone();
    assert_eq!(run.allows(&graft).unwrap_err().what, "3d is still at work");
}

#[test]
fn the_mouse_opens_a_view_and_a_file_of_another_route() {
    let mut rig = Rig::on(LARGE, &Story::decided());
    rig.press("c");
    for text in ["Code", "tests/wraps.sh"] {
        rig.mouse(MouseEventKind::Down(MouseButton::Left), rig.find(text));
    }
    rig.find("− base  + 3b codex");
}

#[test]
fn a_critics_disagreement_with_itself_is_shown() {
    let mut story = Story::started(story::plan(&["claude", "codex"]), 0);
    for route in [0, 1] {
        story.hand_in(route, story::measurements(story::outcome(0), false));
        story.review(route, "approve");
    }
    let Stage::Approved(run) = &mut story.task.stage else { panic!("not approved") };
    for order in [[0, 1], [1, 0]] {
        let [first, second] = order.map(|at| run.routes[at].tree().unwrap().clone());
        let answer = photofinish::model::Answer::parse("PREFER: A").unwrap();
        run.bouts.push(Bout { first, second, answer: Ok(answer) });
    }
    let mut rig = Rig::on(LARGE, &story);
    rig.press("1\t\t\t").find("against 3b, the answer changed with the order");
    rig.press("c").find("disputed v 3b");
}
