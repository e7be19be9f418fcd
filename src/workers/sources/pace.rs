//! A service's answer, and the waiting that its rate limit asks for.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

use crate::model::{Problem, one_line};

/// The longest single wait. GitHub's limit on bursts asks for a minute.
const MAX_WAIT: Duration = Duration::from_mins(2);
const DEFAULT_WAIT: Duration = Duration::from_mins(1);
const MAX_TRIES: usize = 4;
const MAX_COMPLAINT_CHARS: usize = 300;

/// Tells the person why a command is waiting.
pub type Say = fn(&str);

pub struct Answer {
    pub status: u16,
    /// With names in small letters.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub struct Pace {
    service: String,
    say: Say,
    not_before: Option<Instant>,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(it, _)| it == name).map(|(_, value)| value.trim())
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).context("the answer is not of the documented shape")
    }

    /// The status, and what the service says of it.
    pub fn complaint(&self) -> String {
        let body: Value = self.json().unwrap_or_default();
        let said = [&body["message"], &body["errors"][0]["message"]].map(Value::as_str);
        let said: String = said.iter().flatten().map(|said| format!(": {said}")).collect();
        format!("HTTP {}{}", self.status, one_line(&said, MAX_COMPLAINT_CHARS))
    }

    /// GitHub says so with 403 or 429, Notion with 429, and Linear with 400 and a code.
    fn is_limited(&self) -> bool {
        match self.status {
            429 => true,
            403 => self.pause().is_some() || self.body.contains_str("rate limit"),
            400 => self.body.contains_str("\"RATELIMITED\""),
            _ => false,
        }
    }

    /// How long it asks to be left alone: by `Retry-After`, or until a spent allowance is renewed.
    fn pause(&self) -> Option<Duration> {
        let number = |name: &str| self.header(name)?.parse::<u64>().ok();
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let spent = self.headers.iter().filter(|(_, value)| value.trim() == "0");
        let resets = spent.filter_map(|(name, _)| {
            let allowance = name.strip_circumfix("x-ratelimit-", "remaining")?;
            let reset = number(&format!("x-ratelimit-{allowance}reset"))?;
            // GitHub has one allowance and counts seconds; Linear names its own, in milliseconds.
            let unit =
                if allowance.is_empty() { Duration::from_secs } else { Duration::from_millis };
            Some(unit(reset).saturating_sub(now))
        });
        let asked = number("retry-after").filter(|_| !self.is_success());
        resets.chain(asked.map(Duration::from_secs)).max()
    }
}

impl Pace {
    pub fn new(service: &str, say: Say) -> Self {
        Self { service: service.into(), say, not_before: None }
    }

    /// Sends a request no sooner than the service allows, and again if it is turned away for that.
    pub async fn send<F>(&mut self, request: impl Fn() -> F) -> Result<Answer>
    where
        F: Future<Output = Result<Answer>>,
    {
        for _ in 0..MAX_TRIES {
            self.wait().await?;
            let answer = request().await?;
            let pause = answer.pause().or(answer.is_limited().then_some(DEFAULT_WAIT));
            let pause = pause.map(|pause| pause.min(Duration::from_hours(24 * 365)));
            self.not_before = pause.map(|pause| Instant::now() + pause);
            if !answer.is_limited() {
                return Ok(answer);
            }
        }
        let what = format!("{}'s rate limit turned it away {MAX_TRIES} times", self.service);
        bail!(Problem::new(what).hint("try again later"))
    }

    async fn wait(&mut self) -> Result<()> {
        let Some(until) = self.not_before else { return Ok(()) };
        let left = until.saturating_duration_since(Instant::now());
        let shown = humantime::format_duration(Duration::from_secs(left.as_secs() + 1));
        let what = format!("{}'s rate limit is reached", self.service);
        if left > MAX_WAIT {
            bail!(Problem::new(what).hint(format!("try again in {shown}")));
        }
        (self.say)(&format!("{what}; waiting {shown}"));
        tokio::time::sleep_until(until).await;
        Ok(())
    }
}
