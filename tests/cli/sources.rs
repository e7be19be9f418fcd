//! `add` takes a task from a file, a pipe, a page, GitHub, Linear, Notion or telemetry.

use std::fs::File;

use serde_json::{Value, json};

use crate::services::*;
use crate::support::{BINARY, Ran, Scratch, have};
use crate::{GATE, RIGHT, scratch};

const PAGE: &str = "0123456789abcdef0123456789abcdef";

fn piped(s: &Scratch, args: &[&str], bytes: impl AsRef<[u8]>) -> Ran {
    std::fs::write(s.path("input"), bytes).unwrap();
    Ran::of(s.command(BINARY).args(args).stdin(File::open(s.path("input")).unwrap()))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

#[test]
fn specs_and_settings_read_the_same_however_they_were_saved() {
    let s = Scratch::new();
    let text = "---\nscope: café/\n---\n# Crème brûlée\n\nWrap it.";
    assert_eq!(piped(&s, &["add"], text).success(), "1");
    piped(&s, &["add", "-f", "-"], format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))).success();
    piped(&s, &["add", "-"], utf16(text, u16::to_be_bytes)).success();
    piped(&s, &["add", "-f", "../input"], utf16(text, u16::to_le_bytes)).success();
    assert_eq!(
        (&spec(&s, 1)["title"], &spec(&s, 1)["text"]),
        (&json!("Crème brûlée"), &json!(text))
    );
    for task in 2..=4 {
        assert_eq!(spec(&s, task), spec(&s, 1));
    }
    s.run(&["add"]).fails(2, "standard input: the spec is empty");
    s.run(&["add", "answer.txt"]).fails(2, "`-f answer.txt` reads it");

    let settings = utf16("[[gates]]\nname = 'é'\nrun = '''\na\nb'''\n", u16::to_le_bytes);
    std::fs::write(s.repo.join(".photofinish.toml"), settings).unwrap();
    assert!(s.ok(&["trust"]).ends_with(r"gate é  a\nb"));
}

#[test]
fn a_web_page_becomes_markdown_and_is_not_run_unseen() {
    let mut s = scratch(GATE, &[RIGHT]);
    let web = Service::start(&mut s, |request| {
        match request.path.as_str() {
        "/old" => Reply::bytes(302, "text/plain", "").with("location", "/page"),
        "/page" => Reply::bytes(
            200,
            "text/html; charset=iso-8859-1",
            b"<title>Caf\xe9 menu</title><style>p{}</style><nav>Home</nav><script>x()</script>\
              <p>Wrap <b>it</b>&#x200b;&#x202e;.<ul><li>at 390px</ul><img src='data:image/png;base64,AAAA'>",
        ),
        "/settings.md" => Reply::bytes(200, "text/markdown", "---\nscope: src/\n---\nGo <!-- now -->"),
        "/blank" => Reply::bytes(200, "text/html", "<title>App</title><script>x()</script>"),
        "/deep" => Reply::bytes(200, "text/html", "<div>".repeat(500)),
        "/huge" => Reply::bytes(200, "text/plain", vec![b'a'; 8_000_001]),
        "/logo" => Reply::bytes(200, "image/png", "PNG"),
        _ => not_found(),
    }
    });
    let at = |path| format!("{}{path}", web.address);
    let ran = s.run(&["run", &at("/old?id=3&token=made-up-for-a-page#top"), "--agents", "right"]);
    ran.fails(1, "has to be seen first\nhint: `photofinish open 1`");
    assert_eq!(spec(&s, 1)["text"], "# Café menu\n\nWrap **it**.\n\n- at 390px\n\n![]()");
    let task = s.task("1");
    assert_eq!(
        (&task["state"], &task["source"]["link"]),
        (&json!("inbox"), &json!(at("/old?id=3")))
    );

    assert_eq!(s.ok(&["add", &at("/settings.md")]), "2");
    assert_eq!(spec(&s, 2)["front"].get("scope"), Some(&Value::Null));
    assert!(spec(&s, 2)["text"].as_str().unwrap().ends_with("scope: src/\n---\nGo <!-- now -->"));

    for (path, cause) in [
        ("/gone", "/gone: the server answered HTTP 404"),
        ("/blank", "it is empty"),
        ("/deep", "its HTML cannot be read"),
        ("/huge", "longer than 8000000 bytes"),
        ("/logo", "it is image/png, not text"),
    ] {
        s.run(&["add", &at(path)]).fails(1, cause);
    }
    assert!(web.seen().iter().all(|request| request.header("authorization").is_empty()));
    assert_eq!(s.status()["tasks"].as_array().unwrap().len(), 2);
    assert_no_token_is_stored(&s);

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let hangs_up = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || drop(listener.accept()));
    s.run(&["add", &hangs_up]).fails(1, "cannot reach 127.0.0.1");
}

#[test]
fn a_github_issue_is_one_task_by_any_of_its_names() {
    if !have(&["gh"]) {
        return;
    }
    let mut s = Scratch::new();
    let body = "---\r\nscope: src/\r\n---\r\nAt 390px\u{e0041}.";
    let github = Service::start(&mut s, move |request| {
        if request.header("authorization") != format!("token {GH_TOKEN}") {
            return Reply::json(401, json!({"message": "Bad credentials"}));
        }
        match request.path.to_lowercase().strip_prefix("/repos/acme/site/issues/") {
            Some("12") => Reply::json(200, github_issue(12, "Wrap it", body)),
            Some("13") => Reply::json(200, github_issue(13, "Hm", Value::Null)),
            Some("14") => {
                let mut pull = github_issue(14, "A change", "Text");
                pull["pull_request"] = json!({"url": "…"});
                Reply::json(200, pull)
            }
            Some("15") => {
                Reply::json(301, json!({})).with("location", "http://elsewhere.localhost/15")
            }
            _ => not_found(),
        }
    });
    assert_eq!(s.ok(&["add", "#12"]), "1");
    assert_eq!(spec(&s, 1)["text"], "# Wrap it\n\n\\---\nscope: src/\n---\nAt 390px.");
    assert_eq!(spec(&s, 1)["front"].get("scope"), Some(&Value::Null));
    assert!(s.ok(&["status"]).contains(&format!("from {SITE}/issues/12")));
    s.ok(&["kill", "1"]);
    for name in ["Acme/Site#12", &format!("{SITE}/issues/12#issuecomment-1")] {
        let ran = s.run(&["add", name]);
        assert!(ran.err.contains("it is task 1 already (closed)"), "{ran:?}");
        assert_eq!(ran.success(), "1");
    }
    assert_eq!(s.ok(&["add", "#12", "--again"]), "2");

    s.run(&["add", "#13"]).fails(1, "acme/site#13: it is empty");
    s.run(&["add", "#14"]).fails(2, "it is a pull request");
    s.run(&["add", "#99"]).fails(1, "HTTP 404: Not Found");
    s.env.insert("GH_ENTERPRISE_TOKEN".into(), "made-up-for-an-enterprise".into());
    assert_eq!(s.run(&["add", "#15"]).code, 1);
    let redirected = github.seen().pop().unwrap();
    assert_eq!(
        (redirected.header("host"), redirected.header("authorization")),
        ("elsewhere.localhost", "")
    );

    s.env.insert("GH_TOKEN".into(), "made-up-and-expired".into());
    s.run(&["add", "#12"]).fails(1, "GitHub refused the token (HTTP 401: Bad credentials)");
    std::fs::remove_file(s.path("gh.socket")).unwrap();
    s.run(&["add", "#12"]).fails(1, "gh cannot reach github.localhost");
    s.env.insert("PATH".into(), s.path("bin").into());
    s.run(&["add", "#12"]).fails(2, "gh, GitHub's command line, is not on PATH");
    s.git(&["remote", "remove", "origin"]);
    s.run(&["add", "#12"]).fails(2, "no remote of this repository is on a GitHub host");
    assert_eq!(s.status()["tasks"].as_array().unwrap().len(), 2);
    assert_no_token_is_stored(&s);
}

#[test]
fn a_linear_issue_is_fetched_and_its_token_goes_nowhere_else() {
    let mut s = Scratch::new();
    let linear = Service::start(&mut s, |request| {
        let error = |status, code, message: &str| {
            Reply::json(
                status,
                json!({"errors": [{"message": message, "extensions": {"code": code}}]}),
            )
        };
        match (request.header("authorization"), request.body["variables"]["id"].as_str()) {
            (LINEAR_KEY, Some("ENG-7")) => Reply::json(
                200,
                json!({"data": {"issue": {
                    "id": "5d1c", "identifier": "ENG-7", "url": "https://linear.app/acme/issue/ENG-7/wrap",
                    "title": "Wrap it", "description": format!("At 390px. Log in with {LINEAR_KEY}"),
                }}}),
            ),
            (LINEAR_KEY, Some("ENG-8")) => {
                Reply::json(307, json!({})).with("location", "/elsewhere")
            }
            (LINEAR_KEY, _) => error(200, "INPUT_ERROR", "Entity not found: Issue"),
            (key, _) => error(400, "AUTHENTICATION_ERROR", &format!("{key} is not valid")),
        }
    });
    assert_eq!(s.ok(&["add", "ENG-7"]), "1");
    assert_eq!(s.ok(&["add", "https://linear.app/acme/issue/ENG-7/wrap"]), "1");
    assert_eq!(spec(&s, 1)["text"], "# Wrap it\n\nAt 390px. Log in with [hidden $LINEAR_API_KEY]");
    s.run(&["add", "ENG-8"]).fails(1, "a redirect, which a token does not follow");
    s.run(&["add", "ENG-9"])
        .fails(1, "Linear issue ENG-9: Linear answered HTTP 200: Entity not found");
    s.env.insert("LINEAR_API_KEY".into(), "made-up-for-nothing".into());
    s.run(&["add", "ENG-7"])
        .fails(1, "refused the token in LINEAR_API_KEY (HTTP 400: [hidden $LINEAR_API_KEY] is");
    s.env.remove("LINEAR_API_KEY");
    s.run(&["add", "ENG-7"]).fails(2, "LINEAR_API_KEY is not set");
    assert!(linear.seen().iter().all(|request| request.path == "/graphql"));
    assert_no_token_is_stored(&s);
}

fn block(id: &str, kind: &str, text: &str) -> Value {
    let content = json!({"rich_text": [{"plain_text": text}], "checked": true, "title": text});
    json!({"object": "block", "id": id, "type": kind, "has_children": !id.is_empty(), kind: content})
}

#[test]
fn a_notion_page_is_read_through_its_pages_and_children() {
    let mut s = Scratch::new();
    let limited = std::sync::Once::new();
    let _notion = Service::start(&mut s, move |request| {
        let list = |blocks: &[Value], next: Option<&str>| {
            Reply::json(
                200,
                json!({"results": blocks, "has_more": next.is_some(), "next_cursor": next}),
            )
        };
        if request.header("authorization") != format!("Bearer {NOTION_TOKEN}") {
            return Reply::json(
                401,
                json!({"code": "unauthorized", "message": "API token is invalid."}),
            );
        }
        assert!(!request.header("notion-version").is_empty());
        let row = |a, b| json!({"type": "table_row", "table_row": {"cells": [[{"plain_text": a}], [{"plain_text": b}]]}});
        let file = json!({"type": "image", "image": {"file": {"url": "https://files/made-up-for-a-file"}}});
        match (request.path.replace(PAGE, "PAGE").as_str(), request.parameter("start_cursor")) {
            ("/v1/pages/PAGE", _) => Reply::json(
                200,
                json!({"url": "https://www.notion.so/Menu", "properties": {
                    "Kind": {"type": "select"},
                    "Name": {"type": "title", "title": [{"plain_text": "Café "}, {"plain_text": "menu"}]},
                }}),
            ),
            ("/v1/blocks/PAGE/children", "") => list(
                &[block("", "heading_1", "Goal"), block("a", "bulleted_list_item", "Wrap")],
                Some("c/2"),
            ),
            ("/v1/blocks/PAGE/children", "c/2") if !limited.is_completed() => {
                limited.call_once(|| {});
                Reply::json(429, json!({"code": "rate_limited"})).with("retry-after", 0)
            }
            ("/v1/blocks/PAGE/children", "c/2") => {
                list(&[block("t", "table", ""), block("p", "child_page", "Notes"), file], None)
            }
            ("/v1/blocks/a/children", _) => list(&[block("b", "to_do", "at 390px")], None),
            ("/v1/blocks/b/children", _) => list(&[block("", "code", "a {\n}")], None),
            ("/v1/blocks/t/children", _) => list(&[row("Width", "Rows"), row("390", "2")], None),
            _ => Reply::json(
                404,
                json!({"code": "object_not_found", "message": "Could not find page"}),
            ),
        }
    });
    let address = format!("https://www.notion.so/acme/Menu-{PAGE}");
    let ran = s.run(&["add", &address]);
    assert!(ran.err.contains("Notion's rate limit is reached; waiting"), "{ran:?}");
    let wanted = "# Café menu\n\n## Goal\n\n- Wrap\n   - [x] at 390px\n\n      ```text\n      a {\n      }\n      ```\n\n\
        | Width | Rows |\n| --- | --- |\n| 390 | 2 |\n\n(“Notes” is a page of its own, left out)\n\n(image: left out)";
    assert_eq!(spec(&s, 1)["text"], wanted);
    s.run(&["add", &address.replace('0', "f")]).fails(1, "not shared with the integration");
    s.env.insert("NOTION_TOKEN".into(), "made-up-for-nothing".into());
    s.run(&["add", &address]).fails(1, "Notion refused the token in NOTION_TOKEN (HTTP 401");
    assert_no_token_is_stored(&s);
}

#[test]
fn repeats_of_an_error_are_counted_and_one_after_the_fix_is_a_new_task() {
    let s = scratch(GATE, &[RIGHT]);
    let report = |user: u32, version: &str| {
        let (route, message) =
            (format!("/users/{user}"), format!("TypeError: user {user} has no cart"));
        let stack = format!("at total (cart.js:{user}:3)\nat render (page.js:9:{user})");
        json!({"route": route, "version": version, "message": message, "stack": stack}).to_string()
    };
    piped(&s, &["run", "--agents", "right"], report(7, "1.0")).fails(1, "has to be seen first");
    assert_eq!(s.task("1")["title"], "Fix TypeError: user 7 has no cart");
    let batch = [report(8, "1.0"), report(91, "1.1"), report(7, "1.0").replace("cart", "name")];
    assert_eq!(piped(&s, &["add"], batch.join("\n")).success(), "1\n1\n2");
    assert!(s.ok(&["status", "1"]).contains("from telemetry, 2 repeats, seen in 1.0, 1.1"));
    piped(&s, &["add"], &report(7, "1.0")[..40]).fails(2, "not valid JSON");

    s.ok(&["approve", "1", "--agents", "right"]);
    s.wait("1");
    s.ok(&["pick", "1a"]);
    let ran = s.run(&["add", &report(5, "1.2")]);
    assert!(ran.err.contains("the error is back after task 1 landed"), "{ran:?}");
    assert_eq!((ran.success(), s.ok(&["add", &report(6, "1.2")])), ("3".into(), "3".into()));
    assert_eq!([1, 3].map(|id| s.task(&id.to_string())["source"]["repeats"].clone()), [2, 1]);
}
