//! Each request as a function with its own type of answer. [`Request`] says what they do.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use futures::FutureExt;
use tokio::task::yield_now;

use super::Client;
use crate::model::{
    Arrival, Brief, Cleaning, Diff, Disk, Entry, Item, Order, Problem, RouteId, Spec, Stats,
    Survey, Task, TaskId,
};
use crate::protocol::screen::LineNumber;
use crate::protocol::{Reply, Request, Status};
use crate::workers::process::{Env, Environment};

macro_rules! calls {
    ($($name:ident($($arg:ident: $type:ty),*) -> $answer:ty: $request:expr, $reply:pat => $value:expr;)*) => {
        impl Client {$(
            pub async fn $name(&self, $($arg: $type),*) -> Result<$answer, Problem> {
                match self.call($request).await? {
                    $reply => Ok($value),
                    _ => Err(Problem::new("the supervisor answered another question")),
                }
            }
        )*}
    };
}

calls! {
    add(spec: Spec) -> Arc<Task>: Request::Add(spec), Reply::Task(task) => task;
    reissue(task: TaskId, spec: Spec) -> Arc<Task>:
        Request::Reissue(task, spec), Reply::Task(task) => task;
    receive(item: Item, again: bool) -> (Arc<Task>, Arrival):
        Request::Receive { item, again }, Reply::Received(task, arrival) => (task, arrival);
    order(task: TaskId, order: Order, environment: Environment) -> Arc<Task>:
        Request::Order(task, order, environment), Reply::Task(task) => task;
    status(task: Option<TaskId>) -> Status: Request::Status(task), Reply::Status(status) => status;
    patch(route: RouteId, other: Option<RouteId>) -> Vec<u8>:
        Request::Patch(route, other), Reply::Bytes(bytes) => bytes;
    between(against: Option<RouteId>, route: RouteId) -> Arc<Diff>:
        Request::Between(against, route), Reply::Diff(diff) => diff;
    survey(task: TaskId) -> Survey: Request::Survey(task), Reply::Survey(survey) => survey;
    export(task: TaskId, route: Option<RouteId>, environment: Environment) -> Vec<u8>:
        Request::Export(task, route, environment), Reply::Bytes(bytes) => bytes;
    stats() -> Stats: Request::Stats, Reply::Stats(stats) => stats;
    file(path: PathBuf) -> Vec<u8>: Request::File(path), Reply::Bytes(bytes) => bytes;
    ledger(task: impl Into<Option<TaskId>>, skip: usize) -> Vec<Entry>:
        Request::Ledger { task: task.into(), skip }, Reply::Entries(entries) => entries;
    search(route: RouteId, needle: String, from: Option<LineNumber>, older: bool) -> Option<LineNumber>:
        Request::Search { route, needle, from, older }, Reply::Line(line) => line;
    selection(route: RouteId, from: (LineNumber, u16), to: (LineNumber, u16)) -> String:
        Request::Selection { route, from, to }, Reply::Text(text) => text;
    refresh(task: TaskId) -> (): Request::Refresh(task), Reply::Done => ();
    trust(digest: String) -> (): Request::Trust(digest), Reply::Done => ();
    clean(cleaning: Cleaning) -> Disk: Request::Clean(cleaning), Reply::Disk(disk) => disk;
    trust_git(checkout: OsString, env: Env) -> String:
        Request::TrustGit(checkout, env), Reply::Text(names) => names;
    variables(task: TaskId) -> Vec<Env>: Request::Variables(task), Reply::Variables(all) => all;
    stop() -> (): Request::Stop, Reply::Done => ();
}

impl Client {
    /// The task as it is now.
    pub async fn task(&self, id: TaskId) -> Result<Arc<Task>, Problem> {
        self.status(Some(id)).await?.tasks.pop().ok_or_else(|| Task::unknown(id))
    }

    /// Hands the tasks to the writer.
    pub async fn triage(
        &self,
        tasks: &[TaskId],
        brief: &Brief,
        environment: &Environment,
    ) -> Result<(), Problem> {
        for &id in tasks {
            self.order(id, Order::Triage(brief.clone().into()), environment.clone()).await?;
        }
        Ok(())
    }

    /// Hands the document of all tasks to `take`, in parts.
    pub async fn document(
        &self,
        mut take: impl FnMut(&str) -> std::io::Result<()>,
    ) -> anyhow::Result<()> {
        let mut reply = self.call(Request::Document).await?;
        loop {
            match reply {
                Reply::Page(text, last) => {
                    // The request leaves first, so that the next page is read while this one is taken.
                    let taking = yield_now().map(|()| take(&text));
                    let (next, taken) =
                        tokio::join!(self.call(Request::DocumentAfter(last)), taking);
                    taken?;
                    reply = next?;
                }
                Reply::Text(text) => return Ok(take(&text)?),
                _ => anyhow::bail!("the supervisor answered another question"),
            }
        }
    }
}
