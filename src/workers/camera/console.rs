//! Collects the errors that a page prints or throws.

use serde_json::Value;

use super::cause::{is_dev_traffic, lasting, without_origin};
use super::devtools::{Event, Printable, Stack};
use super::incident::Incident;
use crate::model::{FindingKind, MAX_FINDINGS};

/// How hot-reload clients say that they lost their server.
const DEV_CHATTER: [&str; 4] = [
    "[vite] failed to connect",
    "[vite] server connection lost",
    "[webpack-dev-server] Event",
    "[WDS] Disconnected",
];
/// Only React's development build prints this.
const REACT_GREETING: &str = "Download the React DevTools";

#[derive(Default)]
pub struct Console {
    /// What the page's scripts printed as errors.
    printed: Vec<Incident>,
    /// What they threw, and what the browser refused them.
    raised: Vec<Incident>,
    greeted_by_react: bool,
}

impl Console {
    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Printed { r#type, args, stack_trace } => {
                let message = formatted(args);
                self.greeted_by_react |= message.contains(REACT_GREETING);
                let is_chatter = DEV_CHATTER.iter().any(|chatter| message.starts_with(chatter));
                if matches!(r#type.as_str(), "error" | "assert") && !is_chatter {
                    add(&mut self.printed, &message, script(stack_trace.as_ref()));
                }
            }
            Event::Thrown { exception_details: thrown } => {
                let script = script(thrown.stack_trace.as_ref()).or(thrown.url.as_deref());
                let what = thrown.exception.as_ref().map_or_default(text);
                if !script.is_some_and(is_dev_traffic) {
                    add(&mut self.raised, &format!("{} {what}", thrown.text), script);
                }
            }
            // A request that failed is a finding of its own.
            Event::Logged { entry }
                if entry.level == "error"
                    && matches!(entry.source.as_str(), "javascript" | "security")
                    && !entry.text.contains("blocked by CORS policy") =>
            {
                add(&mut self.raised, &entry.text, None);
            }
            _ => {}
        }
    }

    /// A page that was made to fail may well say so, but must not throw.
    pub fn errors(&self, made_to_fail: bool) -> Vec<Incident> {
        let printed = self.printed.iter().filter(|_| !made_to_fail);
        self.raised.iter().chain(printed).take(MAX_FINDINGS).cloned().collect()
    }

    pub fn is_react_in_development(&self) -> bool {
        self.greeted_by_react
    }
}

fn add(errors: &mut Vec<Incident>, message: &str, script: Option<&str>) {
    if errors.len() == MAX_FINDINGS {
        return;
    }
    let is_frame = |line: &&str| line.starts_with(' ') && line.trim_start().starts_with("at ");
    let message = message.lines().filter(|line| !is_frame(line)).collect::<Vec<_>>().join(" ");
    let place = script.map_or_default(|url| format!(" (in {url})"));
    let detail = without_origin(&format!("{message}{place}"));
    let error = Incident::new(FindingKind::Console, None, &detail, &lasting(&message));
    if errors.iter().all(|known| known.cause != error.cause) {
        errors.push(error);
    }
}

fn script(stack: Option<&Stack>) -> Option<&str> {
    stack?.call_frames.first()?.url.as_deref().filter(|url| !url.is_empty())
}

/// As the console shows them, with the later arguments in place of the first one's `%s` and the like.
fn formatted(args: &[Printable]) -> String {
    let mut args = args.iter().map(text);
    let template = args.next().unwrap_or_default();
    let mut parts = template.split('%');
    let mut message = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let filling = part.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| args.next());
        match filling.flatten() {
            // That argument is a style.
            Some(_) if part.starts_with('c') => message += &part[1..],
            Some(filling) => message.extend([&filling, &part[1..]]),
            None => message.extend(["%", part]),
        }
    }
    args.fold(message, |message, more| format!("{message} {more}"))
}

fn text(printable: &Printable) -> String {
    match (&printable.value, &printable.description) {
        (Some(Value::String(text)), _) | (_, Some(text)) => text.clone(),
        (Some(value), None) => value.to_string(),
        (None, None) => "undefined".into(),
    }
}
