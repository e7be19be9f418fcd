//! Screenshots as evidence: a green build does not hide a broken page.

use serde_json::json;

use crate::support::sites::installed;
use crate::support::{Scratch, have, is_alive, use_browser, write};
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

#[test]
fn a_vite_app_goes_from_an_overflow_to_a_stranded_letter_to_a_clean_page() {
    let Some(packages) = installed("vite-app/node_modules", crate::support::skip::skip) else {
        return;
    };
    // 61 characters, in a card that has room for 30 on a line.
    let agent = r#"cp $PHOTOFINISH_PROMPT_FILE $SCRATCH/prompt-$PHOTOFINISH_ROUND
        case $PHOTOFINISH_ROUND in
        1) sed 's/>soon</>alexandria.montgomery.featherstonehaugh@thestudio.example.com</' src/main.jsx > new
           { echo; cat new; } > src/main.jsx; rm new;;
        2) echo '.email { overflow-wrap: anywhere }' >> src/style.css;;
        3) echo '.email { font-size: 14px }' >> src/style.css;;
        esac"#;
    let settings = format!(
        "[sandbox]\nwritable = ['{0}']\n\
         [worktree]\nsetup = 'ln -sfn \"{0}\" node_modules'\n[shots]\nviewports = ['390x844']\n\
         serve = 'node_modules/.bin/vite --port $PORT'",
        packages.display()
    );
    let Some(s) = site(&settings, &[("a", agent)]).filter(|_| have(&["node"])) else { return };
    s.link("node");
    let app = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/vite-app/.");
    assert!(s.command("cp").args(["-R", app, "."]).status().unwrap().success());
    s.write(".gitignore", "node_modules\n.cache\n");
    s.commit("Add the app");
    let findings = || -> Vec<_> {
        let shot = s.route("1a")["shots"][0].take();
        let findings = shot["findings"].as_array().unwrap().iter();
        findings
            .map(|finding| json!([finding["kind"], finding["element"], finding["old"]]))
            .collect()
    };
    let missing_key = json!(["console", "html", true]);

    s.start("a", &[]);
    assert_eq!(s.wait("1"), 0, "{}", s.ok(&["status"]));
    let feedback = s.until_file("prompt-2");
    assert!(feedback.contains("overflow in `p.email`") && feedback.contains(".png"), "{feedback}");
    assert_eq!(findings(), [missing_key.clone(), json!(["orphan", "p.email", false])]);
    assert!(s.ok(&["status", "1"]).contains(r#"so that "m" stands alone"#));

    s.ok(&["send", "1a", "One letter stands alone"]);
    assert_eq!(s.wait("1"), 0);
    assert_eq!((&s.route("1a")["round"], findings()), (&json!(3), vec![missing_key]));
}

#[test]
fn states_and_schemes_are_shot_and_a_route_that_loses_one_fails() {
    let settings = "[loop]\nrounds = 1\nescalate = []\n\
        [shots]\ndir = '.'\npages = []\nviewports = ['390x844']\nschemes = ['light', 'dark']\n\
        [[shots.states]]\npage = '/'\nname = 'open'\nsteps = [{ click = 'h1' }, { wait = '10ms' }]\n\
        requests = [{ url = '/api/*', body = '[]' }]";
    let agents = [
        ("calls", "echo '<script>fetch(`/api/list`)</script>' >> index.html"),
        ("throws", "echo '<script>onclick = () => null.open</script>' >> index.html"),
        ("deletes", "rm index.html"),
    ];
    let Some(s) = site(settings, &agents) else { return };
    s.start("calls,throws,deletes", &[]);
    assert_eq!(s.wait("1"), 0);
    let shots = s.route("1a")["shots"].take();
    assert_eq!([&shots[0]["page"], &shots[1]["page"]], ["/ · open", "/ · open · dark"]);
    for (route, reason) in
        [("1b", "new console error on / · open at 390x844"), ("1c", "the site broke")]
    {
        let route = s.route(route);
        assert_eq!(route["state"], "failed");
        assert!(route["reason"].as_str().unwrap().contains(reason), "{route}");
    }
}

#[test]
fn bad_shot_settings_are_refused_with_their_cause() {
    let state = "[[shots.states]]\npage = '/'\nname = 'open'\n";
    for (settings, cause) in [
        ("schemes = ['sepia']".into(), "expected `light` or `dark`"),
        ("pages = ['/', '/']".into(), "asks twice for `/`"),
        (format!("{state}steps = [{{ type = 'Ann' }}]"), "in the state `open`, a step is one of"),
        (format!("{state}steps = [{{ wait = '1h' }}]"), "`1h` is not a time"),
        (format!("{state}requests = [{{ url = '/a' }}]"), "takes either `hold = true`"),
    ] {
        let s = scratch(&format!("[shots]\ndir = '.'\n{settings}"), &[RIGHT]);
        s.run(&["run", "Anything", "--detach", "--agents", "right"]).fails(2, cause);
    }
}

#[test]
fn the_bases_shots_are_kept_until_the_browser_changes() {
    let settings = "[shots]\nviewports = ['390x844']\n\
        serve = 'test -e done || echo shot >> $SCRATCH/bases; exec python3 -m http.server -b 127.0.0.1 $PORT'";
    let Some(mut s) = site(settings, &[("a", "touch done")]).filter(|_| have(&["python3"])) else {
        return;
    };
    let real = s.env.insert("PHOTOFINISH_BROWSER".into(), s.path("bin/browser").into()).unwrap();
    let wrapper = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec cat $SCRATCH/version\nexec {real:?} \"$@\"\n"
    );
    write(&s.path("bin/browser"), &wrapper);
    assert!(s.command("chmod").arg("+x").arg(s.path("bin/browser")).status().unwrap().success());
    for (version, times_shot) in [("1", 1), ("1", 1), ("2", 2)] {
        write(&s.path("version"), version);
        assert_eq!(s.wait(&s.start("a", &[])), 0);
        assert_eq!(s.until_file("bases").lines().count(), times_shot);
    }
}

#[test]
fn a_value_in_the_console_is_hidden_and_the_bases_error_is_still_known() {
    let settings = "[shots]\ndir = '.'\nviewports = ['390x844']";
    let Some(mut s) = site(settings, &[RIGHT]) else { return };
    s.write(
        "index.html",
        &format!("{PAGE}<script>console.error('bad madeUp20240917key')</script>"),
    );
    s.commit("Complain");
    s.env.insert("API_KEY".into(), "madeUp20240917key".into());
    s.start("right", &[]);
    assert_eq!(s.wait("1"), 0);
    assert!(s.route("1a").to_string().contains("bad [hidden $API_KEY]"));
    s.ok(&["stop"]);
    assert_eq!(crate::secrets::kept_in(&s, "madeUp"), [""; 0]);
}
