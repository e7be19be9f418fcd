//! What a job is given: the state, a way to report, and ways to start work that is accounted for.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context as _, Result};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::model::{Event, Exit, Job, Route, RouteId, Run, Task};
use crate::supervisor::hub::Hub;
use crate::supervisor::pool::{Lease, Shelf};
use crate::workers::gates::confine;
use crate::workers::git::{Repo, Worktree};
use crate::workers::guards::{Mask, variables_in};
use crate::workers::process::channel::Wiring;
use crate::workers::process::{Captured, Child, Env, Hold, Launch};
use crate::workers::pty::{Attachment, Terminal};

/// They describe the user's terminal, and a child in one of our PTYs has another.
pub const OUTER_TERMINAL: [&str; 12] = [
    "COLUMNS",
    "LINES",
    "TMUX",
    "TMUX_PANE",
    "STY",
    "ZELLIJ",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "LC_TERMINAL",
    "KITTY_WINDOW_ID",
    "ITERM_SESSION_ID",
    "VTE_VERSION",
];

pub struct Context {
    pub hub: Rc<Hub>,
    pub job: Job,
    life: Arc<Life>,
}

/// Lasts until the job has ended and so has all that it started.
struct Life {
    lease: OnceLock<Lease>,
    _alive: watch::Receiver<()>,
}

impl Context {
    pub fn new(hub: Rc<Hub>, job: Job, alive: watch::Receiver<()>) -> Self {
        Self { hub, job, life: Arc::new(Life { lease: OnceLock::new(), _alive: alive }) }
    }

    /// The task as it is now.
    pub fn task(&self) -> Result<Arc<Task>> {
        self.hub.task(self.job.task())
    }

    pub fn repo(&self, run: &Run) -> Repo {
        self.hub.repo(self.job.task(), run)
    }

    pub fn report(&self, event: Event) {
        self.hub.observe(self.job, self.mask().hide_event(event));
    }

    /// For all that a child printed, before it is kept.
    pub fn mask(&self) -> Arc<Mask> {
        self.hub.mask(self.job.task())
    }

    /// The paths that a checkout is seeded with now. From here on, the values in them are hidden.
    pub async fn seeds(&self, run: &Run) -> Result<Vec<PathBuf>> {
        let (repo, copy) = (self.repo(run), run.plan.copy.clone());
        let read = self.blocking(move || {
            let seeds = repo.seeds(&copy)?;
            Ok((variables_in(repo.checkout(), &seeds), seeds))
        });
        let (variables, seeds) = read.await?;
        self.hub.hide_also(self.job.task(), &variables);
        Ok(seeds)
    }

    pub fn hold(&self) -> Hold {
        self.life.clone()
    }

    /// Runs on another thread. Cancelling the job cannot stop it, so the next job waits for it.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let hold = self.hold();
        tokio::task::spawn_blocking(move || (work(), hold).0).await?
    }

    /// The number of this job's one checkout, which is its own until all that it started is gone.
    pub async fn lease(&self, shelf: &Shelf, limit: usize) -> usize {
        let lease = shelf.lease(self.job, limit).await;
        self.life.lease.get_or_init(|| lease).slot
    }

    /// The same for a critic, who waits for no other. It returns the checkout's path.
    pub async fn lease_for_reading(&self) -> PathBuf {
        let slot = self.lease(&self.hub.pool.reading, usize::MAX).await;
        self.hub.home.proving(&format!("review-{slot}"))
    }

    /// An empty folder for this job's logs, prompts and pictures.
    pub fn records(&self, name: &str) -> Result<PathBuf> {
        let folder = match self.job {
            Job::Alert(_) | Job::Conduct(..) => anyhow::bail!("this job keeps no records"),
            Job::Triage(task) => self.hub.home.triage_records(task),
            Job::Baseline(task) => {
                // Evidence, of other tasks too, may still name the files of an earlier pass.
                let again = self.task()?.run().and_then(|run| run.rechecked);
                let folder = self.hub.home.base_records(task);
                again.map_or(folder.clone(), |at| folder.join(at.0.to_string()))
            }
            Job::Route(route, _, ticket) => {
                self.hub.home.route_records(route).join(format!("{ticket}-{name}"))
            }
        };
        let _ = std::fs::remove_dir_all(&folder);
        let made = std::fs::create_dir_all(&folder);
        made.with_context(|| format!("cannot make {}", folder.display())).map(|()| folder)
    }

    /// A port that nothing listens on and that no route has been given.
    pub fn free_port(&self) -> Result<u16> {
        let tasks = self.hub.loaded_tasks();
        let places = tasks.iter().flat_map(|task| task.routes()).flat_map(|route| &route.place);
        let given: Vec<_> = places.map(|place| place.port).collect();
        loop {
            let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
            if !given.contains(&port) {
                return Ok(port);
            }
        }
    }

    /// `env` with what every child gets. There is no route when the base is checked.
    pub fn child_env(&self, env: Env, route: Option<&Route>, cwd: &Path, port: u16) -> Env {
        let task = self.task().ok();
        let users = task.as_ref().and_then(|task| task.checkout());
        confine(env, users.map_or(cwd, Path::new), cwd)
            .with("PWD", cwd)
            .with("PORT", port.to_string())
            .with("PHOTOFINISH_ROUTE", route.map_or("base".into(), |route| route.id.to_string()))
            .with("PHOTOFINISH_ROUND", route.map_or(1, |route| route.round).to_string())
    }

    /// The environment of the command that started the task.
    pub fn common_env(&self) -> Env {
        self.hub.environment(self.job.task()).common.clone()
    }

    pub fn spawn(&self, launch: Launch, wiring: Wiring) -> Result<Child> {
        self.hub.keeper.spawn(&serde_json::to_string(&self.job)?, launch, wiring, self.hold())
    }

    pub fn capture(&self, launch: Launch, wiring: Wiring) -> Result<Captured> {
        Captured::new(self.spawn(launch, wiring)?)
    }

    pub fn spawn_in(&self, terminal: &Terminal, launch: Launch) -> Result<Child> {
        let env = launch.env.without(OUTER_TERMINAL);
        let env = env.with("TERM", "xterm-256color").with("COLORTERM", "truecolor");
        self.spawn(Launch { env, ..launch }, Wiring::Terminal(terminal.size()))
    }

    /// Runs a command where a person can see and answer it, and ends what it leaves behind.
    pub async fn run_in(
        &self,
        terminal: &Terminal,
        launch: Launch,
        limit: Duration,
    ) -> Result<Exit> {
        let mut child = self.spawn_in(terminal, launch)?;
        let mut attachment = attach(terminal, &mut child)?;
        let exit = timeout(limit, child.exited()).await.unwrap_or(Ok(Some(Exit::TimedOut)));
        child.stop().await;
        attachment.finish().await;
        exit?.with_context(|| terminal.tail(1))
    }
}

pub fn attach(terminal: &Terminal, child: &mut Child) -> Result<Attachment> {
    terminal.attach(child.outputs.pop().context("the process has no terminal")?)
}

impl Hub {
    /// A route's repository and worktree, as the task has them now.
    pub fn worktree(&self, id: RouteId) -> Result<(Repo, Worktree)> {
        let task = self.task(id.task)?;
        let (run, route) = task.route(id)?;
        let worktree = Worktree {
            route: id,
            path: self.home.worktree(id),
            base: run.plan.origin.base.clone(),
            target: run.plan.origin.target.clone(),
            seeded: route.seeded.iter().map(PathBuf::from).collect(),
            vault: self.home.vault(id),
        };
        Ok((self.repo(id.task, run), worktree))
    }
}
