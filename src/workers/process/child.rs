//! The supervisor's side of the keeper: starts children through it, and ends them.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rustix::net::RecvFlags;
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};

use super::Launch;
use super::channel::{self, Answer, Ask, Wiring, fate};
use crate::model::Exit;

/// Kept until a child and all that it started are gone, however the child is given up.
pub type Hold = Arc<dyn Any + Send + Sync>;

/// The keeper answers at once, so calls to it block.
#[derive(Clone)]
pub struct Keeper(Rc<UnixStream>, Rc<Labels>);

/// Of the children that it holds, by the pid of the warden.
type Labels = RefCell<BTreeMap<i32, String>>;

/// A process and all its descendants. Dropping it ends them.
pub struct Child {
    /// In the order of its [`Wiring`].
    pub outputs: Vec<OwnedFd>,
    warden: Option<Warden>,
}

/// A child's warden was killed, so how the child ended is unknown.
#[derive(Debug)]
pub struct Unguarded;

impl std::fmt::Display for Unguarded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the process that watched over it was killed")
    }
}

struct Warden {
    pid: i32,
    socket: tokio::net::UnixStream,
    keeper: Keeper,
    hold: Hold,
}

impl Keeper {
    /// The keeper that started this process, which is on its standard input.
    pub fn inherited() -> Result<Self> {
        Ok(Self(Rc::new(std::io::stdin().as_fd().try_clone_to_owned()?.into()), Rc::default()))
    }

    fn ask(&self, ask: &Ask) -> Result<(Answer, Vec<OwnedFd>)> {
        let answer = channel::send(&self.0, ask, &[]).and_then(|()| channel::receive(&self.0));
        match answer.context("the keeper does not answer")? {
            (Answer::Failed(why), _) => bail!(why),
            answer => Ok(answer),
        }
    }

    fn child(&self, ask: &Ask, hold: Hold) -> Result<Option<(String, Child)>> {
        let (Answer::Child { warden: pid, label }, fds) = self.ask(ask)? else { return Ok(None) };
        let mut fds = fds.into_iter();
        let socket = UnixStream::from(fds.next().context("too many files are open")?);
        socket.set_nonblocking(true)?;
        let socket = tokio::net::UnixStream::from_std(socket)?;
        self.1.borrow_mut().insert(pid, label.clone());
        let warden = Some(Warden { pid, socket, keeper: self.clone(), hold });
        Ok(Some((label, Child { outputs: fds.collect(), warden })))
    }

    pub fn spawn(&self, label: &str, launch: Launch, wiring: Wiring, hold: Hold) -> Result<Child> {
        let child = self.child(&Ask::Spawn { label: label.into(), launch, wiring }, hold)?;
        Ok(child.context("the keeper started nothing")?.1)
    }

    /// The label of the child whose warden has this pid.
    pub fn label(&self, warden: i32) -> Option<String> {
        self.1.borrow().get(&warden).cloned()
    }

    /// The children that an earlier supervisor left, each with its label.
    pub fn orphans(&self) -> Result<Vec<(String, Child)>> {
        (0..).map_while(|rank| self.child(&Ask::Held(rank), Arc::new(())).transpose()).collect()
    }

    pub fn remember(&self, memory: Vec<u8>) -> Result<()> {
        self.ask(&Ask::Remember(memory)).map(drop)
    }

    pub fn recall(&self) -> Result<Vec<u8>> {
        match self.ask(&Ask::Recall)? {
            (Answer::Memory(memory), _) => Ok(memory),
            _ => Ok(Vec::new()),
        }
    }

    /// Tells the keeper not to start another supervisor.
    pub fn dismiss(&self) {
        let _ = self.ask(&Ask::Exit);
    }

    /// Returns if the keeper dies.
    pub async fn lost(&self) -> Result<()> {
        // SAFETY: the `AsyncFd` owns this copy of the descriptor for as long as it lives.
        let socket = unsafe { AsyncFd::register(self.0.try_clone()?) }?;
        let peek = |socket: &UnixStream| {
            Ok(rustix::net::recv(socket, &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT)?)
        };
        socket.async_io(Interest::READABLE, peek).await?;
        Ok(())
    }
}

impl Child {
    /// Replaces the hold of a child that was adopted.
    pub fn hold(&mut self, hold: Hold) {
        if let Some(warden) = &mut self.warden {
            warden.hold = hold;
        }
    }

    /// Waits for the first process, not for its descendants. `None` if it could not be started;
    /// its output then says why. Cancel-safe.
    pub async fn exited(&self) -> Result<Option<Exit>> {
        let socket = &self.warden.as_ref().context("it was stopped")?.socket;
        let mut message = [0; 2];
        // Left in the socket, the message is still there for a supervisor that takes over.
        let peek = || Ok(rustix::net::recv(socket, &mut message, RecvFlags::PEEK)?);
        socket.async_io(Interest::READABLE, peek).await?;
        match message {
            [fate::EXITED, code] => Ok(Some(Exit::Code(code.into()))),
            [fate::SIGNALLED, signal] => Ok(Some(Exit::Signal(signal.into()))),
            [fate::NOT_STARTED, _] => Ok(None),
            _ => bail!(Unguarded),
        }
    }

    /// Ends what still runs, and returns when all of it is gone.
    pub async fn stop(&mut self) {
        if let Some(warden) = self.warden.take() {
            // A task of its own, so that cancelling the caller cannot cut it short.
            let _ = tokio::task::spawn_local(warden.stop()).await;
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(warden) = self.warden.take() {
            tokio::task::spawn_local(warden.stop());
        }
    }
}

impl Warden {
    async fn stop(mut self) {
        // A warden that has nothing left to end is gone already, and both of these then fail.
        let _ = self.socket.write_u8(0).await;
        let _ = self.socket.read_to_end(&mut Vec::new()).await;
        // Before the release, which lets the pid be used again.
        self.keeper.1.borrow_mut().remove(&self.pid);
        if let Err(error) = self.keeper.ask(&Ask::Release(self.pid)) {
            tracing::warn!("{error:#}");
        }
    }
}
