//! Runs the person's own programs: an editor or a shell in this terminal, and their browser.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::getpgrp;
use rustix::termios::tcsetpgrp;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use super::calls::Caller;
use super::editing::edit_in_inbox;
use crate::app::Visit;
use crate::model::Problem;
use crate::workers::process::{Env, Launch};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
/// An opener that has not failed by then has become the browser, and is left to run.
const OPENER_PATIENCE: Duration = Duration::from_secs(2);

/// The caller has given the terminal back, and reads no keys meanwhile.
pub async fn visit(visit: Visit, Caller { client, project }: &Caller) -> Result<()> {
    let project = project.as_ref().context("this is a replay")?;
    let (route, worktree, edit) = match visit {
        Visit::Spec(task) => return edit_in_inbox(client, project, &task).await,
        Visit::Worktree { route, worktree, edit } => (route, worktree, edit),
    };
    let env = project.env.clone().with("PWD", &worktree);
    let launch = match &edit {
        Some(path) => editor(path.as_ref(), &worktree, &env),
        None => {
            let greeting = format!("This is the worktree of {route}. Exit to go back.");
            Launch::shell(r#"echo "$0"; exec "${SHELL:-sh}""#, &worktree, env).args([greeting])
        }
    };
    in_foreground(launch, edit.is_some()).await
}

/// As for git, the variable holds a command line.
pub fn editor(file: &OsStr, dir: &Path, env: &Env) -> Launch {
    Launch::shell(r#"eval "exec ${VISUAL:-${EDITOR:-vi}} \"\$0\"""#, dir, env.clone()).args([file])
}

pub async fn in_foreground(launch: Launch, is_editor: bool) -> Result<()> {
    let dir = launch.cwd.clone();
    // Ctrl+\ is meant for the program, and reaches the dashboard too.
    let _quit = signal(SignalKind::quit())?;
    let status = Command::from(launch.in_foreground()).status().await;
    reclaim_terminal();
    let status = status.with_context(|| format!("cannot enter {}", Path::new(&dir).display()))?;
    // A shell's status is only that of the last command typed into it.
    if is_editor && !status.success() {
        bail!(Problem::new(format!("the editor failed ({status})")).hint("$EDITOR names it"));
    }
    Ok(())
}

/// A shell that was killed has not handed the terminal back, and taking it would stop us.
fn reclaim_terminal() {
    // SAFETY: neither call installs a handler of its own; the second restores what was there.
    unsafe {
        let before = libc::signal(libc::SIGTTOU, libc::SIG_IGN);
        let _ = tcsetpgrp(rustix::stdio::stdin(), getpgrp());
        libc::signal(libc::SIGTTOU, before);
    }
}

/// Returns a sentence on what was opened. An error names the address, to be opened by hand.
pub async fn browse(address: &OsStr, env: &Env) -> Result<String, Problem> {
    let line = format!(r#"eval "exec ${{BROWSER:-{OPENER}}} \"\$0\"""#);
    let mut command =
        Command::from(Launch::shell(&line, "/".as_ref(), env.clone()).args([address]).command());
    let open = async {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        if let Ok(status) = tokio::time::timeout(OPENER_PATIENCE, child.wait()).await {
            ensure!(status?.success());
        }
        Ok(())
    };
    match open.await {
        Ok(()) => Ok(format!("Opened {}", address.display())),
        Err(_) => Err(Problem::new(format!("no browser opened {}", address.display()))
            .hint("open it yourself, or set $BROWSER")),
    }
}
