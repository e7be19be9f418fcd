//! Screenshots as evidence: a green build does not hide a broken page.

use serde_json::json;

use crate::support::{Scratch, have, is_alive, use_browser};
use crate::{RIGHT, scratch};

const PAGE: &str = "<meta name=viewport content='width=device-width'><h1>Hello</h1>\n";
const WIDEN: &str = "echo '<div style=\"width:900px;background:red\">wide</div>' >> index.html";

fn site(settings: &str, agents: &[(&str, &str)]) -> Option<Scratch> {
    let mut s = scratch(&format!("[[gates]]\nname = 'build'\nrun = 'true'\n{settings}"), agents);
    s.write("index.html", PAGE);
    s.commit("Add a page");
    use_browser(&mut s).then_some(s)
}

#[test]
fn a_new_overflow_goes_back_to_the_agent_and_the_critic_gets_the_pictures() {
    let agent = format!(
        "if grep -q 'overflow on / at 390x844' $PHOTOFINISH_PROMPT_FILE
         then git checkout index.html; echo '<p>Fits</p>' >> index.html; else {WIDEN}; fi"
    );
    let judge = r"cp $PHOTOFINISH_PROMPT_FILE $SCRATCH/seen; printf 'DECISION: approve\nWHY: a\nEVIDENCE: b\nMISSING: c\n'";
    let settings = "[shots]\ndir = '.'\n[[critics]]\nagent = 'judge'";
    let Some(s) = site(settings, &[("a", &agent), ("judge", judge)]) else { return };
    s.start("a", &[]);
    assert_eq!(s.wait("1"), 0);
    let route = s.route("1a");
    assert_eq!(route["round"], 2);
    for (index, size) in [(1600, 1000), (390, 844)].into_iter().enumerate() {
        let shot = &route["shots"][index];
        let file = shot["file"].as_str().unwrap();
        assert_eq!((&shot["page"], &shot["findings"]), (&json!("/"), &json!([])));
        assert_eq!(image::image_dimensions(file).unwrap(), size);
        assert!(s.until_file("seen").contains(file));
    }
}

#[test]
fn a_dev_server_runs_on_its_own_port_and_is_ended() {
    let settings = "[loop]\nrounds = 1\nescalate = []\n[shots]\nviewports = ['390x844']\n\
        serve = 'echo $$ > $SCRATCH/$PHOTOFINISH_ROUTE; test -e index.html && exec python3 -m http.server -b 127.0.0.1 $PORT'";
    let Some(s) = site(settings, &[("wide", WIDEN), ("breaker", "rm index.html")]) else { return };
    if !have(&["python3"]) {
        return;
    }
    s.start("wide,breaker", &[]);
    assert_eq!(s.wait("1"), 1);
    assert_eq!(s.route("1a")["shots"][0]["findings"][0]["kind"], "overflow");
    assert!(
        s.route("1b")["reason"].as_str().unwrap().starts_with("the site broke: the server ended")
    );
    crate::support::until("the server is gone", || (!is_alive(&s.until_file("1a"))).then_some(()));
}

#[test]
fn the_users_own_tool_may_take_the_pictures() {
    let s = scratch(
        "[shots]\nrun = 'cp $SCRATCH/golden.png $PHOTOFINISH_SHOTS_DIR/home.png'",
        &[RIGHT],
    );
    let picture = image::RgbImage::from_fn(30, 20, |x, _| image::Rgb([x as u8, 0, 0]));
    picture.save(s.path("golden.png")).unwrap();
    s.start("right", &[]);
    assert_eq!(s.wait("1"), 0);
    assert_eq!(s.route("1a")["shots"][0]["viewport"], "30x20");
}

#[test]
fn with_no_browser_the_route_is_flagged_and_says_what_to_install() {
    let mut s = scratch("[[gates]]\nname = 'build'\nrun = 'true'\n[shots]\ndir = '.'", &[RIGHT]);
    s.link("sh");
    s.env.insert("PATH".into(), s.path("bin").into());
    s.start("right", &[]);
    assert_eq!(s.wait("1"), 1);
    let route = s.route("1a");
    assert_eq!(route["state"], "flagged");
    assert!(route["camera_error"].as_str().unwrap().contains("Install Chrome or Chromium"));
}
