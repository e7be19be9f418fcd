//! A scratch repository with its own home folder, and the real binary run inside it.

// Each test binary uses its own part of this.
#![allow(dead_code)]

pub mod processes;
pub mod sites;
pub mod skip;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use photofinish::config::Project;
use photofinish::workers::process::Env;
use serde_json::Value;
use tempfile::TempDir;

pub use self::skip::skip;

pub const BINARY: &str = env!("CARGO_BIN_EXE_photofinish");
/// Generous, since it is only ever reached by a test that fails.
pub const DEADLINE: Duration = Duration::from_secs(120);
/// Settings under which the first failure is final.
pub const ONE_ROUND: &str = "[loop]\nrounds = 1\nescalate = []\n";

pub struct Scratch {
    root: TempDir,
    /// The whole environment of every command.
    pub env: BTreeMap<String, OsString>,
    pub repo: PathBuf,
    /// `PHOTOFINISH_BINARY` names a copy, for a long run that a rebuild must not disturb.
    pub binary: PathBuf,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Scratch {
    /// A repository on `main`, with one commit that holds `answer.txt`. Agents and gates find the
    /// scratch folder in `$SCRATCH`. `PATH` has the system's tools and no agent.
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().canonicalize().unwrap();
        let search =
            std::env::join_paths([path.join("bin")].into_iter().chain(system_tools(&path)));
        let env = [
            ("HOME", path.join("home").into()),
            ("SCRATCH", path.clone().into()),
            ("PATH", search.unwrap()),
            ("LANG", "C.UTF-8".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value)).into();
        let binary = std::env::var_os("PHOTOFINISH_BINARY").unwrap_or(BINARY.into()).into();
        let scratch = Self { root, env, repo: path.join("repo"), binary };
        write(&scratch.path("home/.gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
        fs::create_dir(scratch.path("bin")).unwrap();
        scratch.link("git");
        scratch.write("answer.txt", "41\n");
        scratch.git(&["init", "--quiet", "--initial-branch=main"]);
        scratch.commit("Start");
        scratch
    }

    /// A path in the scratch folder, outside the repository.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(name)
    }

    /// Puts one of the machine's programs on the scratch `PATH`.
    pub fn link(&self, program: &str) {
        let link = self.path("bin").join(program);
        std::os::unix::fs::symlink(which::which(program).unwrap(), link).unwrap();
    }

    /// Puts a program of this name there, which does nothing.
    pub fn pretend(&self, program: &str) {
        let link = self.path("bin").join(program);
        std::os::unix::fs::symlink(which::which("true").unwrap(), link).unwrap();
    }

    /// Gives the repository a git hook.
    pub fn hook(&self, name: &str, script: &str) {
        write_program(&self.repo.join(".git/hooks").join(name), script);
    }

    /// As a command in the repository would see it.
    pub fn project(&self) -> Project {
        let env = self.env.iter().fold(Env::default(), |env, (name, value)| env.with(name, value));
        let folders = [self.path("home/.config"), self.path("home/.local/share")];
        Project::at(&self.repo, &folders[0], &folders[1], env).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        write(&self.repo.join(name), text);
    }

    pub fn read(&self, name: &str) -> String {
        read(&self.repo.join(name))
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", message]);
    }

    /// Writes the user's settings: `settings`, and then an agent for each shell script.
    pub fn configure(&self, settings: &str, agents: &[(&str, &str)]) {
        let mut text = format!("{settings}\n");
        // The scratch folder holds the home and the repository, which the sandbox shields.
        if settings.contains("$SCRATCH") && !settings.contains("[sandbox]") {
            text += &format!("[sandbox]\nwritable = ['{}']\n", self.path("").display());
        }
        for (name, script) in agents {
            let file = self.path(&format!("agents/{name}.sh"));
            write(&file, script);
            text += &format!("[agents.{name}]\ncommand = ['sh', '{}']\n", file.display());
        }
        write(&self.path("home/.config/photofinish/config.toml"), &text);
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.repo).stdin(Stdio::null());
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        Ran::of(self.command("git").args(args)).success()
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(&self.binary).args(args))
    }

    /// Runs a command that must succeed, and returns its output without the last newline.
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).success()
    }

    /// Starts a task in the background, and returns its id.
    pub fn start(&self, agents: &str, more: &[&str]) -> String {
        self.ok(&[&["run", "Make the answer 42", "--detach", "--agents", agents], more].concat())
    }

    /// The exit status of `wait`.
    pub fn wait(&self, task: &str) -> i32 {
        let ran = self.run(&["wait", task, "--timeout", &DEADLINE.as_secs().to_string()]);
        assert!(ran.code < 2, "{ran:?}\n{}", self.ok(&["status"]));
        ran.code
    }

    /// What a command that must succeed prints with `--json`.
    pub fn json(&self, args: &[&str]) -> Value {
        self.ok(&[args, &["--json"]].concat()).parse().unwrap()
    }

    pub fn status(&self) -> Value {
        self.json(&["status"])
    }

    pub fn task(&self, id: &str) -> Value {
        self.json(&["status", id])["tasks"][0].clone()
    }

    pub fn route(&self, id: &str) -> Value {
        let task = self.task(&id[..id.len() - 1]);
        task["routes"].as_array().unwrap().iter().find(|route| route["id"] == id).unwrap().clone()
    }

    pub fn worktree(&self, route: &str) -> PathBuf {
        self.route(route)["worktree"].as_str().unwrap().into()
    }

    /// Waits until the route is in this state, and returns it.
    pub fn until_state(&self, id: &str, state: &str) -> Value {
        until(&format!("{id} is {state}"), || Some(self.route(id)).filter(|r| r["state"] == state))
    }

    /// Waits for an agent or a gate to write a line to `$SCRATCH/name`, and returns the text.
    pub fn until_file(&self, name: &str) -> String {
        let whole = || fs::read_to_string(self.path(name)).ok().filter(|text| text.ends_with('\n'));
        until(&format!("{name} is written"), whole).trim_end().into()
    }

    pub fn supervisor(&self) -> i32 {
        self.status()["supervisor"]["pid"].as_i64().unwrap() as i32
    }

    /// The entries of a task in the ledger, as they are stored.
    pub fn entries(&self, task: &str) -> Vec<Value> {
        let ledger = rusqlite::Connection::open(self.state_folder().join("ledger.sqlite")).unwrap();
        let mut rows =
            ledger.prepare("SELECT entry FROM entries WHERE task = ? ORDER BY id").unwrap();
        let rows = rows.query_map([task.parse::<u32>().unwrap()], |row| row.get::<_, String>(0));
        rows.unwrap().map(|row| serde_json::from_str(&row.unwrap()).unwrap()).collect()
    }

    /// The one state folder under the data folder.
    pub fn state_folder(&self) -> PathBuf {
        let mut folders = fs::read_dir(self.path("home/.local/share/photofinish")).unwrap();
        folders.next().unwrap().unwrap().path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.command(&self.binary).arg("stop").output();
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let code = output.status.code().unwrap_or(-1);
        Self { code, out: text(&output.stdout), err: text(&output.stderr) }
    }

    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.out.trim_end().into()
    }

    /// Asserts the exit status, and that the error names this cause.
    #[track_caller]
    pub fn fails(&self, code: i32, cause: &str) {
        assert!(self.code == code && self.err.contains(cause), "{code}, {cause:?}: {self:#?}");
    }
}

/// The system's folders of programs. Where they hold a real agent, which would be chosen as a
/// critic, a folder of links to all the rest stands in for them.
fn system_tools(scratch: &Path) -> Vec<PathBuf> {
    const AGENTS: [&str; 6] = ["claude", "codex", "gemini", "opencode", "kimi", "amp"];
    let folders = ["/usr/bin", "/bin"].map(PathBuf::from);
    if !folders.iter().any(|folder| AGENTS.iter().any(|agent| folder.join(agent).exists())) {
        return folders.into();
    }
    let links = scratch.join("system");
    fs::create_dir(&links).unwrap();
    for program in folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).flatten() {
        if !AGENTS.iter().any(|agent| program.file_name() == *agent) {
            let _ = std::os::unix::fs::symlink(program.path(), links.join(program.file_name()));
        }
    }
    vec![links]
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// A shell script that can be run by its path.
pub fn write_program(path: &Path, script: &str) {
    write(path, &format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// As the settings have it.
pub fn gate(name: &str, run: &str) -> String {
    format!("[[gates]]\nname = '{name}'\nrun = '''{run}'''\n")
}

#[track_caller]
pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

#[track_caller]
pub fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(began.elapsed() < DEADLINE, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Whether the process runs. One that only waits to be reaped does not.
pub fn is_alive(pid: &str) -> bool {
    let state = Ran::of(Command::new("ps").args(["-o", "stat=", "-p", pid])).out;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

/// False, with a word on it, if one of these programs is missing. Under `CI` that fails the test.
pub fn have(programs: &[&str]) -> bool {
    let Some(missing) = programs.iter().find(|program| which::which(program).is_err()) else {
        return true;
    };
    skip(&format!("{missing} is not installed"));
    false
}

/// Gives the scratch environment the machine's browser, or says that the test is skipped.
pub fn use_browser(scratch: &mut Scratch) -> bool {
    use photofinish::workers::camera::find_browser;

    let browser = find_browser(&Env::current());
    match &browser {
        Some(path) => drop(scratch.env.insert("PHOTOFINISH_BROWSER".into(), path.into())),
        None => skip("neither Chrome nor Chromium is installed"),
    }
    browser.is_some()
}

/// False, with a word on it, where nothing is confined. Under `CI` on Linux that fails the test.
pub fn have_sandbox() -> bool {
    let is_there = photofinish::workers::sandbox::support().is_some();
    if !is_there && cfg!(target_os = "linux") {
        skip("this kernel has no Landlock");
    }
    is_there
}
