//! `import` follows paging, waits for rate limits, and never adds an issue twice.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, OnceLock};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::services::*;
use crate::support::{Scratch, have};

const IMPORT: [&str; 3] = ["import", "--label", "ready & prêt"];

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

/// Issues 1 to 5 on two pages. 2 is a pull request, 4 is empty, and 3 is on both.
fn page(request: &Request) -> Reply {
    assert_eq!(request.path, "/repos/acme/site/issues");
    assert_eq!((request.parameter("labels"), request.parameter("state")), (IMPORT[2], "open"));
    let issue = |number| github_issue(number, &format!("Issue {number}"), "Do it");
    if request.parameter("page") == "2" {
        return Reply::json(200, json!([issue(3), github_issue(4, "Hm", " "), issue(5)]));
    }
    let mut pull = issue(2);
    pull["pull_request"] = json!({});
    let list =
        "http://api.github.localhost/repositories/1/issues?labels=ready+%26+pr%C3%AAt&state=open";
    Reply::json(200, json!([issue(1), pull, issue(3)]))
        .with("link", format!("<{list}&page=9>; rel=\"last\", <{list}&page=2>; rel=\"next\""))
}

fn titles(s: &Scratch) -> Vec<Value> {
    s.status()["tasks"].as_array().unwrap().iter().map(|task| task["title"].clone()).collect()
}

#[test]
fn two_imports_at_once_add_each_issue_once() {
    if !have(&["gh"]) {
        return;
    }
    let mut s = Scratch::new();
    let (together, asked) = (Barrier::new(2), AtomicUsize::new(0));
    let _github = Service::start(&mut s, move |request| {
        if asked.fetch_add(1, Ordering::SeqCst) < 2 {
            together.wait();
        }
        page(request)
    });
    let both = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| s.ok(&IMPORT))).map(|import| import.join().unwrap())
    });
    assert_eq!(both.iter().flat_map(|printed| printed.lines()).count(), 3, "{both:?}");
    assert_eq!(titles(&s), ["Issue 1", "Issue 3", "Issue 5"]);

    s.ok(&["kill", "2"]);
    s.ok(&["stop"]);
    let ran = s.run(&IMPORT);
    assert!(ran.err.contains(&format!("skipped {SITE}/issues/4: it is empty")), "{ran:?}");
    assert!(ran.err.contains("0 tasks added, 3 known, 1 skipped"), "{ran:?}");
    assert_eq!((ran.success().as_str(), titles(&s).len()), ("", 3));
    let printed = s.json(&IMPORT);
    let first = &printed["tasks"][0];
    assert_eq!(
        json!([
            first["id"],
            first["title"],
            first["new"],
            first["source"]["name"],
            printed["complete"]
        ]),
        json!(["1", "Issue 1", false, "acme/site#1", true])
    );
    assert!(printed["skipped"][0].as_str().unwrap().contains("issues/4: it is empty"));
}

#[test]
fn a_short_rate_limit_is_waited_for_and_a_failure_keeps_the_earlier_pages() {
    if !have(&["gh"]) {
        return;
    }
    let mut s = Scratch::new();
    let (tries, allowed) = (AtomicUsize::new(0), OnceLock::new());
    let _github = Service::start(&mut s, move |request| {
        let limited = || Reply::json(403, json!({"message": "API rate limit exceeded"}));
        if request.parameter("page") != "2" {
            return page(request);
        }
        match tries.fetch_add(1, Ordering::SeqCst) {
            0 => Reply::json(502, json!({"message": "Server Error"})),
            1 => limited()
                .with("x-ratelimit-remaining", 0)
                .with("x-ratelimit-reset", now().as_secs() + 1830),
            2..=5 => limited().with("retry-after", 0),
            6 => {
                allowed.set(now() + Duration::from_secs(1)).unwrap();
                limited().with("retry-after", 1)
            }
            _ if now() < *allowed.get().unwrap() => {
                Reply::json(500, json!({"message": "Too soon"}))
            }
            _ => page(request),
        }
    });
    let ran = s.run(&IMPORT);
    ran.fails(1, "HTTP 502: Server Error");
    assert_eq!(ran.out, "1   acme/site#1  Issue 1\n2   acme/site#3  Issue 3\n");
    s.run(&IMPORT).fails(1, "GitHub's rate limit is reached\nhint: try again in 30m");
    let ran = s.run(&[&IMPORT[..], &["--json"]].concat());
    ran.fails(1, "turned it away 4 times");
    assert_eq!(ran.out.parse::<Value>().unwrap()["complete"], false);
    let ran = s.run(&IMPORT);
    assert!(ran.err.contains("rate limit is reached; waiting 1s"), "{ran:?}");
    assert_eq!(ran.success(), "3   acme/site#5  Issue 5");
}

#[test]
fn linear_is_imported_page_by_page_within_its_limit() {
    let mut s = Scratch::new();
    let renewed = Arc::new(OnceLock::new());
    let linear = Service::start(&mut s, move |request| {
        let variables = &request.body["variables"];
        assert_eq!(variables["filter"]["labels"]["name"]["eqIgnoreCase"], "ready");
        let page = |id: &str, more: bool| {
            let issue = json!({"id": id, "identifier": id, "url": "https://linear.app/a", "title": id, "description": "Do it"});
            let info = json!({"hasNextPage": more, "endCursor": id});
            Reply::json(200, json!({"data": {"issues": {"nodes": [issue], "pageInfo": info}}}))
        };
        match (variables["after"].as_str(), renewed.get()) {
            (None, _) => page("ENG-1", true),
            (Some("ENG-1"), Some(renewed)) if now() >= *renewed => page("ENG-2", false),
            _ => {
                let renewed = renewed.get_or_init(|| now() + Duration::from_millis(300));
                Reply::json(400, json!({"errors": [{"extensions": {"code": "RATELIMITED"}}]}))
                    .with("x-ratelimit-requests-remaining", 0)
                    .with("x-ratelimit-requests-reset", renewed.as_millis() + 1)
            }
        }
    });
    let import = ["import", "--label", "ready", "--from", "linear"];
    assert_eq!(s.json(&import)["tasks"][1]["new"], true);
    assert_eq!(linear.seen().len(), 3);
    assert_eq!(s.ok(&import), "");
    assert_eq!(titles(&s), ["ENG-1", "ENG-2"]);
}
