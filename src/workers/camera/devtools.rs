//! One DevTools connection, and the events that the camera reads from it.
//!
//! chromiumoxide's `Browser` attaches to every tab and needs a background task. A bare connection
//! per shot needs neither, and the browser closes the shot's tab when the connection drops.

use anyhow::{Context, Result};
use chromiumoxide::Connection;
use chromiumoxide::cdp::browser_protocol::target::SessionId;
use chromiumoxide::error::CdpError;
use chromiumoxide::types::{CallId, CdpJsonEventMessage, Command, Message, Response};
use futures::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

const GONE: &str = "the browser closed its connection";

/// Only the fields in use are read, so that a newer browser's additions do no harm.
#[derive(Debug, Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Event {
    #[serde(rename = "Network.requestWillBeSent")]
    Request {
        request_id: String,
        r#type: Option<String>,
        frame_id: Option<String>,
        request: Request,
        timestamp: f64,
    },
    #[serde(rename = "Network.responseReceived")]
    Response { request_id: String, r#type: String, frame_id: Option<String>, response: Head },
    #[serde(rename = "Network.loadingFinished")]
    Finished { request_id: String },
    #[serde(rename = "Network.loadingFailed")]
    Failed { request_id: String, error_text: String, canceled: Option<bool> },
    #[serde(rename = "Page.frameNavigated")]
    Navigated { frame: Frame },
    #[serde(rename = "Page.frameDetached")]
    Detached { frame_id: String },
    #[serde(rename = "Page.domContentEventFired")]
    Parsed {},
    #[serde(rename = "Page.frameStoppedLoading")]
    Stopped { frame_id: String },
    #[serde(rename = "Page.javascriptDialogOpening")]
    Dialog {},
    #[serde(rename = "Inspector.targetCrashed")]
    Crashed {},
    #[serde(rename = "Fetch.requestPaused")]
    Paused { request_id: String, resource_type: String, request: Request },
    #[serde(rename = "Runtime.consoleAPICalled")]
    Printed { r#type: String, args: Vec<Printable>, stack_trace: Option<Stack> },
    #[serde(rename = "Runtime.exceptionThrown")]
    Thrown { exception_details: Exception },
    #[serde(rename = "Log.entryAdded")]
    Logged { entry: LogEntry },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub method: String,
    pub url: String,
    pub post_data: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Head {
    pub status: u16,
    pub mime_type: String,
}

/// A value of the page's: a plain one, or the description of an object.
#[derive(Debug, Deserialize)]
pub struct Printable {
    pub value: Option<Value>,
    pub description: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stack {
    pub call_frames: Vec<Place>,
}

#[derive(Debug, Deserialize)]
pub struct Place {
    pub url: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exception {
    /// Such as `Uncaught (in promise)`.
    pub text: String,
    pub exception: Option<Printable>,
    pub url: Option<String>,
    pub stack_trace: Option<Stack>,
}

/// What the browser itself writes to the console.
#[derive(Debug, Deserialize)]
pub struct LogEntry {
    pub source: String,
    pub level: String,
    pub text: String,
}

#[derive(Debug, Deserialize)]
pub struct Frame {
    pub id: String,
}

pub enum Incoming {
    Reply(Response),
    Event(Event),
}

pub struct DevTools {
    connection: Connection<CdpJsonEventMessage>,
}

impl DevTools {
    pub async fn connect(endpoint: &str) -> Result<Self> {
        let connection = Connection::connect(endpoint).await.context("cannot reach the browser")?;
        Ok(Self { connection })
    }

    /// Queues a command for a tab's session, or for the browser. It leaves during `receive`.
    pub fn send(&mut self, session: Option<&SessionId>, command: &impl Command) -> Result<CallId> {
        let params = serde_json::to_value(command)?;
        Ok(self.connection.submit_command(command.identifier(), session.cloned(), params)?)
    }

    /// Cancel-safe.
    pub async fn receive(&mut self) -> Result<Incoming> {
        loop {
            match self.connection.next().await.context(GONE)? {
                Ok(Message::Response(reply)) => return Ok(Incoming::Reply(reply)),
                Ok(Message::Event(CdpJsonEventMessage { method, params, .. })) => {
                    let message = json!({ "method": method, "params": params });
                    if let Ok(event) = serde_json::from_value(message) {
                        return Ok(Incoming::Event(event));
                    }
                }
                // An event can quote page text that is not valid Unicode.
                Err(CdpError::InvalidMessage(..)) => {}
                Err(error) => return Err(error).context(GONE),
            }
        }
    }

    /// Runs a command on the browser, and passes over whatever else arrives meanwhile.
    pub async fn call<C: Command>(&mut self, command: C) -> Result<C::Response> {
        let id = self.send(None, &command)?;
        loop {
            match self.receive().await? {
                Incoming::Reply(reply) if reply.id == id => return result(&command, reply),
                _ => {}
            }
        }
    }
}

pub fn result<C: Command>(command: &C, reply: Response) -> Result<C::Response> {
    match reply.error {
        Some(error) => Err(error).context(format!("the browser refused {}", command.identifier())),
        None => Ok(C::response_from_value(reply.result.unwrap_or_default())?),
    }
}
