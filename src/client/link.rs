//! One connection: calls go out and find their replies, and updates come in.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{Mutex, mpsc, oneshot};

use crate::model::{Diff, Playhead, Problem, RouteId, Task, TaskSummary};
use crate::protocol::screen::Screen;
use crate::protocol::{Incoming, Notice, Outgoing, Reply, Request, ToClient, ToSupervisor};

/// Room for a burst of keys and mouse moves while the supervisor is busy.
const OUTBOX: usize = 1024;
/// Small, so that a slow client gets the latest state instead of a backlog.
const INBOX: usize = 32;

type Answer = oneshot::Sender<Result<Reply, Problem>>;
type Waiting = Mutex<HashMap<u32, Answer>>;

/// A cheap handle. The connection closes when the last one is dropped.
#[derive(Clone)]
pub struct Client(mpsc::Sender<Message>);

/// What the client's `Interest` asked for. It ends when the supervisor has gone. A client that
/// watches anything must keep reading it, or its replies are held up.
pub type Updates = mpsc::Receiver<Update>;

#[derive(Clone, Debug)]
pub enum Update {
    /// Oldest first.
    List(Vec<TaskSummary>),
    Task(Arc<Task>),
    Trouble(Option<Problem>),
    /// Only from a replay.
    Playhead(Playhead),
    Screen(RouteId, Screen),
    Diff(RouteId, Arc<Diff>),
    Preview(RouteId, Result<String, Problem>),
    InputLost(Option<RouteId>),
}

pub(super) enum Message {
    Call(Box<Request>, Answer),
    Notice(Notice),
}

impl Client {
    pub async fn over<S>(stream: S) -> Result<(Self, Updates)>
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        let (incoming, outgoing) = crate::protocol::open(stream).await?;
        let (client, messages, inbox, updates) = Self::unwired();
        tokio::spawn(async move {
            let waiting = Waiting::default();
            // Either way, callers learn of the end from their closed channels.
            let _ = tokio::select! {
                ended = write(outgoing, messages, &waiting) => ended,
                ended = read(incoming, inbox, &waiting) => ended,
            };
        });
        Ok((client, updates))
    }

    /// A client and its updates, with their other ends between them.
    pub(super) fn unwired() -> (Self, mpsc::Receiver<Message>, mpsc::Sender<Update>, Updates) {
        let (outbox, messages) = mpsc::channel(OUTBOX);
        let (inbox, updates) = mpsc::channel(INBOX);
        (Self(outbox), messages, inbox, updates)
    }

    /// Never waits. False if the supervisor has gone, or has stopped reading.
    pub fn tell(&self, notice: Notice) -> bool {
        self.0.try_send(Message::Notice(notice)).is_ok()
    }

    pub(super) async fn call(&self, request: Request) -> Result<Reply, Problem> {
        let (answer, answered) = oneshot::channel();
        self.0.send(Message::Call(Box::new(request), answer)).await.map_err(|_| Self::gone())?;
        answered.await.map_err(|_| Self::gone())?
    }

    pub fn gone() -> Problem {
        Problem::new("the supervisor went away").hint("`photofinish status` shows how things stand")
    }
}

async fn write<S: AsyncWrite>(
    mut outgoing: Outgoing<S, ToSupervisor>,
    mut messages: mpsc::Receiver<Message>,
    waiting: &Waiting,
) -> Result<()> {
    let mut number = 0u32;
    while let Some(message) = messages.recv().await {
        let message = match message {
            Message::Notice(notice) => ToSupervisor::Notice(notice),
            Message::Call(request, answer) => {
                number = number.wrapping_add(1);
                waiting.lock().await.insert(number, answer);
                ToSupervisor::Call(number, request)
            }
        };
        outgoing.send(&message).await?;
    }
    Ok(())
}

async fn read<S: AsyncRead>(
    mut incoming: Incoming<S, ToClient>,
    inbox: mpsc::Sender<Update>,
    waiting: &Waiting,
) -> Result<()> {
    let mut screens: HashMap<RouteId, Screen> = HashMap::new();
    let mut diffs: HashMap<RouteId, Arc<Diff>> = HashMap::new();
    while let Some(message) = incoming.next().await? {
        let update = match message {
            ToClient::Reply(number, reply) => {
                if let Some(answer) = waiting.lock().await.remove(&number) {
                    let _ = answer.send(reply);
                }
                continue;
            }
            ToClient::List(tasks) => Update::List(tasks),
            ToClient::Task(task) => Update::Task(task),
            ToClient::Trouble(problem) => Update::Trouble(problem),
            ToClient::Diff(route, frame) => {
                let diff = diffs.entry(route).or_default();
                *diff = Arc::new(frame.after(diff));
                Update::Diff(route, Arc::clone(diff))
            }
            ToClient::Preview(route, address) => Update::Preview(route, address),
            ToClient::InputLost(route) => Update::InputLost(route),
            ToClient::Frame(route, frame) => {
                let screen = screens.entry(route).or_default();
                *screen = frame.after(screen);
                Update::Screen(route, screen.clone())
            }
        };
        let _ = inbox.send(update).await;
    }
    Ok(())
}
