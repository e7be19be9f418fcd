//! A route's worktree from beginning to end: prepare it, save it, give it up.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::context::Context;
use super::proving::SETUP_TIMEOUT;
use crate::model::{
    AgentEvent, Event, Exit, Fault, FaultKind, Next, Phase, Place, Route, RouteId, Run, Rung,
    SETUP, Snapshot, one_line, plain,
};
use crate::workers::agents::login;
use crate::workers::git::{Repo, Spares, Trash, Worktree};
use crate::workers::process::Launch;
use crate::workers::process::channel::Wiring;
use crate::workers::prompts::QUESTION_FILE;

const MAX_QUESTION_BYTES: u64 = 2000;
/// How far back a failed setup's cause is looked for.
const SETUP_LINES: usize = 60;

pub async fn prepare(context: &Context, id: RouteId) -> Result<()> {
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    if is_logged_out(context, run, route).await? {
        let fault = Fault::new(FaultKind::Login, "it is not logged in");
        context.report(Event::Agent(AgentEvent::Fault(fault)));
        return Ok(());
    }
    context.look_before_work().await;
    let (repo, mut tree) = context.hub.worktree(id)?;
    let path = tree.path.clone();
    let intact = route.place.clone().filter(|_| path.is_dir());
    let (spares, turn) = (Spares(context.hub.home.spares()), context.hub.pool.disk.turn().await);
    if intact.is_none() {
        tree.seeded = context.seeds(run).await?;
    }
    let snapshot = route.snapshot.clone();
    let sum = run.plan.course.split().map(|_| id.task.plan_branch());
    let seeded = context.blocking(move || {
        let _turn = turn;
        match &snapshot {
            Some(snapshot) => repo.restore_worktree(&tree, snapshot)?,
            None => {
                let base =
                    sum.map_or(Ok(tree.base.clone()), |branch| repo.plan_tip(&branch, None))?;
                repo.create_worktree(&Worktree { base, ..tree.clone() }, &spares)?;
            }
        }
        Ok(tree.seeded.into_iter().map(PathBuf::into_os_string).collect())
    });
    let seeded = seeded.await?;
    let place = match intact {
        Some(place) => place,
        None => Place { worktree: path, port: context.free_port()?, set_up: false },
    };
    context.report(Event::Placed { place: place.clone(), seeded });

    let needs_setup = !place.set_up && route.phase != Phase::Preparing(Next::Rest);
    if let Some(setup) = run.plan.setup.as_ref().filter(|_| needs_setup) {
        let terminal = context.hub.terminal(id)?;
        terminal.banner("setup");
        let env = context.child_env(context.common_env(), Some(route), &place.worktree, place.port);
        let launch = context.confine(SETUP, Launch::shell(setup, &place.worktree, env)).await?;
        let sandbox = launch.sandbox.clone();
        let (repo, tree) = context.hub.worktree(id)?;
        let (lister, path) = (repo.clone(), tree.path.clone());
        let before = context.blocking(move || lister.untracked(&path)).await?;
        let exit = context.run_in(&terminal, launch, SETUP_TIMEOUT).await?;
        context.blocking(move || repo.exclude_setup_output(&tree, &before)).await?;
        if exit != Exit::Code(0) {
            let said = terminal.tail(SETUP_LINES);
            if let Some(denial) = context.denials(sandbox, said, &place.worktree).await?.pop() {
                context.report(Event::SetupDenied(denial));
                return Ok(());
            }
            bail!(
                "setup failed ({exit}): {}",
                one_line(&context.mask().hide(&terminal.tail(1)), 160)
            );
        }
    }
    context.report(Event::Prepared);
    Ok(())
}

/// Spares a worktree and its setup. A fallback needs both, and `restore` tries the agent itself.
async fn is_logged_out(context: &Context, run: &Run, route: &Route) -> Result<bool> {
    let Rung { agent, fallback, .. } = &run.plan.lane(route).first;
    let is_new = route.place.is_none() && route.snapshot.is_none() && route.talk.fault.is_none();
    let is_due = is_new && fallback.is_none() && route.phase == Phase::Preparing(Next::Work);
    let Some(cli) = agent.cli().filter(|_| is_due) else { return Ok(false) };
    let empty = tempfile::tempdir_in(context.hub.home.scratch())?;
    let env = context.hub.environment(route.id.task).for_agent(agent)?;
    let launch = login::lack(cli, run.plan.origin.checkout.as_ref(), empty.path(), env)?;
    let Some(launch) = launch else { return Ok(false) };
    let output = context.capture(launch, Wiring::Merged)?.finish(login::LIMIT).await?;
    Ok(output.exit == Exit::Code(0))
}

/// Takes the snapshot that ends a turn, unless the agent has left a question instead.
pub async fn hand_in(context: &Context, id: RouteId) -> Result<()> {
    context.look_after_work().await;
    graft(context, id).await?;
    let note = context.hub.home.worktree(id).join(QUESTION_FILE);
    // Only a plain file: a link could lead to a secret, and a pipe would never end.
    if !note.symlink_metadata().is_ok_and(|file| file.is_file()) {
        return snapshot(context, id).await;
    }
    let mut question = Vec::new();
    File::open(&note)?.take(MAX_QUESTION_BYTES).read_to_end(&mut question)?;
    if question.len() as u64 == MAX_QUESTION_BYTES {
        question.extend("…".bytes());
    }
    let question = plain(String::from_utf8_lossy(&question).trim());
    context.report(Event::Blocked(if question.is_empty() {
        "it is blocked".into()
    } else {
        question
    }));
    Ok(std::fs::remove_file(note)?)
}

/// Copies in the files that a person has taken from another route, if there are any.
async fn graft(context: &Context, id: RouteId) -> Result<()> {
    let Some(graft) = context.task()?.route(id)?.1.graft.clone() else { return Ok(()) };
    let turn = context.hub.views.snapshot_lock(id).lock_owned().await;
    let (repo, tree) = context.hub.worktree(id)?;
    context.report(Event::Grafted(
        context.blocking(move || (repo.graft(&tree, &graft), turn).0).await?,
    ));
    Ok(())
}

pub async fn snapshot(context: &Context, id: RouteId) -> Result<()> {
    save(context, id, Repo::snapshot).await
}

/// Runs once the route's processes are gone, so nothing writes behind it.
pub async fn retire(context: &Context, id: RouteId, remove: bool) -> Result<()> {
    context.look_after_work().await;
    let task = context.task()?;
    let (_, route) = task.route(id)?;
    let (repo, tree) = context.hub.worktree(id)?;
    // A worktree may have been made by a job that was cancelled before it could say so.
    if route.place.is_some() || tree.path.exists() {
        // An agent may throw its work away when it is told to stop.
        if let Some(before) = route.ending.as_ref().and_then(|ending| ending.while_alive.clone()) {
            let (repo, tree) = (repo.clone(), tree.clone());
            if let Err(error) = context.blocking(move || repo.undo_tidying(&tree, &before)).await {
                tracing::warn!("{id}: its files are as it left them: {error:#}");
            }
        }
        if remove {
            give_up(context, id, repo, tree).await?;
        } else {
            save(context, id, Repo::preserve).await?;
        }
    }
    context.report(Event::Retired { removed: remove });
    Ok(())
}

/// Nobody waits for the files to be deleted, which takes seconds if they hold dependencies.
async fn give_up(context: &Context, id: RouteId, repo: Repo, tree: Worktree) -> Result<()> {
    let hub = &context.hub;
    let turn = hub.views.snapshot_lock(id).lock_owned().await;
    let (spares, mut trash) = (Spares(hub.home.spares()), Trash::new(hub.home.scratch()));
    let dispose = hub.disposal();
    let removal = context.blocking(move || {
        let preserved = repo.remove_worktree(&tree, &spares, &mut trash);
        dispose(trash);
        (preserved, turn).0
    });
    match removal.await {
        Ok(Some(snapshot)) => {
            context.report(Event::Snapped(snapshot));
            Ok(())
        }
        // It may have been saved all the same, now or before a crash.
        other => save(context, id, Repo::preserve).await.and(other.map(drop)),
    }
}

async fn save(
    context: &Context,
    id: RouteId,
    take: fn(&Repo, &Worktree) -> Result<Snapshot>,
) -> Result<()> {
    let turn = context.hub.views.snapshot_lock(id).lock_owned().await;
    let (repo, tree) = context.hub.worktree(id)?;
    let (snapshot, _turn) = context.blocking(move || Ok((take(&repo, &tree)?, turn))).await?;
    context.report(Event::Snapped(snapshot));
    Ok(())
}
