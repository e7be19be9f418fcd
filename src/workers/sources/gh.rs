//! GitHub's REST API through the `gh` program, which holds the login; and the repository to ask about.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use serde_json::Value;
use url::Url;

use super::Sources;
use super::pace::{Answer, Pace};
use crate::model::{Problem, one_line};
use crate::workers::process::{Launch, errand};

const GITHUB: &str = "github.com";
const TIME_LIMIT: Duration = Duration::from_mins(1);
/// gh's exit status when it has no login.
const NOT_LOGGED_IN: i32 = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    pub host: String,
    pub owner: String,
    pub name: String,
}

pub struct Gh {
    launch: Launch,
    host: String,
    pace: Pace,
}

impl Repository {
    /// The one that `gh` would choose in this checkout.
    pub async fn of(sources: Sources<'_>) -> Result<Self> {
        if let Some(named) = sources.env.get("GH_REPO").filter(|named| !named.is_empty()) {
            let found = Self::named(sources, &named.to_string_lossy());
            return Ok(found.ok_or_else(|| Problem::usage("GH_REPO is not [HOST/]OWNER/NAME"))?);
        }
        let mut remotes = sources.repo.remotes()?;
        let usual = ["upstream", "github", "origin"];
        remotes.sort_by_key(|remote| {
            (
                !remote.is_default,
                usual.iter().position(|name| *name == remote.name).unwrap_or(usual.len()),
            )
        });
        for found in remotes.iter().flat_map(|remote| &remote.urls).filter_map(|url| Self::at(url))
        {
            if knows_host(sources, &found.host).await {
                return Ok(found);
            }
        }
        bail!(
            Problem::usage("no remote of this repository is on a GitHub host that gh knows")
                .hint("add one, run `gh auth login`, or set GH_REPO=OWNER/NAME")
        )
    }

    /// From `OWNER/NAME`, `HOST/OWNER/NAME` or an address.
    pub fn named(sources: Sources, text: &str) -> Option<Self> {
        let host = sources.env.get("GH_HOST").and_then(|host| host.to_str());
        let host = host.filter(|host| !host.is_empty()).unwrap_or(GITHUB);
        match text.matches('/').count() {
            _ if text.contains(':') => Self::at(text),
            1 => Self::at(&format!("https://{host}/{text}")),
            _ => Self::at(&format!("https://{text}")),
        }
    }

    /// From a remote's address, in any of git's forms.
    pub fn at(address: &str) -> Option<Self> {
        let url = match address.split_once(':')? {
            (_, rest) if rest.starts_with("//") => Url::parse(address),
            (host, path) => Url::parse(&format!("ssh://{host}/{path}")),
        };
        let url = url.ok()?;
        let (owner, name) = url.path().trim_matches('/').split_once('/')?;
        let host = url.host_str()?.to_lowercase();
        let host =
            if matches!(&*host, "www.github.com" | "ssh.github.com") { GITHUB } else { &host };
        let name = name.trim_suffix(".git");
        (!name.contains('/')).then(|| Self {
            host: host.into(),
            owner: owner.into(),
            name: name.into(),
        })
    }

    pub fn is(&self, other: &Self) -> bool {
        self.host == other.host && self.to_string().eq_ignore_ascii_case(&other.to_string())
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

/// gh hands an enterprise token to whichever host it is pointed at, so an address alone must not
/// choose the host.
pub async fn knows_host(sources: Sources<'_>, host: &str) -> bool {
    if host == GITHUB || sources.env.get("GH_HOST").is_some_and(|it| it.eq_ignore_ascii_case(host))
    {
        return true;
    }
    let Ok(gh) = Gh::new(sources, host) else { return false };
    let user = gh.launch.args(["config", "get", "user", "--host", host]);
    errand(&user, TIME_LIMIT).await.is_ok_and(|ran| !ran.out.trim().is_empty())
}

impl Gh {
    pub fn new(sources: Sources, host: &str) -> Result<Self, Problem> {
        let dir = sources.repo.checkout();
        let program = sources.env.find("gh", dir).ok_or_else(|| {
            Problem::usage("gh, GitHub's command line, is not on PATH")
                .hint("install it from https://cli.github.com, then run `gh auth login`")
        })?;
        let mut env =
            sources.env.clone().without(["GH_DEBUG", "DEBUG", "GH_FORCE_TTY", "CLICOLOR_FORCE"]);
        if matches!(host, GITHUB | "github.localhost") {
            // gh 2.23 would add these to a request that is redirected to another host.
            env = env.without(["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]);
        }
        let env = env.with("GH_NO_UPDATE_NOTIFIER", "1").with("GH_PROMPT_DISABLED", "1");
        let launch = Launch::new(program, dir, env);
        Ok(Self { launch, host: host.into(), pace: Pace::new("GitHub", sources.say) })
    }

    /// A POST if there is a body. Any answer but a success is an error.
    pub async fn call(&mut self, path: &str, body: Option<Value>) -> Result<Answer> {
        let mut launch =
            self.launch.clone().args(["api", "--include", "--hostname", &self.host, path]);
        let input = tempfile::NamedTempFile::new()?;
        if let Some(body) = body {
            std::fs::write(&input, body.to_string())?;
            launch = launch.args(["--method", "POST", "--input"]).args([input.path()]);
        }
        let answer = self.pace.send(|| run(&launch, &self.host)).await?;
        let said = answer.complaint();
        let login = format!("`gh auth status --hostname {}` shows the login", self.host);
        bail!(match answer.status {
            200..300 => return Ok(answer),
            401 | 403 => Problem::new(format!("GitHub refused the token ({said})")).hint(login),
            404 =>
                Problem::new(format!("GitHub has no such thing, or hides it ({said})")).hint(login),
            _ => Problem::new(format!("GitHub answered {said}")),
        })
    }
}

async fn run(launch: &Launch, host: &str) -> Result<Answer> {
    let ran = errand(launch, TIME_LIMIT).await?;
    match answer(&ran.out) {
        Some(answer) if ran.code == Some(0) || !answer.is_success() => Ok(answer),
        _ if ran.code == Some(NOT_LOGGED_IN) => {
            bail!(
                Problem::new(format!("gh is not logged in to {host}")).hint("run `gh auth login`")
            )
        }
        _ => bail!("gh cannot reach {host}: {}", one_line(&ran.err, 500)),
    }
}

/// Reads what `gh api --include` prints.
fn answer(printed: &[u8]) -> Option<Answer> {
    let mut lines = printed.lines_with_terminator();
    let status =
        lines.next()?.strip_prefix(b"HTTP/")?.fields().nth(1)?.to_str().ok()?.parse().ok()?;
    let headers = lines.by_ref().map_while(|line| {
        let (name, value) = line.split_once_str(":")?;
        Some((name.to_str_lossy().to_lowercase(), value.to_str_lossy().into_owned()))
    });
    Some(Answer { status, headers: headers.collect(), body: lines.as_bytes().into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_remote_names_one_repository() {
        for address in [
            "git@github.com:acme/site.git",
            "https://ann:secret@GitHub.com/acme/site/",
            "ssh://git@ssh.github.com:443/acme/site.git",
        ] {
            let found = Repository::at(address).unwrap();
            assert_eq!((found.host.as_str(), found.to_string()), (GITHUB, "acme/site".into()));
        }
        assert_eq!(Repository::at("/srv/acme/site.git"), None);
    }
}
