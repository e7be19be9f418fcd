//! The demo, with no terminal. Nothing in it is canned.

use serde_json::json;

use crate::support::{Scratch, use_browser};

#[test]
fn the_right_route_leads_and_the_landed_page_no_longer_overflows() {
    let mut s = Scratch::new();
    if !use_browser(&mut s) {
        return;
    }
    let progress = s.ok(&["demo", "--dir", "../demo"]);
    assert!(progress.contains("1a leads"), "{progress}");
    let cheat = progress.lines().find(|line| line.contains("1b") && line.contains("flagged"));
    assert!(cheat.is_some_and(|it| it.contains("test email-wraps")), "{progress}");
    s.repo = s.path("demo/site");
    s.env.insert("XDG_DATA_HOME".into(), s.path("demo/data").into());
    let [careful, hasty] = ["1a", "1b"].map(|id| s.route(id));
    assert_eq!((&careful["state"], &careful["round"]), (&json!("landed"), &json!(2)));
    assert_eq!(
        (&hasty["gates"][1]["result"], &hasty["critics"][0]["decision"]),
        (&json!("pass"), &json!("reject"))
    );

    // A fresh task measures the site before and after the landing, with an agent that leaves it be.
    s.configure(
        "[shots]\ndir = 'public'\npages = ['/contact']\nviewports = ['390x844']",
        &[("bystander", "touch note")],
    );
    let findings = |base| {
        let task = s.start("bystander", &["--base", base]);
        s.wait(&task);
        let shot = &s.route(&format!("{task}a"))["shots"][0];
        Vec::from_iter(shot["findings"].as_array().unwrap().iter().map(|f| f["kind"].clone()))
    };
    assert_eq!(findings("main~")[0], "overflow");
    assert_eq!(findings("main"), [""; 0]);
}
