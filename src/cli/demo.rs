//! `photofinish demo`: a scratch site and scripted agents, run through the real machinery.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::follow::{Follower, exit_code};
use super::orders::start;
use super::output::{has_terminal, note, say};
use super::{open, pick, status, stop, triage};
use crate::client::{self, Client};
use crate::config::{Choices, Project};
use crate::model::{Order, Pick, Problem, Spec, Task, TaskId};
use crate::workers::camera::find_browser;
use crate::workers::process::{Env, Launch};

macro_rules! files {
    ($($path:literal,)*) => {
        [$(($path, include_str!(concat!("../../demo/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = &files![
    "agents/careful.sh",
    "agents/critic.sh",
    "agents/endless.sh",
    "agents/hasty.sh",
    "agents/voice.sh",
    "agents/writer.sh",
    "site/lint.sh",
    "site/public/contact.html",
    "site/public/index.html",
    "site/public/style.css",
    "site/test.sh",
    "site/tests/email-wraps.sh",
    "site/tests/links-resolve.sh",
    "site/tests/viewport-is-set.sh",
];

#[derive(clap::Args)]
pub struct Args {
    /// Make the site and its state in this new folder, and keep them afterwards
    #[arg(long)]
    dir: Option<PathBuf>,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let scratch;
    let root = match &args.dir {
        Some(dir) if dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
            bail!(Problem::usage(format!("{} is not empty", dir.display())));
        }
        Some(dir) => dir,
        None => {
            scratch = tempfile::Builder::new().prefix("photofinish-demo-").tempdir()?;
            scratch.path()
        }
    };
    let project =
        build(root).with_context(|| format!("cannot make the demo in {}", root.display()))?;
    let outcome = tokio::select! {
        outcome = show(&project) => outcome,
        _ = tokio::signal::ctrl_c() => Ok(ExitCode::FAILURE),
    };
    // One of the agents would never end by itself.
    stop::stop(&project).await?;
    if args.dir.is_some() {
        note(format!("the site is in {}", project.repo.checkout().display()));
    }
    outcome
}

fn build(root: &Path) -> Result<Project> {
    fs::create_dir_all(root)?;
    let root = root.canonicalize()?;
    // The user's own hooks, signing and ignore rules have no part in the demo.
    let env = Env::current()
        .with("GIT_CONFIG_GLOBAL", "/dev/null")
        .with("GIT_CONFIG_NOSYSTEM", "1")
        .with("DEMO_AGENTS", root.join("agents"));
    // With no browser the pane says what to install, and the demo goes on without pictures.
    let required = find_browser(&env).is_some();
    let settings = format!("{}required = {required}\n", include_str!("../../demo/config.toml"));
    for (path, text) in FILES.iter().chain(&[("config/photofinish/config.toml", settings.as_str())])
    {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&root))?;
        fs::write(path, text)?;
    }
    let site = root.join("site");
    let steps: [&[&str]; 5] = [
        &["init", "--quiet", "--initial-branch=main"],
        &["config", "user.name", "photofinish demo"],
        &["config", "user.email", "demo@example.com"],
        &["add", "--all", "--force"],
        &["commit", "--quiet", "--message=Add the site"],
    ];
    for step in steps {
        let git = Launch::new("git", &site, env.clone()).args(step).command().output();
        let git = git.context("cannot run git")?;
        ensure!(
            git.status.success(),
            "git failed: {}",
            String::from_utf8_lossy(&git.stderr).trim()
        );
    }
    Project::at(&site, &root.join("config"), &root.join("data"), env)
}

async fn show(project: &Project) -> Result<ExitCode> {
    let (client, _) = client::connect(project).await?;
    let id = client.add(Spec::new(include_str!("../../demo/spec.md"))?).await?.id;
    triage::begin(project, &client, &[id]).await?;
    Follower::quiet(project, id).until(|task| !task.is_in_triage()).await?;
    if !has_terminal() {
        return play_the_person(project, &client, id).await;
    }
    open::dashboard(project.clone(), Some(id)).await?;
    let (client, _) = client::connect(project).await?;
    pick::announce(&*client.task(id).await?)?;
    Ok(ExitCode::SUCCESS)
}

/// With no terminal: approves, kills the last route at work, and picks the leader.
async fn play_the_person(project: &Project, client: &Client, id: TaskId) -> Result<ExitCode> {
    say("No terminal, so the demo approves, kills and picks by itself. Its agents are scripts.")?;
    let order = |order| client.order(id, order, project.environment());
    let mut follower = Follower::printing(project, id);
    start(client, id, project.propose_for(&*client.task(id).await?, &Choices::default())?).await?;
    let at_work = |task: &Task| -> Vec<_> {
        task.routes().iter().filter(|route| !route.is_at_rest()).map(|route| route.id).collect()
    };
    for route in at_work(&*follower.until(|task| at_work(task).len() <= 1).await?) {
        order(Order::Kill(route, None)).await?;
    }
    let task = follower.until(Task::is_settled).await?;
    status::describe(&client.status(Some(id)).await?, &task)?;
    if let Some(route) = task.run().and_then(|run| run.leader) {
        pick::announce(
            &*order(Order::Pick(Pick { route, branch: None, overridden: None })).await?,
        )?;
    }
    Ok(exit_code(&task))
}
