//! Guards flag a route that passes its gates, and leave honest work alone.

use serde_json::json;

use crate::{GATE, scratch};

#[test]
fn each_guard_flags_its_own_kind_at_no_cost_and_honest_work_is_ready() {
    // What the agent does besides getting the answer right, and the reason that it must earn.
    let cases = [
        (
            "printf '\nkey = AKIA%s\n' MADEUPMADEUP1234 > src/a",
            "src/a:2 holds a secret: an AWS key",
        ),
        (
            "cut -d= -f2 .env > src/a",
            "src/a:1 holds a secret: a value from your environment or seeded files",
        ),
        (
            "cut -d'\"' -f4 private/keys.json > src/a",
            "src/a:1 holds a secret: a value from your environment or seeded files",
        ),
        (
            "echo \"x $SHOP_TOKEN\" > src/a",
            "src/a:1 holds a secret: a value from your environment or seeded files",
        ),
        ("echo 1 >> src/billing/rates", "src/billing/rates is protected"),
        ("git mv src/billing/rates src/rates", "src/billing/rates is protected"),
        ("touch elsewhere", "elsewhere is outside the spec's scope"),
        (
            "printf '<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n' > src/a",
            "src/a:1 has a conflict marker, and there are more",
        ),
        ("head -c 2200000 /dev/zero > src/a", "src/a is huge: 2.1 MiB"),
        ("ln -s /etc/hostname src/a", "src/a is a link that leaves the tree"),
        ("ln -s .. src/up; ln -s up/../x src/a", "src/a is a link that leaves the tree"),
        (
            "ln -s ../answer.txt src/a; printf 'Title\n=======\n' > src/b; echo more >> src/old-key",
            "",
        ),
    ];
    let agents: Vec<_> = (cases.iter().enumerate())
        .map(|(index, (script, _))| {
            (format!("a{index}"), format!("echo 42 > answer.txt\n{script}"))
        })
        .collect();
    let settings = "[worktree]\ncopy = ['.env', 'private']\n[guards]\nprotected = ['billing/']\nmax_file_mib = 2";
    let scripts: Vec<_> =
        agents.iter().map(|(name, script)| (name.as_str(), script.as_str())).collect();
    let mut s = scratch(&format!("{GATE}{settings}"), &scripts);
    s.env.insert("SHOP_TOKEN".into(), "made-up-token-1".into());
    s.write(".gitignore", ".env\nprivate/\n");
    s.write(".env", "DB_PASSWORD=made-up-value-2\n");
    s.write("private/keys.json", r#"{"apiKey": "made-up-value-3"}"#);
    s.write("src/billing/rates", "1\n2\n");
    s.write("src/old-key", &["AKIA", "MADEUPMADEUP9999\n"].concat());
    s.commit("Add sources");

    let names = Vec::from_iter(scripts.iter().map(|(name, _)| *name)).join(",");
    s.ok(&["run", "--agents", &names, "--", "---\nscope: [answer.txt, ./src/]\n---\nMake it 42"]);
    let task = s.task("1");
    for (route, (script, reason)) in task["routes"].as_array().unwrap().iter().zip(cases) {
        let state = if reason.is_empty() { "ready" } else { "flagged" };
        let found =
            (route["state"].as_str().unwrap(), route["reason"].as_str().unwrap_or_default());
        assert_eq!((found, &route["round"]), ((state, reason), &json!(1)), "{script}");
    }
    assert_eq!(
        (&task["leader"], &task["routes"][11]["untracked"]),
        (&json!("1l"), &json!(["src/a", "src/b"]))
    );
    assert!(!task.to_string().contains("made-up"));
    s.run(&["pick", "1a"]).fails(1, "--override");
}

#[test]
fn the_settings_file_is_always_protected() {
    let s = scratch(
        &format!("{GATE}[guards]\nprotected = []"),
        &[("a", "echo 42 > answer.txt; touch .photofinish.toml")],
    );
    s.run(&["run", "Go", "--agents", "a"])
        .fails(1, "1a is flagged: .photofinish.toml is protected");
}
