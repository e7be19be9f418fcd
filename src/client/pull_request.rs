//! Takes a picked route to a pull request. Every step may be run again.
//!
//! This runs in the command or dashboard that was asked, with its tokens. The supervisor only
//! records the steps, so no restart of it can push or post anything.
use std::fs::File;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::connect;
use crate::config::Project;
use crate::model::{
    CommitId, End, Order, Pick, Problem, Publication, PublicationStep, Run, Task, count,
};
use crate::report::Description;
use crate::workers::guards::Mask;
use crate::workers::sources::{Pulls, Say, Sources};

const MAX_SLUG_CHARS: usize = 40;

pub struct PullRequest<'a> {
    project: &'a Project,
    sources: Sources<'a>,
    pick: Pick,
    /// `None` if the pull request is open already.
    pulls: Option<Pulls>,
    has_landed: bool,
}

impl<'a> PullRequest<'a> {
    /// Refuses what is sure to fail later, before the route lands.
    pub async fn prepare(project: &'a Project, pick: Pick, say: Say) -> Result<Self, Problem> {
        let sources = Sources { repo: &project.repo, env: &project.env, say };
        let mut this = Self { project, sources, pick, pulls: None, has_landed: false };
        this.check().await.map_err(|error| sources.problem(error))?;
        Ok(this)
    }

    /// The pick that has to land before [`Self::open`], unless it has.
    pub fn landing(&self) -> Option<Pick> {
        (!self.has_landed).then(|| self.pick.clone())
    }

    async fn check(&mut self) -> Result<()> {
        let (task, id) = (self.task().await?, self.pick.route);
        let (run, route) = task.route(id)?;
        let target = run.plan.origin.target.as_deref();
        let branch = match &run.end {
            Some(End::Landed { route, branch, .. }) if *route != id || target == Some(branch) => {
                bail!(Problem::new(format!(
                    "task {} is over: {route} has landed on {branch}",
                    id.task
                )))
            }
            Some(End::Landed { branch, .. }) => {
                self.has_landed = true;
                run.publication.as_ref().map_or(branch, |asked| &asked.branch).clone()
            }
            // The snapshot keeps it apart from task 1 of a colleague's clone.
            _ => {
                let snapshot = route.snapshot.as_ref().map_or("", |it| it.commit.short());
                let title = self.mask().await?.hide(&task.spec.title);
                format!("photofinish/{}-{}{snapshot}", id.task, slug(&title))
            }
        };
        let branch = self.pick.branch.get_or_insert(branch).clone();
        if address(run).is_some() {
            return Ok(());
        }
        let pulls = self.pulls.insert(Pulls::reach(self.sources, target).await?);
        let repo = self.project.repo.vetted(self.project.home.lookout())?;
        let (remote, base) = &pulls.base;
        let remote = &remote.name;
        let push_it = format!("run `git push {remote} {base}` first");
        let tip = repo.remote_tip(remote, base)?;
        let tip = tip
            .ok_or_else(|| Problem::new(format!("{remote} has no branch {base}")).hint(&push_it))?;
        let fork = route.snapshot.as_ref().map_or(&run.plan.origin.base, |snapshot| &snapshot.fork);
        if let unpushed @ 1.. = repo.unpushed(fork, remote, base, &tip)? {
            let commits = count(unpushed, "commit");
            let what = format!(
                "{id} builds on {commits} that {remote}'s {base} lacks, and would publish them"
            );
            bail!(Problem::new(what).hint(push_it));
        }
        if !self.has_landed && repo.pushed_tip(&pulls.head, &branch)?.is_some() {
            bail!(taken(&pulls.head.name, &branch));
        }
        Ok(())
    }

    /// Pushes and opens it, as far as that has not been done, and returns its address.
    pub async fn open(mut self) -> Result<String, Problem> {
        let (id, sources) = (self.pick.route, self.sources);
        self.finish().await.map_err(|error| {
            let problem = sources.problem(error);
            let advice = problem.hint.as_ref().map_or_default(|hint| format!("{hint}; then "));
            problem.hint(format!("{advice}`photofinish pick {id} --pr` goes on from here"))
        })
    }

    async fn finish(&mut self) -> Result<String> {
        // Two commands at once take turns.
        let turn = File::create(self.project.home.pull_request_lock())?;
        turn.lock()?;
        let task = self.task().await?;
        let run = task.route(self.pick.route)?.0;
        if let Some(address) = address(run) {
            return Ok(address);
        }
        let (Some(End::Landed { commit, .. }), Some(mut pulls), Some(branch)) =
            (&run.end, self.pulls.take(), self.pick.branch.clone())
        else {
            bail!("{} has not landed", self.pick.route);
        };
        let remote = pulls.head.name.clone();
        let step = |step| Publication { remote: remote.clone(), branch: branch.clone(), step };
        // The last try may have opened one under another name, and not heard of it.
        if let Some(last) = run.publication.as_ref().filter(|last| last.branch != branch)
            && let Some(address) = pulls.find(&last.branch, commit, false).await?
        {
            self.record(Publication {
                step: PublicationStep::Opened(address.clone()),
                ..last.clone()
            })
            .await?;
            return Ok(address);
        }
        self.record(step(PublicationStep::Asked)).await?;
        let mask = self.mask().await?;
        let pushed = step(PublicationStep::Pushed);
        let opened = self.push_and_post(&mut pulls, &task, commit, pushed, mask.clone()).await;
        let opened = opened.map_err(|error| self.sources.problem(error));
        // A hook may print anything.
        self.record(step(match &opened {
            Ok(address) => PublicationStep::Opened(address.clone()),
            Err(problem) => PublicationStep::Failed(mask.hide(&problem.what)),
        }))
        .await?;
        Ok(opened?)
    }

    async fn push_and_post(
        &self,
        pulls: &mut Pulls,
        task: &Task,
        commit: &CommitId,
        pushed: Publication,
        mask: Mask,
    ) -> Result<String> {
        let repo = self.project.repo.vetted(self.project.home.lookout())?;
        let branch = pushed.branch.clone();
        let tip = repo.pushed_tip(&pulls.head, &branch)?;
        let is_ours = match &tip {
            Some(tip) => tip == commit || repo.unpushed(commit, &pushed.remote, &branch, tip)? == 0,
            None => false,
        };
        if let Some(address) = pulls.find(&branch, commit, is_ours).await? {
            return Ok(address);
        }
        match tip {
            None => {
                repo.push(&pushed.remote, commit, &branch).await?;
                self.record(pushed).await?;
            }
            Some(_) if is_ours => {}
            Some(_) => bail!(taken(&pushed.remote, &branch)),
        }
        let entries = connect(self.project).await?.0.ledger(task.id, 0).await?;
        let Description { title, body } =
            Description::of(self.project, mask, task, &entries, &pulls.repository.to_string())?;
        match pulls.open(&branch, &title, &body).await {
            Ok(address) => Ok(address),
            // GitHub may have made it all the same.
            Err(error) => match pulls.find(&branch, commit, true).await {
                Ok(Some(address)) => Ok(address),
                _ => Err(error.context("cannot open the pull request")),
            },
        }
    }

    async fn task(&self) -> Result<Arc<Task>> {
        Ok(connect(self.project).await?.0.task(self.pick.route.task).await?)
    }

    async fn mask(&self) -> Result<Mask> {
        let variables = connect(self.project).await?.0.variables(self.pick.route.task).await?;
        Ok(Mask::of(&self.project.environment()).with(&variables))
    }

    async fn record(&self, publication: Publication) -> Result<()> {
        let (client, _) = connect(self.project).await?;
        let order = Order::Publish(publication);
        client.order(self.pick.route.task, order, self.project.environment()).await?;
        Ok(())
    }
}

fn address(run: &Run) -> Option<String> {
    run.publication.as_ref()?.url().map(String::from)
}

fn taken(remote: &str, branch: &str) -> Problem {
    Problem::new(format!("{remote} already has a branch {branch}, with other work on it"))
        .hint("give `--branch` another name")
}

/// The first words of a title, each followed by a dash.
fn slug(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut length = 0;
    let fitting = words.take_while(|word| {
        length += word.chars().count() + 1;
        length <= MAX_SLUG_CHARS
    });
    fitting.map(|word| word.to_lowercase() + "-").collect()
}
