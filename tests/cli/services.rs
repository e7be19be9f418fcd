//! Stands in for GitHub, Linear, Notion and the web: one server, on loopback and on a Unix socket.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::Query;
use axum::http::{HeaderMap, Method, Response, Uri};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::support::{Scratch, write};

pub const GH_TOKEN: &str = "made-up-for-github-1";
pub const LINEAR_KEY: &str = "made-up-for-linear-2";
pub const NOTION_TOKEN: &str = "made-up-for-notion-3";
pub const SITE: &str = "http://github.localhost/acme/site";

#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct Reply(Response<axum::body::Body>);

pub struct Service {
    pub address: String,
    seen: Arc<Mutex<Vec<Request>>>,
    _stop: oneshot::Sender<()>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn parameter(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, "application/json; charset=utf-8", body.to_string())
    }

    pub fn bytes(status: u16, kind: &str, body: impl Into<Vec<u8>>) -> Self {
        let response = Response::builder().status(status).header("content-type", kind);
        Self(response.body(body.into().into()).unwrap())
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.0.headers_mut().insert(name, value.to_string().parse().unwrap());
        self
    }
}

impl Service {
    /// Points every client of the scratch environment at `answer`, with made-up tokens. `gh` sends
    /// all its requests, for whichever host, to the socket.
    pub fn start(
        s: &mut Scratch,
        answer: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let tcp = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let unix = std::os::unix::net::UnixListener::bind(s.path("gh.socket")).unwrap();
        let address = format!("http://{}", tcp.local_addr().unwrap());
        let settings =
            format!("version: \"1\"\nhttp_unix_socket: {}\n", s.path("gh.socket").display());
        write(&s.path("home/.config/gh/config.yml"), &settings);
        for (name, value) in [
            ("GH_HOST", "github.localhost"),
            ("GH_TOKEN", GH_TOKEN),
            ("LINEAR_API_KEY", LINEAR_KEY),
            ("NOTION_TOKEN", NOTION_TOKEN),
            ("PHOTOFINISH_LINEAR_API", &address),
            ("PHOTOFINISH_NOTION_API", &address),
        ] {
            s.env.insert(name.into(), value.into());
        }
        s.git(&["remote", "add", "origin", &format!("{SITE}.git")]);

        let (seen, answer) = (Arc::new(Mutex::new(Vec::new())), Arc::new(answer));
        let record = Arc::clone(&seen);
        let handler = move |method, uri: Uri, Query(query), headers, body: String| async move {
            let body = serde_json::from_str(&body).unwrap_or_default();
            let request = Request { method, path: uri.path().into(), query, headers, body };
            record.lock().unwrap().push(request.clone());
            tokio::task::spawn_blocking(move || answer(&request).0).await.unwrap()
        };
        let router = axum::Router::new().fallback(handler);
        let (stop, stopped) = oneshot::channel();
        tcp.set_nonblocking(true).unwrap();
        unix.set_nonblocking(true).unwrap();
        let serve = async move {
            let tcp = axum::serve(tokio::net::TcpListener::from_std(tcp).unwrap(), router.clone());
            let unix = axum::serve(tokio::net::UnixListener::from_std(unix).unwrap(), router);
            tokio::select! { _ = tcp => {}, _ = unix => {}, _ = stopped => {} }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::spawn(move || runtime.block_on(serve));
        Self { address, seen, _stop: stop }
    }

    pub fn seen(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }
}

pub fn github_issue(number: u64, title: &str, body: impl Into<Value>) -> Value {
    json!({
        "id": 9000 + number,
        "number": number,
        "state": "open",
        "html_url": format!("{SITE}/issues/{number}"),
        "title": title,
        "body": body.into(),
    })
}

pub fn not_found() -> Reply {
    Reply::json(404, json!({"message": "Not Found"}))
}

/// The spec as it is stored, which is what an agent would get.
pub fn spec(s: &Scratch, task: u32) -> Value {
    let ledger = rusqlite::Connection::open(s.state_folder().join("ledger.sqlite")).unwrap();
    let sql = "SELECT state FROM tasks WHERE id = ?";
    let state: String = ledger.query_row(sql, [task], |row| row.get(0)).unwrap();
    serde_json::from_str::<Value>(&state).unwrap()["spec"].clone()
}

#[track_caller]
pub fn assert_no_token_is_stored(s: &Scratch) {
    for file in std::fs::read_dir(s.state_folder()).unwrap().flatten() {
        let text = String::from_utf8_lossy_owned(std::fs::read(file.path()).unwrap_or_default());
        assert!(!text.contains("made-up-for"), "{:?}", file.path());
    }
}
