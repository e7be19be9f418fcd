//! The `[[shots.states]]` settings: how a page is brought into a state that is worth a picture.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::{PageState, PageStep, RequestStub, StubAnswer};

/// The camera allows a step 20 seconds.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenState")]
#[schemars(with = "WrittenState")]
pub struct StateEntry(pub PageState);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenState {
    page: String,
    name: String,
    #[serde(default)]
    requests: Vec<WrittenStub>,
    #[serde(default)]
    steps: Vec<WrittenStep>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenStub {
    url: String,
    #[serde(default)]
    hold: bool,
    status: Option<u16>,
    body: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenStep {
    click: Option<String>,
    r#type: Option<String>,
    into: Option<String>,
    wait: Option<String>,
}

impl TryFrom<WrittenState> for StateEntry {
    type Error = String;

    fn try_from(
        WrittenState { page, name, requests, steps }: WrittenState,
    ) -> Result<Self, String> {
        if !page.starts_with('/') || name.trim().is_empty() {
            return Err("a state needs a `name`, and a `page` that begins with /".into());
        }
        let within = |fault| format!("in the state `{name}`, {fault}");
        let stubs = requests.into_iter().map(stub).collect::<Result<_, _>>().map_err(within)?;
        let steps = steps.into_iter().map(step).collect::<Result<_, _>>().map_err(within)?;
        Ok(Self(PageState { path: page, name: Some(name), stubs, steps }))
    }
}

fn stub(WrittenStub { url, hold, status, body }: WrittenStub) -> Result<RequestStub, String> {
    if !["/", "*", "http://", "https://"].iter().any(|start| url.starts_with(start)) {
        return Err(format!("`{url}` is neither a path that begins with / nor a whole URL"));
    }
    let answer = match (hold, status, body) {
        (true, None, None) => StubAnswer::Hold,
        (true, ..) | (false, None, None) => {
            return Err(format!("`{url}` takes either `hold = true`, or a `status` or `body`"));
        }
        (false, Some(status @ (..200 | 600..)), _) => {
            return Err(format!("{status} is not an HTTP status from 200 to 599"));
        }
        (false, status, body) => {
            StubAnswer::Reply { status: status.unwrap_or(200), body: body.unwrap_or_default() }
        }
    };
    Ok(RequestStub { url, answer })
}

fn step(WrittenStep { click, r#type, into, wait }: WrittenStep) -> Result<PageStep, String> {
    match (click, r#type, into, wait) {
        (Some(element), None, None, None) => Ok(PageStep::Click(element)),
        (None, Some(text), Some(into), None) => Ok(PageStep::Type { text, into }),
        // No selector begins with a digit.
        (None, None, None, Some(time)) if time.starts_with(|c: char| c.is_ascii_digit()) => {
            let pause = humantime::parse_duration(&time).ok().filter(|time| *time <= LONGEST_PAUSE);
            let fault = || format!("`{time}` is not a time such as 500ms, up to {LONGEST_PAUSE:?}");
            pause.map(PageStep::Pause).ok_or_else(fault)
        }
        (None, None, None, Some(element)) => Ok(PageStep::WaitFor(element)),
        _ => Err("a step is one of { click = SELECTOR }, { type = TEXT, into = SELECTOR } and \
                  { wait = SELECTOR or TIME }"
            .into()),
    }
}
