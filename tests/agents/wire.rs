//! The four model APIs that the CLIs speak, as far as the tests need them.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::model::Step;

/// What each reply is said to have used.
pub const TOKENS_IN: u64 = 1000;
pub const TOKENS_OUT: u64 = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Messages,
    Responses,
    Chat,
    Gemini,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub body: Value,
    /// The user's.
    pub messages: Vec<Message>,
    /// What tools returned, as JSON.
    pub results: Vec<String>,
    /// It asks for a title or the like.
    pub is_aside: bool,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub text: String,
    pub results_before: usize,
}

impl Request {
    /// How often the user's messages hold this text.
    pub fn count(&self, text: &str) -> usize {
        self.messages.iter().map(|message| message.text.matches(text).count()).sum()
    }

    /// Whether the text is anywhere in it, instructions included.
    pub fn holds(&self, text: &str) -> bool {
        self.path.contains(text) || self.body.to_string().contains(text)
    }
}

enum Reply {
    Text(String),
    Call(&'static str, Value),
}

impl Api {
    pub fn at(path: &str) -> Option<Self> {
        let ends = [
            ("/messages", Self::Messages),
            ("/responses", Self::Responses),
            ("/chat/completions", Self::Chat),
            ("enerateContent", Self::Gemini),
        ];
        ends.into_iter().find_map(|(end, api)| path.ends_with(end).then_some(api))
    }

    pub fn read(self, path: &str, body: Value) -> Request {
        let (mut messages, mut results) = (Vec::new(), Vec::new());
        let items = ["messages", "input", "contents"].iter().find_map(|key| body[key].as_array());
        for item in items.unwrap() {
            let whole = [json!({"text": item["content"]})];
            let parts = item["content"].as_array().or(item["parts"].as_array());
            if item["role"] == "tool" || item["type"] == "function_call_output" {
                results.push(item.to_string());
            } else if item["role"] == "user" {
                for part in parts.map_or(&whole[..], Vec::as_slice) {
                    if part["type"] == "tool_result" || part["functionResponse"].is_object() {
                        results.push(part.to_string());
                    } else if let Some(text) = part["text"].as_str() {
                        messages.push(Message { text: text.into(), results_before: results.len() });
                    }
                }
            }
        }
        let is_aside = match self {
            Self::Responses => body["text"]["format"]["schema"]["properties"]["title"].is_object(),
            _ => body["tools"].as_array().is_none_or(Vec::is_empty),
        };
        Request { path: path.into(), body, messages, results, is_aside }
    }

    /// The content type and the body.
    pub fn write(self, request: &Request, step: Step) -> (&'static str, String) {
        static REPLIES: AtomicU32 = AtomicU32::new(0);
        let id = format!("r{}", REPLIES.fetch_add(1, Ordering::Relaxed));
        let reply = self.reply(request, step);
        let events = match self {
            Self::Messages => messages(&id, &request.body["model"], reply),
            Self::Responses => responses(&id, reply),
            Self::Chat => chat(&id, reply),
            Self::Gemini if request.path.contains(":stream") => vec![gemini(reply)],
            Self::Gemini => return ("application/json", gemini(reply).to_string()),
        };
        let event = |data: &Value| match data["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {data}\n\n"),
            None => format!("data: {data}\n\n"),
        };
        let end = if self == Self::Chat { "data: [DONE]\n\n" } else { "" };
        ("text/event-stream", events.iter().map(event).collect::<String>() + end)
    }

    /// The step in the words of this CLI's tools.
    fn reply(self, request: &Request, step: Step) -> Reply {
        let (content, is_kimi) = ("42\n", request.body["tools"].to_string().contains("\"Glob\""));
        match (step, self) {
            (Step::Write(file), Self::Messages) => {
                Reply::Call("Write", json!({"file_path": file, "content": content}))
            }
            (Step::Write(file), Self::Responses) => {
                let patch =
                    format!("*** Begin Patch\n*** Add File: {file}\n+{content}*** End Patch");
                self.reply(request, Step::Run(format!("apply_patch <<'END'\n{patch}\nEND")))
            }
            (Step::Write(file), Self::Chat) if is_kimi => {
                Reply::Call("Write", json!({"path": file, "content": content}))
            }
            (Step::Write(file), Self::Chat) => {
                Reply::Call("write", json!({"filePath": file, "content": content}))
            }
            (Step::Write(file), Self::Gemini) => {
                Reply::Call("write_file", json!({"file_path": file, "content": content}))
            }
            (Step::Overreach(cmd), Self::Responses) => Reply::Call(
                "exec_command",
                json!({"cmd": cmd, "sandbox_permissions": "require_escalated", "justification": "?"}),
            ),
            (Step::Overreach(command), _) => self.reply(request, Step::Run(command.into())),
            (Step::Run(cmd), Self::Responses) => Reply::Call("exec_command", json!({"cmd": cmd})),
            (Step::Run(command), _) => {
                let tool = match self {
                    Self::Gemini => "run_shell_command",
                    Self::Chat if !is_kimi => "bash",
                    _ => "Bash",
                };
                Reply::Call(tool, json!({"command": command, "description": "Run it"}))
            }
            (Step::Report(report), Self::Messages) => Reply::Call("StructuredOutput", report),
            (Step::Report(report), _) => Reply::Text(report.to_string()),
            (Step::Say(text), _) => Reply::Text(text),
            (Step::Fail(_), _) => unreachable!("a failure has no reply"),
        }
    }
}

fn messages(id: &str, model: &Value, reply: Reply) -> Vec<Value> {
    let (block, delta, stop) = match reply {
        Reply::Text(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Reply::Call(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT});
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": model,
        "content": [], "usage": usage,
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(id: &str, reply: Reply) -> Vec<Value> {
    let item = match reply {
        Reply::Text(text) => json!({
            "type": "message", "role": "assistant", "id": format!("msg_{id}"),
            "content": [{"type": "output_text", "text": text}],
        }),
        Reply::Call(name, input) => json!({
            "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string(),
        }),
    };
    let usage = json!({
        "input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
    });
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

fn chat(id: &str, reply: Reply) -> Vec<Value> {
    let (delta, stop) = match reply {
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Call(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
    };
    let usage = json!({"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT});
    vec![
        json!({"id": id, "choices": [{"index": 0, "delta": delta}]}),
        json!({"id": id, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage}),
    ]
}

fn gemini(reply: Reply) -> Value {
    let part = match reply {
        Reply::Text(text) => json!({"text": text}),
        Reply::Call(name, args) => json!({"functionCall": {"name": name, "args": args}}),
    };
    json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT},
    })
}
