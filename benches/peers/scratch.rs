//! A repository with a home folder and an environment of its own, and stand-in agents for it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use photofinish::config::Project;
use photofinish::workers::process::Env;
use rustix::net::sockopt::{Timeout, set_socket_timeout};

use crate::agent::{self, Prose};
use crate::census;

pub const BINARY: &str = env!("CARGO_BIN_EXE_photofinish");
pub const DEADLINE: Duration = Duration::from_secs(120);
pub const AGENTS: usize = 32;

pub struct Scratch {
    pub folder: PathBuf,
    pub repo: PathBuf,
    pub env: BTreeMap<&'static str, OsString>,
    listener: UnixListener,
}

/// The line to one stand-in.
pub struct Agent(BufReader<UnixStream>);

/// The path of a repository's nth file. A folder holds a hundred.
pub fn source_file(number: usize) -> String {
    format!("src/{:02}/{:02}/f{:02}.rs", number / 10_000, number / 100 % 100, number % 100)
}

impl Scratch {
    /// With one commit of so many source files, of a kilobyte each.
    pub fn new(root: &Path, name: &str, files: usize) -> Result<Self> {
        let folder = root.join(name);
        let (repo, home) = (folder.join("repo"), folder.join("home"));
        let made = ["repo", "tmp", "bin", "home/.config/photofinish"];
        made.iter().try_for_each(|it| fs::create_dir_all(folder.join(it)))?;
        std::os::unix::fs::symlink(which::which("git")?, folder.join("bin/git"))?;
        let env = BTreeMap::from([
            ("HOME", home.clone().into()),
            ("TMPDIR", folder.join("tmp").into()),
            ("PATH", format!("{}/bin:/usr/bin:/bin", folder.display()).into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm-256color".into()),
            ("COLORTERM", "truecolor".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ]);
        fs::write(home.join(".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n")?;
        let listener = UnixListener::bind(folder.join("agents"))?;
        set_socket_timeout(&listener, Timeout::Recv, Some(DEADLINE))?;
        let scratch = Self { folder, repo, env, listener };
        scratch.fill(files)?;
        scratch.configure("")?;
        Ok(scratch)
    }

    fn fill(&self, files: usize) -> Result<()> {
        self.run("git", &["init", "--quiet", "--initial-branch=main"])?;
        let mut import = self.command("git", &["fast-import", "--quiet"]);
        let mut import = import.stdin(Stdio::piped()).spawn()?;
        let mut input = BufWriter::new(import.stdin.take().context("git takes no input")?);
        write!(input, "commit refs/heads/main\ncommitter B <b@example.com> 0 +0000\ndata 0\n")?;
        let mut prose = Prose::new(0);
        for number in 0..files {
            let line = |_| format!("const {}: &str = \"{}\";\n", prose.word(), prose.text(24));
            let text: String = (0..22).map(line).collect();
            writeln!(input, "M 644 inline {}\ndata {}\n{text}", source_file(number), text.len())?;
        }
        drop(input);
        ensure!(import.wait()?.success(), "git fast-import failed");
        self.run("git", &["reset", "--quiet", "--hard"]).map(drop)
    }

    /// Has git note that no file has changed, and lets the disk catch up, as in a checkout in use.
    pub fn settle(&self) -> Result<()> {
        std::thread::sleep(Duration::from_millis(1100));
        self.run("git", &["status", "--short"])?;
        self.run("sync", &["--file-system", "."]).map(drop)
    }

    /// The command line of the stand-in with this number.
    pub fn stand_in(&self, number: usize) -> Result<[String; 4]> {
        let [program, folder] =
            [&std::env::current_exe()?, &self.folder].map(|it| it.display().to_string());
        Ok([program, agent::ROLE.into(), folder, number.to_string()])
    }

    /// The user's settings: the stand-ins `a0`, `a1` and so on, no critic, and `more`.
    pub fn configure(&self, more: &str) -> Result<()> {
        let mut text = format!("critics = []\n{more}\n[limits]\nagents = {AGENTS}\n");
        for number in 0..AGENTS {
            text += &format!("[agents.a{number}]\ncommand = {:?}\n", self.stand_in(number)?);
        }
        Ok(fs::write(self.folder.join("home/.config/photofinish/config.toml"), text)?)
    }

    pub fn project(&self) -> Result<Project> {
        let env = self.env.iter().fold(Env::default(), |env, (name, value)| env.with(name, value));
        let home = self.folder.join("home");
        Project::at(&self.repo, &home.join(".config"), &home.join(".local/share"), env)
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.env).current_dir(&self.repo).stdin(Stdio::null());
        command
    }

    pub fn run(&self, program: &str, args: &[&str]) -> Result<String> {
        let output = self.command(program, args).output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{program} {args:?} failed: {said}");
        Ok(String::from_utf8(output.stdout)?)
    }

    pub fn time(&self, program: &str, args: &[&str]) -> Result<Duration> {
        let began = Instant::now();
        self.run(program, args).map(|_| began.elapsed())
    }

    /// Waits for the next stand-in to start, and returns it with its number.
    pub fn greet(&self) -> Result<(usize, Agent)> {
        let (line, _) = self.listener.accept().context("an agent never started")?;
        line.set_read_timeout(Some(DEADLINE))?;
        let mut agent = Agent(BufReader::new(line));
        Ok((agent.answer()?, agent))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        census::end_all();
    }
}

/// The value of `--agents` for these stand-ins.
pub fn names(numbers: std::ops::Range<usize>) -> String {
    Vec::from_iter(numbers.map(|number| format!("a{number}"))).join(",")
}

impl Agent {
    pub fn tell(&mut self, order: &str, detail: impl std::fmt::Display) -> Result<()> {
        Ok(self.0.get_mut().write_all(format!("{order} {detail}\n").as_bytes())?)
    }

    pub fn answer(&mut self) -> Result<usize> {
        let mut line = String::new();
        self.0.read_line(&mut line).context("an agent is stuck")?;
        line.trim().parse().context("an agent has died")
    }
}
