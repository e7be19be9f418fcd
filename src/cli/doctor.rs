//! `photofinish doctor`

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::join_all;
use ratatui_image::picker::ProtocolType;
use serde_json::{Value, json};

use super::output::{has_terminal, print_json, say};
use crate::app::theme::Depth;
use crate::app::{self, Taste};
use crate::config::{Inventory, KnownAgent, Project, user_file};
use crate::model::{Agent, Cli, Lane, Problem, one_line};
use crate::workers::agents::login;
use crate::workers::camera::{NO_BROWSER, find_browser};
use crate::workers::git::check_version;
use crate::workers::process::{Env, Launch, errand, lineage};
use crate::workers::sandbox::{self, Support};

/// A large Node program takes a few seconds to load on a busy machine.
const VERSION_LIMIT: Duration = Duration::from_secs(30);
const MAX_VERSION_CHARS: usize = 120;

#[derive(clap::Args)]
pub struct Args {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

enum Finding {
    Fine(String),
    /// Tasks run all the same.
    Note(String),
    Wrong(Problem),
}

use Finding::{Fine, Note, Wrong};

struct Checkup {
    failed: bool,
    /// Gathers the checks instead of printing them.
    json: Option<Vec<Value>>,
}

impl Checkup {
    fn tell(&mut self, subject: &str, finding: Finding) -> Result<()> {
        self.failed |= matches!(finding, Wrong(_));
        let (mark, text, hint) = match finding {
            Fine(text) => ("ok", text, None),
            Note(text) => ("note", text, None),
            Wrong(problem) => ("WRONG", problem.what, problem.hint),
        };
        if let Some(checks) = &mut self.json {
            let result = mark.to_lowercase();
            checks
                .push(json!({"subject": subject, "result": result, "detail": text, "hint": hint}));
            return Ok(());
        }
        say(format!("{mark:<6}{subject:<10}  {text}"))?;
        Ok(hint.into_iter().try_for_each(|hint| say(format!("{:18}hint: {hint}", "")))?)
    }
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let (env, mut checkup) =
        (Env::current(), Checkup { failed: false, json: args.json.then(Vec::new) });
    let here = std::env::current_dir().context("cannot read the current folder")?;
    let git = version(Path::new("git"), &env).await.and_then(|it| check_version(&it).map(|()| it));
    checkup.tell("git", git.map_or_else(|error| Wrong(error.into()), Fine))?;

    let inventory = match Project::here() {
        Ok(project) => {
            checkup.tell("repository", Fine(project.repo.checkout().display().to_string()))?;
            Inventory::of_project(&project)
        }
        Err(error) => {
            checkup.tell("repository", Note(format!("{error:#}")))?;
            Inventory::of_user(&user_file()?, &here, &env)
        }
    };
    match inventory {
        Ok(inventory) => agents(&mut checkup, inventory, &env).await?,
        Err(problem) => checkup.tell("settings", Wrong(problem))?,
    }
    let browser = find_browser(&env).map(|path| Fine(path.display().to_string()));
    checkup.tell("browser", browser.unwrap_or(Note(NO_BROWSER.into())))?;
    checkup.tell("dashboard", Taste::read(&user_file()?, &env).map_or_else(Wrong, taste))?;
    checkup.tell("sandbox", confinement())?;
    checkup.tell("callers", callers())?;
    checkup.tell("graphics", graphics(&env).await?)?;
    if let Some(checks) = checkup.json {
        print_json(&json!({"ok": !checkup.failed, "checks": checks}))?;
    }
    Ok(if checkup.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn agents(checkup: &mut Checkup, inventory: Inventory, env: &Env) -> Result<()> {
    let files = Vec::from_iter(inventory.files.iter().map(|file| file.display().to_string()));
    let files = if files.is_empty() { "none; the defaults apply".into() } else { files.join(", ") };
    checkup.tell("settings", Fine(files))?;

    let lanes = inventory.lanes.as_deref().unwrap_or_default();
    let findings =
        join_all(inventory.agents.iter().map(|known| agent(known, &inventory, env))).await;
    for (known, finding) in inventory.agents.iter().zip(findings) {
        let finding = match finding {
            Wrong(problem) if !lanes.iter().any(|lane| needs(lane, &known.name)) => {
                Note(problem.what)
            }
            finding => finding,
        };
        checkup.tell(&known.name, finding)?;
    }
    match inventory.lanes {
        Ok(lanes) => lanes.iter().try_for_each(|lane| checkup.tell("route", route(lane))),
        Err(problem) => checkup.tell("roles", Wrong(problem)),
    }
}

fn needs(lane: &Lane, name: &str) -> bool {
    let builders = std::iter::once(&lane.first).chain(&lane.escalate).map(|rung| &rung.agent);
    builders.chain(lane.critics.iter().map(|critic| &critic.agent)).any(|agent| agent.name == name)
}

async fn agent(known: &KnownAgent, inventory: &Inventory, env: &Env) -> Finding {
    let (program, agent) = match (&known.program, &known.agent) {
        (Some(program), Ok(agent)) => (program, agent),
        (Some(_), Err(problem)) => return Wrong(problem.clone()),
        (None, _) => return Note("not installed".into()),
    };
    // Any other program might take the flag for a task.
    if agent.cli().is_none() {
        return Fine(agent.command_line());
    }
    let version = match version(program, env).await {
        Ok(version) => version,
        Err(error) => return Wrong(error.into()),
    };
    let found = format!("{version}, at {}", program.display());
    if is_logged_out(agent, inventory).await.unwrap_or(false) {
        let problem = Problem::new(format!("{found}; it is not logged in"));
        return Wrong(Problem { hint: agent.login().map(String::from), ..problem });
    }
    match &known.tested {
        Some(tested) if version.split(' ').any(|word| word == tested) => Fine(found),
        Some(tested) => Note(format!("{found}; the tested version is {tested}")),
        None => Note(format!("{found}; no version has been tested")),
    }
}

async fn is_logged_out(agent: &Agent, inventory: &Inventory) -> Result<bool> {
    let Some(cli) = agent.cli() else { return Ok(false) };
    let (empty, env) = (tempfile::tempdir()?, inventory.environment.for_agent(agent)?);
    match login::lack(cli, &inventory.checkout, empty.path(), env)? {
        Some(launch) => Ok(errand(&launch, login::LIMIT).await?.code == Some(0)),
        None => Ok(false),
    }
}

fn route(lane: &Lane) -> Finding {
    let critics = Vec::from_iter(lane.critics.iter().map(|critic| critic.agent.to_string()));
    let text = format!("{} builds", lane.first.agent);
    let can_write = |cli: &Cli| !cli.critic.read_only;
    match lane.critics.iter().find(|critic| critic.agent.cli().is_some_and(can_write)) {
        Some(critic) => Note(format!("{text}; the critic {} is not read-only", critic.agent)),
        None if critics.is_empty() => Note(format!("{text}, with no critic")),
        None => Fine(format!("{text}, reviewed by {}", critics.join(", "))),
    }
}

async fn version(program: &Path, env: &Env) -> Result<String> {
    let launch = Launch::new(program, Path::new("/"), env.clone()).args(["--version"]);
    let ran = errand(&launch, VERSION_LIMIT).await?;
    let (name, line) = (program.display(), |text: &str| one_line(text, MAX_VERSION_CHARS));
    ensure!(ran.code == Some(0), "{name} --version failed: {}", line(&ran.err));
    Ok(line(&String::from_utf8_lossy(&ran.out)))
}

fn taste(Taste { themes, .. }: Taste) -> Finding {
    if let Some(problem) = themes.outfits.iter().find_map(|outfit| outfit.theme.as_ref().err()) {
        return Note(problem.what.clone());
    }
    match themes.depth {
        Depth::True => Fine(format!("the theme is {}, in true colour", themes.chosen())),
        Depth::Indexed => Fine(format!("the theme is {}, in 256 colours", themes.chosen())),
        Depth::Sixteen => Note("16 colours; COLORTERM=truecolor says that there are more".into()),
        Depth::None => Fine("no colours, as NO_COLOR asks".into()),
    }
}

fn confinement() -> Finding {
    let Some(Support { abi, truncation, signals }) = sandbox::support() else {
        return Note("none, so gates, setup and servers can write wherever you can; it takes Landlock, on Linux 5.19".into());
    };
    let text = format!(
        "Landlock {abi}: gates, setup and servers write only to their checkout, temporary \
         folders and caches; reading and the network are open"
    );
    match (truncation, signals) {
        (true, true) => Fine(text),
        (true, false) => Note(format!("{text}, and they can signal your processes")),
        (false, _) => {
            Note(format!("{text}, and they can empty your files and signal your processes"))
        }
    }
}

fn callers() -> Finding {
    let text = "a task's processes cannot give orders";
    match lineage::of(1) {
        _ if !cfg!(target_os = "linux") => Note(format!("{text}, unless they leave their parent")),
        None => Note(format!("{text}, unless they hide: /proc does not show every process")),
        Some(_) => Fine(text.into()),
    }
}

async fn graphics(env: &Env) -> Result<Finding> {
    if !has_terminal() {
        return Ok(Note("not checked, since this is not a terminal".into()));
    }
    Ok(match app::ask_graphics(env).await?.protocol {
        ProtocolType::Halfblocks => Note("none; screenshots are drawn in coloured blocks".into()),
        ProtocolType::Kitty => Fine("kitty's protocol".into()),
        ProtocolType::Iterm2 => Fine("iTerm2's protocol".into()),
        ProtocolType::Sixel => Fine("sixel".into()),
    })
}
