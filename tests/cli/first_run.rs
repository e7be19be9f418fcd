//! A repository with no settings: what is found in it, `init`, and that the same then runs.

use photofinish::model::ShotSource;
use serde_json::json;

use crate::support::{Scratch, use_browser};
use crate::{GATE, RIGHT, scratch};

const VITE_SETTINGS: &str = r#"# What photofinish found here. After a change, run `photofinish trust`.

[roles]
# One route each. Without this, the agents on PATH.
builders = ["claude", "codex"]

[worktree]
# Runs in each new checkout.
setup = "npm ci"
# Ignored files to copy there. Agents can then read any secret in them.
# copy = ["/.env"]

# A route is ready once every gate exits with 0.
[[gates]]
name = "build"
run = "npm run build"

# Screenshots of every route, and of the base.
[shots]
serve = "npm run dev -- --port $PORT --strictPort"
pages = ["/", "/about.html"]
viewports = ["1600x1000", "390x844"]
# true: a new overflow or console error fails the route.
required = false
"#;

#[test]
fn init_writes_what_was_found_and_changes_nothing_about_a_task() {
    let s = Scratch::new();
    s.write("package.json", r#"{"scripts": {"dev": "vite", "build": "vite build"}}"#);
    s.write(".gitignore", ".env\nnode_modules\n*.log\n");
    for file in
        ["package-lock.json", "index.html", "about.html", ".env", "a.log", "node_modules/.env"]
    {
        s.write(file, "");
    }
    s.commit("Add a site");
    ["claude", "codex"].iter().for_each(|agent| s.pretend(agent));
    let found = || {
        let found = s.project().findings().unwrap();
        (found.lanes, found.setup, found.gates, found.shots, found.copied, found.is_trusted)
    };
    let before = found();
    assert_eq!(s.run(&["init", "--show"]).out, VITE_SETTINGS);
    assert_eq!(s.json(&["init", "--show"])["settings"]["gates"][0]["run"], "npm run build");
    assert_eq!(s.git(&["status", "--short"]), "");
    s.ok(&["init"]);
    assert_eq!((&*s.read(".photofinish.toml"), found()), (VITE_SETTINGS, before));

    let edited = VITE_SETTINGS.replace("# copy", "copy");
    s.write(".photofinish.toml", &edited);
    assert_eq!(s.project().findings().unwrap().copied, [std::path::Path::new(".env")]);
    s.run(&["init"]).fails(1, "exists already");
    assert_eq!(s.read(".photofinish.toml"), edited);
}

#[test]
fn init_leaves_to_the_user_s_settings_what_they_say() {
    let s = scratch(&format!("[roles]\nbuilders = ['right']\n{GATE}"), &[RIGHT]);
    s.write("Makefile", "test:\n\tfalse\n");
    s.commit("Add a makefile");
    let written = s.ok(&["init"]);
    assert!(!written.contains("gates") && !written.contains("builders"), "{written}");
    s.ok(&["run", "Make the answer 42"]);
}

#[test]
fn the_site_that_was_found_is_shot_and_an_ignored_file_stays_behind() {
    let agent = "ls -A > $SCRATCH/seen; echo '<p style=width:900px>Wide' >> public/index.html";
    let mut s = scratch("critics = []", &[("a", agent)]);
    if !use_browser(&mut s) {
        return;
    }
    s.write(
        "public/index.html",
        "<!doctype html><meta name=viewport content=width=device-width><h1>Hi</h1>",
    );
    s.write("Makefile", "test:\n\ttrue\n");
    s.write(".gitignore", ".env\n");
    s.write(".env", "KEY=1\n");
    s.commit("Add a site");
    let found = s.project().findings().unwrap();
    assert_eq!(found.shots.unwrap().source, ShotSource::Dir("public".into()));
    assert_eq!(found.left_out, [std::path::Path::new(".env")]);

    assert_eq!(s.wait(&s.start("a", &[])), 0);
    let route = s.route("1a");
    assert_eq!(route["gates"][0]["name"], found.gates[0].name);
    let phone = &route["shots"][1];
    assert_eq!(json!([phone["page"], phone["findings"][0]["kind"]]), json!(["/", "overflow"]));
    assert!(!s.until_file("seen").contains(".env"));

    s.configure("critics = []\ngates = []", &[("a", agent)]);
    assert_eq!(s.wait(&s.start("a", &[])), 1, "shots that can fail no route vouch for none");
    assert_eq!(s.route("2a")["reason"], "there was no check to run");

    s.configure("[shots]\nserve = ''", &[]);
    assert_eq!(s.project().findings().unwrap().shots, None);
}
