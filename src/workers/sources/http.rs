//! HTTP requests, bounded in time and size. One that bears a token follows no redirect.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use ureq::http::{HeaderValue, Request};
use ureq::tls::{RootCerts, TlsConfig};
use url::{Host, Url};

use super::Sources;
use super::pace::{Answer, Pace};
use crate::model::Problem;

pub const TIME_LIMIT: Duration = Duration::from_secs(30);
/// After decompression.
const MAX_BYTES: usize = 8_000_000;
const MAX_REDIRECTS: u32 = 10;

/// How to reach a service that takes a token.
pub struct Access {
    pub service: &'static str,
    pub address: &'static str,
    /// The variable that names another address. No settings file can: it would get the token.
    pub other_address: &'static str,
    pub token: &'static str,
    /// What stands before the token in `Authorization`.
    pub scheme: &'static str,
    pub headers: &'static [(&'static str, &'static str)],
    pub how_to_get_one: &'static str,
}

pub struct Api {
    access: &'static Access,
    address: String,
    authorization: HeaderValue,
    agent: ureq::Agent,
    pace: Pace,
}

impl Api {
    pub fn new(sources: Sources, access: &'static Access) -> Result<Self, Problem> {
        let variable = |name| {
            let value = sources.env.get(name)?.to_string_lossy();
            Some(value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let bad_token =
            |fault| Problem::usage(format!("{} {fault}", access.token)).hint(access.how_to_get_one);
        let token = variable(access.token).ok_or_else(|| bad_token("is not set"))?;
        let mut authorization = HeaderValue::try_from(format!("{}{token}", access.scheme))
            .map_err(|_| bad_token("holds characters that no token has"))?;
        authorization.set_sensitive(true);
        let address = variable(access.other_address).unwrap_or_else(|| access.address.into());
        if !Url::parse(&address).is_ok_and(|url| url.scheme() == "https" || is_loopback(&url)) {
            let name = access.other_address;
            return Err(Problem::usage(format!("{name} must be an https address, or on loopback")));
        }
        let address = address.trim_end_matches('/').to_owned();
        let (agent, pace) = (agent(&address, 0), Pace::new(access.service, sources.say));
        Ok(Self { access, address, authorization, agent, pace })
    }

    /// A POST if there is a body.
    pub async fn call(&mut self, path: &str, body: Option<Value>) -> Result<Answer> {
        let request = Request::builder()
            .method(if body.is_some() { "POST" } else { "GET" })
            .uri(format!("{}{path}", self.address))
            .header("authorization", &self.authorization);
        let request =
            self.access.headers.iter().fold(request, |r, (name, value)| r.header(*name, *value));
        let request = request.body(body.map(|body| body.to_string()))?;
        let answer = self.pace.send(|| send(self.agent.clone(), request.clone())).await?;
        match answer.status {
            401 | 403 => bail!(self.refusal(&answer)),
            300..=399 => bail!(
                "{} answered with a redirect, which a token does not follow",
                self.access.service
            ),
            _ => Ok(answer),
        }
    }

    pub fn refusal(&self, answer: &Answer) -> Problem {
        let Access { service, token, how_to_get_one, .. } = self.access;
        Problem::new(format!("{service} refused the token in {token} ({})", answer.complaint()))
            .hint(*how_to_get_one)
    }
}

/// Fetches a page, with no token.
pub async fn get(url: &Url) -> Result<Answer> {
    let accept = "text/markdown, text/html;q=0.9, text/plain;q=0.8, application/json;q=0.7";
    let request = Request::get(url.as_str()).header("accept", accept).body(None)?;
    send(agent(url.as_str(), MAX_REDIRECTS), request).await
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn agent(address: &str, redirects: u32) -> ureq::Agent {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    let is_local = Url::parse(address).is_ok_and(|url| is_loopback(&url));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
        .timeout_global(Some(TIME_LIMIT))
        .http_status_as_error(false)
        .max_redirects(redirects)
        .user_agent(concat!("photofinish/", env!("CARGO_PKG_VERSION")));
    config.build().new_agent()
}

async fn send(agent: ureq::Agent, request: Request<Option<String>>) -> Result<Answer> {
    let host = request.uri().host().unwrap_or_default().to_owned();
    let send = move || {
        let response = match request.into_parts() {
            (head, Some(body)) => agent.run(Request::from_parts(head, body)),
            (head, None) => agent.run(Request::from_parts(head, ())),
        };
        let (head, body) = response.with_context(|| format!("cannot reach {host}"))?.into_parts();
        let mut bytes = Vec::new();
        let read = body.into_reader().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
        let size = read.with_context(|| format!("the answer from {host} broke off"))?;
        ensure!(size <= MAX_BYTES, "the answer is longer than {MAX_BYTES} bytes");
        let headers = head.headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        Ok(Answer { status: head.status.as_u16(), headers: headers.collect(), body: bytes })
    };
    tokio::task::spawn_blocking(send).await?
}
