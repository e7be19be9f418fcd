//! A model server on loopback that follows a script.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::wire::{Api, Request};

/// No real model answers at once, and an interface may not even draw a turn that is shorter.
const LATENCY: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub enum Step {
    Write(&'static str),
    Run(String),
    /// Runs a command that needs more than the agent has been allowed.
    Overreach(&'static str),
    Say(String),
    Report(Value),
    Fail(u16),
}

/// The steps that answer a message with this text in it, one for each request.
type Turn = (&'static str, Vec<Step>);

#[derive(Clone)]
pub struct Model {
    pub url: String,
    script: Arc<Mutex<Vec<Turn>>>,
    requests: Arc<Mutex<Vec<Request>>>,
    paused: watch::Sender<bool>,
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let model = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            script: Arc::default(),
            requests: Arc::default(),
            paused: watch::Sender::new(false),
        };
        let app = Router::new().fallback(answer).layer(DefaultBodyLimit::disable());
        let app = app.with_state(model.clone());
        let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await };
        std::thread::spawn(|| crate::rig::block_on(serve));
        model
    }

    /// A later turn outranks an earlier one. Once its steps are used up, the model says so.
    pub fn on(&self, text: &'static str, steps: impl Into<Vec<Step>>) -> &Self {
        self.script.lock().unwrap().push((text, steps.into()));
        self
    }

    /// While it is paused, requests are recorded but not answered.
    pub fn pause(&self, paused: bool) {
        self.paused.send_replace(paused);
    }

    /// Those of the conversation itself, without requests for titles and the like.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The last request in which a message has this text.
    pub fn heard(&self, text: &str) -> Option<Request> {
        self.requests().into_iter().rfind(|request| request.count(text) > 0)
    }

    fn step(&self, request: &Request) -> Step {
        let script = self.script.lock().unwrap();
        let scripted = request.messages.iter().rev().find_map(|message| {
            let (_, steps) = script.iter().rfind(|(text, _)| message.text.contains(text))?;
            Some(steps.get(request.results.len() - message.results_before).cloned())
        });
        scripted.flatten().unwrap_or(Step::Say("Done.".into()))
    }
}

async fn answer(State(model): State<Model>, uri: Uri, body: String) -> Response {
    let (Some(api), Ok(body)) = (Api::at(uri.path()), serde_json::from_str(&body)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let request = api.read(uri.path(), body);
    let step = if request.is_aside {
        Step::Say(json!({"title": "The answer"}).to_string())
    } else {
        model.requests.lock().unwrap().push(request.clone());
        model.paused.subscribe().wait_for(|paused| !paused).await.unwrap();
        tokio::time::sleep(LATENCY).await;
        model.step(&request)
    };
    match step {
        Step::Fail(code) => {
            let kind = if code == 429 { "rate_limit_error" } else { "authentication_error" };
            // Gemini gives up at these words, and would otherwise try for minutes.
            let advice = if code == 429 { " Please retry in 3600s." } else { "" };
            let message = format!("scripted {code}.{advice}");
            let error = json!({"code": code, "type": kind, "message": message});
            let body = json!({"type": "error", "error": error}).to_string();
            let headers = [("content-type", "application/json"), ("retry-after", "1")];
            (StatusCode::from_u16(code).unwrap(), headers, body).into_response()
        }
        step => {
            let (kind, body) = api.write(&request, step);
            ([("content-type", kind)], body).into_response()
        }
    }
}
