//! One client's connection. It is sent the latest state whenever it can take more, so a client
//! that stops reading holds nobody up.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::net::UnixStream;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::hub::Hub;
use super::previews::Preview;
use super::requests;
use crate::model::{Diff, Problem, RouteId, Task, TaskSummary};
use crate::protocol::screen::Screen;
use crate::protocol::{
    self, DiffFrame, Frame, Interest, Notice, Outgoing, Request, ToClient, ToSupervisor,
};

/// Output is sent 30 times a second: the timer adds a millisecond to this.
const FRAME: Duration = Duration::from_millis(32);
/// So many changes of a terminal are sent at once after a key, since an echo may come in parts.
const ECHOES: u8 = 3;

/// Room for a plan with its environment, or for the largest paste.
const MAX_REQUEST_BYTES: usize = 8 << 20;
/// Further calls of one client wait unread until it has taken an answer.
const MAX_CALLS: usize = 64;

#[derive(PartialEq, Eq)]
pub enum End {
    Left,
    /// It asked the supervisor to stop, and has had its answer.
    Stopped,
}

struct Session {
    hub: Rc<Hub>,
    outgoing: Outgoing<UnixStream, ToClient>,
    interest: Interest,
    list: Option<Arc<Vec<TaskSummary>>>,
    task: Option<Arc<Task>>,
    trouble: Option<Problem>,
    diffs: BTreeMap<RouteId, Arc<Diff>>,
    previews: BTreeMap<RouteId, Held>,
    /// The client keeps each route's last screen too, so frames can refer to it.
    screens: BTreeMap<RouteId, Screen>,
    terminals: BTreeMap<RouteId, watch::Receiver<()>>,
    next_frame: Instant,
    /// The route that was last typed to, and how many of its changes still skip the queue.
    echo: Option<(RouteId, u8)>,
    /// The route that had no room for the last input.
    input_lost: Option<RouteId>,
}

struct Held {
    preview: Rc<Preview>,
    sent: Option<Result<String, Problem>>,
}

pub async fn serve(hub: Rc<Hub>, stream: UnixStream) -> End {
    converse(hub, stream).await.unwrap_or_else(|error| {
        tracing::debug!("a client went: {error:#}");
        End::Left
    })
}

async fn converse(hub: Rc<Hub>, stream: UnixStream) -> Result<End> {
    let (mut incoming, outgoing) = protocol::open(stream).await?;
    let mut changes = hub.changes();
    incoming.limit(MAX_REQUEST_BYTES);
    // Tasks of their own: one that waited here, behind a full socket, could hold a route's lock.
    let mut calls = JoinSet::new();
    let mut session = Session {
        hub: Rc::clone(&hub),
        outgoing,
        interest: Interest::default(),
        list: None,
        task: None,
        trouble: None,
        diffs: BTreeMap::new(),
        previews: BTreeMap::new(),
        screens: BTreeMap::new(),
        terminals: BTreeMap::new(),
        next_frame: Instant::now(),
        echo: None,
        input_lost: None,
    };
    loop {
        tokio::select! {
            message = incoming.next(), if calls.len() < MAX_CALLS => match message? {
                None => return Ok(End::Left),
                Some(ToSupervisor::Notice(notice)) => session.heed(notice).await?,
                Some(ToSupervisor::Call(number, request)) => {
                    let stops = matches!(*request, Request::Stop);
                    let answer = requests::answer(Rc::clone(&hub), *request);
                    calls.spawn_local(async move { (number, answer.await, stops) });
                }
            },
            Some(answered) = calls.join_next() => {
                let (number, reply, stops) = answered?;
                session.outgoing.send(&ToClient::Reply(number, reply.map_err(Problem::from))).await?;
                if stops {
                    return Ok(End::Stopped);
                }
            }
            _ = changes.changed() => session.send_state().await?,
            route = next_output(&mut session.terminals, session.next_frame, session.echo) => {
                match &mut session.echo {
                    Some((typed, left @ 1..)) if *typed == route => {
                        *left -= 1;
                        session.queue_screen(route).await?;
                        session.outgoing.flush().await?;
                    }
                    _ => session.send_screens(route).await?,
                }
            }
        }
    }
}

/// Returns a route whose terminal has changed, once it is time to send it.
async fn next_output(
    terminals: &mut BTreeMap<RouteId, watch::Receiver<()>>,
    next_frame: Instant,
    echo: Option<(RouteId, u8)>,
) -> RouteId {
    let waits = terminals.iter_mut().map(|(&route, changes)| async move {
        if !matches!(echo, Some((typed, 1..)) if typed == route) && Instant::now() < next_frame {
            sleep_until(next_frame).await;
        }
        changes.changed().await.ok().map(|()| route)
    });
    let mut waits: FuturesUnordered<_> = waits.collect();
    while let Some(ended) = waits.next().await {
        if let Some(route) = ended {
            return route;
        }
    }
    std::future::pending().await
}

impl Session {
    async fn heed(&mut self, notice: Notice) -> Result<()> {
        match notice {
            Notice::Watch(interest) => {
                // What comes back into view is sent again, whether or not it has changed.
                self.list = self.list.take().filter(|_| interest.list);
                self.task = self.task.take().filter(|task| Some(task.id) == interest.task);
                self.diffs.retain(|route, _| interest.diffs.contains(route));
                self.previews.retain(|route, _| interest.previews.contains(route));
                let old = &self.interest.terminals;
                self.terminals.retain(|route, _| interest.terminals.get(route) == old.get(route));
                self.interest = interest;
                self.send_state().await?;
            }
            Notice::Input(route, input) => {
                let Ok(terminal) = self.hub.shown_terminal(route) else { return Ok(()) };
                let is_taken = terminal.input(&input);
                if is_taken {
                    self.echo = Some((route, ECHOES));
                    self.hub.views.make_way_for(route);
                }
                let lost = (!is_taken && terminal.is_attached()).then_some(route);
                if std::mem::replace(&mut self.input_lost, lost) != lost {
                    self.outgoing.send(&ToClient::InputLost(lost)).await?;
                }
            }
            Notice::Resize(route, size) => {
                let terminals = [self.hub.terminal(route), self.hub.shown_terminal(route)];
                terminals.iter().flatten().for_each(|terminal| terminal.resize(size));
            }
            Notice::Colours(colours) => self.hub.views.set_colours(colours),
        }
        Ok(())
    }

    async fn send_state(&mut self) -> Result<()> {
        if let Some(Ok(task)) = self.interest.task.map(|id| self.hub.task(id))
            && is_news(&mut self.task, &task)
        {
            self.outgoing.send(&ToClient::Task(task)).await?;
        }
        // After the task, so that the list never tells of a leader that the task does not show yet.
        if self.interest.list
            && let list = self.hub.list()?
            && is_news(&mut self.list, &list)
        {
            self.outgoing.send(&ToClient::List(list.to_vec())).await?;
        }
        let trouble = self.hub.backlog.trouble().filter(|_| self.interest.list);
        if std::mem::replace(&mut self.trouble, trouble.clone()) != trouble {
            self.outgoing.send(&ToClient::Trouble(trouble)).await?;
        }
        for &route in &self.interest.diffs {
            let Some(diff) = self.hub.diff(route) else { continue };
            let sent = self.diffs.insert(route, Arc::clone(&diff));
            if sent.as_ref().is_none_or(|sent| !Arc::ptr_eq(sent, &diff)) {
                let frame = DiffFrame::between(&sent.unwrap_or_default(), &diff);
                self.outgoing.queue(&ToClient::Diff(route, frame)).await?;
            }
        }
        for &route in &self.interest.previews {
            let begin = || Held { preview: self.hub.preview(route), sent: None };
            let held = self.previews.entry(route).or_insert_with(begin);
            if let Some(outcome) = held.preview.outcome()
                && held.sent.replace(outcome.clone()).as_ref() != Some(&outcome)
            {
                self.outgoing.send(&ToClient::Preview(route, outcome)).await?;
            }
        }
        for route in Vec::from_iter(self.interest.terminals.keys().copied()) {
            let Ok(changes) = self.hub.shown_terminal(route).map(|t| t.changes()) else { continue };
            if self.terminals.get(&route).is_none_or(|known| !known.same_channel(&changes)) {
                self.terminals.insert(route, changes);
                self.queue_screen(route).await?;
            }
        }
        self.outgoing.flush().await
    }

    /// Sends `first`, and with it every other screen that has changed.
    async fn send_screens(&mut self, first: RouteId) -> Result<()> {
        self.next_frame = Instant::now() + FRAME;
        let changed = self.terminals.iter_mut().filter_map(|(route, changes)| {
            (changes.borrow_and_update().has_changed() || *route == first).then_some(*route)
        });
        for route in Vec::from_iter(changed) {
            self.queue_screen(route).await?;
        }
        self.outgoing.flush().await
    }

    async fn queue_screen(&mut self, route: RouteId) -> Result<()> {
        let top = self.interest.terminals.get(&route).copied().flatten();
        let screen = self.hub.shown_terminal(route)?.screen(top);
        let previous = self.screens.entry(route).or_default();
        let frame = Frame::between(previous, &screen);
        *previous = screen;
        self.outgoing.queue(&ToClient::Frame(route, frame)).await
    }
}

fn is_news<T>(sent: &mut Option<Arc<T>>, now: &Arc<T>) -> bool {
    sent.replace(Arc::clone(now)).is_none_or(|old| !Arc::ptr_eq(&old, now))
}
