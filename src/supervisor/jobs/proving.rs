//! A proving checkout in use: one commit, its own dependencies, and commands run in it.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::context::Context;
use crate::model::{CommitId, Gate, Outcome, Route, Run, SETUP, Unread, plain};
use crate::workers::gates::reports::{Sieve, Sifted};
use crate::workers::gates::{Record, reset};
use crate::workers::git::Repo;
use crate::workers::process::channel::Wiring;
use crate::workers::process::{Captured, Env, Launch};

/// Installing dependencies may take long, but not for ever.
pub const SETUP_TIMEOUT: Duration = Duration::from_mins(30);
/// What the task's state keeps of a log, for panes and for telling failures apart.
const TAIL_BYTES: usize = 3000;
/// Enough written files to show what a gate does.
const MAX_WRITTEN: usize = 20;

pub struct Proving<'a> {
    pub context: &'a Context,
    pub run: &'a Run,
    pub repo: Repo,
    pub path: PathBuf,
    pub records: PathBuf,
    /// `None` for the base.
    route: Option<&'a Route>,
    /// What setup wrote that nothing ignores, which is not held against the gates.
    from_setup: RefCell<Vec<String>>,
}

impl<'a> Proving<'a> {
    /// Waits for a checkout to be free.
    pub async fn lease(
        context: &'a Context,
        run: &'a Run,
        route: Option<&'a Route>,
    ) -> Result<Self> {
        let slot = context.lease(&context.hub.pool.proving, run.plan.limits.checks).await;
        Self::at(context, run, route, &slot.to_string(), "checks")
    }

    pub async fn for_preview(context: &'a Context, run: &'a Run, route: &'a Route) -> Result<Self> {
        let slot = context.lease(&context.hub.pool.showing, usize::MAX).await;
        Self::at(context, run, Some(route), &format!("preview-{slot}"), "preview")
    }

    fn at(
        context: &'a Context,
        run: &'a Run,
        route: Option<&'a Route>,
        checkout: &str,
        records: &str,
    ) -> Result<Self> {
        Ok(Self {
            path: context.hub.home.proving(checkout),
            records: context.records(records)?,
            repo: context.repo(run),
            from_setup: RefCell::default(),
            context,
            run,
            route,
        })
    }

    /// Calls git, off this thread, with the checkout's path.
    pub async fn git<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Repo, &Path) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (repo, path) = (self.repo.clone(), self.path.clone());
        self.context.blocking(move || call(&repo, &path)).await
    }

    /// With a port of its own each time: the agent's own dev server must not be what answers.
    pub fn env(&self) -> Result<(Env, u16)> {
        let (context, port) = (self.context, self.context.free_port()?);
        Ok((context.child_env(context.common_env(), self.route, &self.path, port), port))
    }

    /// The same checkout for another commit, with a folder of its own for the logs.
    pub fn aside(&self, name: &str) -> Result<Self> {
        let records = self.records.join(name);
        fs::create_dir_all(&records)?;
        let (repo, path) = (self.repo.clone(), self.path.clone());
        Ok(Self { repo, path, records, from_setup: RefCell::default(), ..*self })
    }

    pub fn for_base(&self) -> Result<Self> {
        Ok(Self { route: None, ..self.aside("base")? })
    }

    /// Makes the checkout hold exactly `commit`, seeded and set up, and nothing that an earlier run
    /// left. Returns a setup that failed.
    pub async fn check_out(&self, commit: &CommitId) -> Result<Option<Outcome>> {
        self.from_setup.take();
        let (commit, setup) = (commit.clone(), self.run.plan.setup.clone());
        let seeds = self.context.seeds(self.run).await?;
        let reset =
            move |repo: &Repo, path: &_| reset(repo, path, &commit, seeds, setup.as_deref());
        let Some(unsealed) = self.git(reset).await? else { return Ok(None) };
        let failed = self.set_up().await?;
        // The next reset discards what is not ignored, and such a setup then has to run again.
        if failed.is_none() && self.from_setup.borrow().is_empty() {
            self.git(move |repo, path| unsealed.seal(repo, path)).await?;
        }
        Ok(failed)
    }

    async fn set_up(&self) -> Result<Option<Outcome>> {
        let Some(setup) = &self.run.plan.setup else { return Ok(None) };
        let (outcome, _) = self.run(SETUP, setup, self.env()?.0, SETUP_TIMEOUT, SETUP).await?;
        if !outcome.passed() {
            return Ok(Some(outcome));
        }
        self.from_setup.replace(self.git(Repo::written).await?);
        Ok(None)
    }

    /// Runs a gate on `commit`, and discards what it wrote, so that it cannot help the next one.
    /// Ignored files stay until another commit is checked out: a gate may build for the next.
    pub async fn gate(&self, index: usize, gate: &Gate, commit: &CommitId) -> Result<Outcome> {
        let (name, junit) = (format!("gate-{}", index + 1), gate.junit.clone());
        if let Some(junit) = junit.clone() {
            self.git(move |_, path| Record::clear_junit(path, &junit)).await?;
        }
        let (outcome, output) =
            self.run(&gate.name, &gate.run, self.env()?.0, gate.timeout, &name).await?;
        let after = self.git(|repo, path| Ok((repo.written(path)?, repo.head(path)?.0))).await;
        let (mut wrote, head) = after.map_or((Vec::new(), None), |(w, head)| (w, Some(head)));
        let (written, mask) = (wrote.clone(), self.context.mask());
        let read = move |_: &Repo, path: &_| {
            Record::keep(outcome, &output, path, junit.as_deref(), written, &mask)
        };
        let mut outcome = self.git(read).await?;
        wrote.retain(|path| !self.from_setup.borrow().contains(path));
        if head.is_none() {
            self.check_out(commit).await?;
        } else if !wrote.is_empty() || head.as_ref() != Some(commit) {
            let commit = commit.clone();
            self.git(move |repo, path| repo.prove(path, &commit)).await?;
            if !self.from_setup.take().is_empty() {
                self.set_up().await?;
            }
        }
        wrote.truncate(MAX_WRITTEN);
        outcome.wrote = wrote;
        Ok(outcome)
    }

    /// `step` is the name by which it may have been freed from the sandbox. The output to read
    /// tests from comes too, with nothing hidden, and must not be kept.
    pub async fn run(
        &self,
        step: &str,
        line: &str,
        env: Env,
        limit: Duration,
        log: &str,
    ) -> Result<(Outcome, String)> {
        let launch = self.context.confine(step, Launch::shell(line, &self.path, env)).await?;
        let (began, sandbox) = (Instant::now(), launch.sandbox.clone());
        let sieve = Arc::new(Mutex::new(Sieve::default()));
        let fed = Arc::clone(&sieve);
        let feed = move |bytes: &_| fed.lock().unwrap_or_else(PoisonError::into_inner).feed(bytes);
        let child = Captured::tapped(self.context.spawn(launch, Wiring::Merged)?, feed)?;
        let output = child.finish(limit).await?;
        let (exit, took, log) =
            (output.exit, began.elapsed(), self.records.join(format!("{log}.log")));
        let mask = self.context.mask();
        self.git(move |_, checkout| {
            // This makes copies of the output, and gates often end together.
            static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
            let _turn = ONE_AT_A_TIME.lock();
            let text = without_path(&output.streams.into_iter().collect::<String>(), checkout);
            let denials = sandbox.map_or_default(|it| it.denials(&text, checkout));
            let shown = mask.hide(&text);
            fs::write(&log, &shown)?;
            let sifted = sieve.lock().unwrap_or_else(PoisonError::into_inner).finish();
            let (results, unread) = match sifted {
                Sifted::Short => (text, None),
                Sifted::Kept(lines) => (without_path(&lines, checkout), None),
                Sifted::TooMuch => (text, Some(Unread::Output)),
            };
            let outcome = Outcome {
                exit,
                took,
                log,
                tail: tail(&shown),
                wrote: Vec::new(),
                tests: None,
                denials,
                unread,
            };
            Ok((mask.hide_within(outcome), results))
        })
        .await
    }
}

/// An agent that saw the checkout's path would go and edit the files there.
pub fn without_path(text: &str, checkout: &Path) -> String {
    let real = checkout.canonicalize().unwrap_or_else(|_| checkout.into());
    [&real, checkout].iter().map(|path| path.to_string_lossy()).fold(text.into(), |text, path| {
        text.replace(&format!("file://{path}/"), "")
            .replace(&format!("{path}/"), "")
            .replace(&*path, ".")
    })
}

pub fn tail(text: &str) -> String {
    let text = text.trim_end();
    let (before, last) =
        text.split_at(text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES)));
    let whole_lines = last.split_once('\n').filter(|_| !before.is_empty()).map(|(_, rest)| rest);
    plain(whole_lines.unwrap_or(last))
}
