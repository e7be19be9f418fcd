//! What each job does. A job gathers the workers that it needs and reports events; it may be
//! cancelled at any `await`, and started again after a crash.

mod agent;
mod alert;
mod audit;
mod baseline;
mod bout;
mod conduct;
mod confinement;
mod context;
mod hearing;
mod inspect;
mod land;
mod lookout;
mod measure;
mod preview;
mod proving;
mod review;
mod server;
mod shots;
mod triage;
mod trial;
mod watch;
mod workspace;

use std::panic::AssertUnwindSafe;

use anyhow::{Result, anyhow};
use futures::FutureExt;

pub use self::conduct::started_parts;
pub use self::context::Context;
use crate::model::{Duty, Event, Job, RouteId};

pub async fn run(context: Context) {
    // Once it is made, it covers what the job and its workers write to the log.
    context.mask();
    let outcome = AssertUnwindSafe(perform(&context)).catch_unwind().await;
    let log = context.hub.home.log();
    let panicked = |_| Err(anyhow!("an internal error, which {} describes", log.display()));
    if let Err(error) = outcome.unwrap_or_else(panicked) {
        tracing::warn!("{:?}: {error:#}", context.job);
        context.report(Event::Broke(error.into()));
    }
}

async fn perform(context: &Context) -> Result<()> {
    let (route, duty) = match context.job {
        Job::Triage(_) => return triage::triage(context).await,
        Job::Conduct(..) => return conduct::conduct(context).await,
        Job::Baseline(_) => return baseline::measure(context).await,
        Job::Alert(alert) => return alert::send(context, alert).await,
        Job::Route(route, duty, _) => (route, duty),
    };
    if duty == Duty::Measure {
        crate::trip::wire("job");
    }
    match duty {
        Duty::Prepare => workspace::prepare(context, route).await,
        Duty::Watch => watch::watch(context, route).await,
        Duty::Agent => agent::attend(context, route).await,
        Duty::Snapshot => workspace::hand_in(context, route).await,
        Duty::Save => workspace::snapshot(context, route).await,
        Duty::Inspect => inspect::inspect(context, route).await,
        Duty::Measure => measure::route(context, route).await,
        Duty::Review { critic, asked } => review::review(context, route, critic, asked).await,
        Duty::Retire { remove } => workspace::retire(context, route, remove).await,
        Duty::Cross(index) => trial::cross_test(context, RouteId { index, ..route }, route).await,
        Duty::Compare(index, _) => {
            bout::compare(context, [route, RouteId { index, ..route }]).await
        }
        Duty::Preview => preview::preview(context, route).await,
        Duty::Commit => land::commit(context, route).await,
        Duty::Advance => land::advance(context, route).await,
    }
}
