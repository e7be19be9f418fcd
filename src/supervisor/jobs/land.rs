//! Builds the winner's one commit in a proving checkout, and then moves the destination to it.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};

use super::context::Context;
use super::proving::Proving;
use super::workspace;
use crate::model::{
    Candidate, CommitId, Event, Exit, Landing, Outcome, Problem, RouteId, Spec, closing_nothing,
    plain,
};
use crate::workers::git::Repo;
use crate::workers::process::{Launch, excerpt};
use crate::workers::pty::Terminal;

/// Time for hooks to run, and for a person to come and type a passphrase.
const COMMIT_TIMEOUT: Duration = Duration::from_mins(10);
/// How much of the spec goes into the commit message.
const MESSAGE_BYTES: usize = 4000;
const QUOTED_LINES: usize = 12;

pub async fn commit(context: &Context, id: RouteId) -> Result<()> {
    context.look_after_work().await;
    // If the files have changed since they were checked, this report cancels the landing.
    workspace::snapshot(context, id).await?;
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    let Some(landing) = &run.landing else { return Ok(()) };
    let (repo, of) = (context.repo(run), landing.clone());
    let parent =
        context.blocking(move || repo.check_landing(&of.snapshot, &of.destination)).await?;

    let proving = Proving::lease(context, run, Some(route)).await?;
    let (on, snapshot) = (parent.clone(), landing.snapshot.clone());
    let stage = move |repo: &Repo, path: &_| repo.stage_landing(path, &on, &snapshot);
    let tree = proving.git(stage.clone()).await?;
    // Hooks need the dependencies, as gates do.
    let (merged, on) = (tree.clone(), parent.clone());
    let merged = proving.git(move |repo, _| repo.squashed(&merged, &on)).await?;
    let moved = format!("merged with the newer commits of {}", landing.destination.branch());
    check(&proving, landing, &merged, (tree != landing.snapshot.tree).then_some(&moved)).await?;
    proving.git(stage).await?;

    let message = proving.records.join("message");
    let text = context.mask().hide(&commit_message(&task.spec));
    let is_own = task.source.is_none();
    std::fs::write(&message, if is_own { text } else { closing_nothing(&text) })?;
    let launch = proving.git(move |repo, path| repo.commit_launch(path, &message)).await?;
    run_commit(context, id, Launch { env: proving.env()?.0, ..launch }).await?;
    let (commit, committed_tree) = proving.git(Repo::head).await?;
    if committed_tree != tree {
        check(&proving, landing, &commit, Some("as a commit hook changed it")).await?;
    }
    context.report(Event::Committed(Candidate { parent, commit }));
    Ok(())
}

pub async fn advance(context: &Context, id: RouteId) -> Result<()> {
    let task = context.task()?;
    let (run, _) = task.route(id)?;
    let Landing { destination, candidate, .. } =
        run.landing.clone().context("nothing is landing")?;
    let Candidate { parent, commit } = candidate.context("the landing has no commit")?;
    // Should we die, only a stored candidate tells the next supervisor that it may have landed.
    context.hub.catch_up()?;
    let repo = context.repo(run);
    context.blocking(move || repo.advance(&destination, &parent, &commit)).await?;
    context.overlook_landing().await;
    context.report(Event::Advanced);
    Ok(())
}

/// Checks `commit` out, and runs the gates if its tree `differs` from the one that was judged.
async fn check(
    proving: &Proving<'_>,
    landing: &Landing,
    commit: &CommitId,
    differs: Option<&str>,
) -> Result<()> {
    let failed_setup = proving.check_out(commit).await?;
    let Some(how) = differs else { return Ok(()) };
    let id = landing.route;
    let refuse = |what: &str, outcome: &Outcome| {
        let lines: Vec<_> = outcome.tail.lines().collect();
        let said = lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n");
        Problem::new(format!("{what} fails on {id} {how}\n{said}").trim_end()).hint(format!(
            "ask the agent to mend it with `photofinish send {id}`, or land with `--branch NAME`"
        ))
    };
    // An override covers the failures that the person saw, and no new ones.
    let seen = proving.run.route(id).and_then(|route| route.current_evidence());
    let seen = seen.filter(|_| landing.overridden.is_some()).map(|evidence| &evidence.measures);
    match failed_setup {
        Some(_) if seen.is_some_and(|seen| seen.failed_setup.is_some()) => return Ok(()),
        Some(outcome) => bail!(refuse("setup", &outcome)),
        None => {}
    }
    for (index, gate) in proving.run.plan.gates.iter().enumerate() {
        let was_red = seen.and_then(|seen| seen.gates.get(index)).is_some_and(|o| !o.passed());
        if gate.required
            && !was_red
            && let outcome = proving.gate(index, gate, commit).await?
            && !outcome.passed()
        {
            if let Some(error) = proving.run.gate_sandbox_error(index, &outcome) {
                bail!(Problem::new(error.to_string()).hint(error.hint(id.task)));
            }
            bail!(refuse(&format!("gate {}", gate.name), &outcome));
        }
    }
    Ok(())
}

async fn run_commit(context: &Context, id: RouteId, launch: Launch) -> Result<()> {
    struct Shown<'a>(&'a Context, RouteId);
    impl Drop for Shown<'_> {
        fn drop(&mut self) {
            self.0.hub.set_landing_terminal(self.1, None);
        }
    }

    let terminal = Terminal::unrecorded(context.hub.terminal(id)?.size());
    context.hub.set_landing_terminal(id, Some(terminal.clone()));
    let _shown = Shown(context, id);
    let limit = crate::trip::hurry("commit", COMMIT_TIMEOUT);
    let how = match context.run_in(&terminal, launch, limit).await? {
        Exit::Code(0) => return Ok(()),
        Exit::TimedOut => format!("did not finish in {} minutes", COMMIT_TIMEOUT.as_secs() / 60),
        exit => format!("failed ({exit})"),
    };
    let what = format!("git commit {how}\n{}", terminal.tail(QUOTED_LINES));
    bail!(Problem::new(what.trim_end()).hint("nothing was landed; mend that, then pick again"))
}

fn commit_message(spec: &Spec) -> String {
    format!("{}\n\n{}\n", spec.title, plain(&excerpt(&spec.description(), MESSAGE_BYTES)))
}
