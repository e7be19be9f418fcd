//! A scratch repository with real agent CLIs that can reach nothing but the scripted model.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use photofinish::client::Client;
use photofinish::protocol::Notice;
use photofinish::protocol::screen::{Input, Size};
use photofinish::workers::process::socket;
use photofinish::workers::pty::{Recording, TapeEvent, Terminal};
use serde_json::{Value, json};

use crate::model::Model;
use crate::support::{Ran, Scratch, is_alive, skip, until, write};

/// Set for a test that runs inside its namespace, to the folder of the CLIs.
const INSIDE: &str = "PHOTOFINISH_TEST_INSIDE";
/// Names a folder for [`Rig::record`].
const RECORD: &str = "PHOTOFINISH_TEST_RECORD";
/// A recording ends with the first frame past this size.
const RECORDING_BYTES: usize = 70_000;
const END_OF_FRAME: &str = "\x1b[?2026l";
/// The text of the task that [`Scratch::start`] starts.
pub const TASK: &str = "Make the answer 42";
/// Passes once both files are there.
pub const GATE: &str = "[[gates]]\nname = 'test'\nrun = 'sh check.sh'\n";
const CHECK: &str = "echo the gate ran; cat one.txt two.txt\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Kimi,
}

impl Cli {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Runs the test of this name again, in a network namespace with only loopback, as a user other
/// than root, with an empty environment. Some CLIs call their vendor whatever they are told.
pub fn isolated(name: &str, clis: &[Cli], case: fn(Rig)) {
    if let Some(programs) = std::env::var_os(INSIDE) {
        return case(Rig::new(programs.as_ref(), clis));
    }
    let built = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/agents");
    let programs =
        std::env::var_os("PHOTOFINISH_TEST_AGENTS").map_or(built, PathBuf::from).join("bin");
    if let Some(cli) = clis.iter().find(|cli| !programs.join(cli.name()).exists()) {
        return skip(&format!("{} is not installed; run .ci/install-agents", cli.name()));
    }
    let inside = |program: &Path| {
        let enter = r#"ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@""#;
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--net", "sh", "-c", enter, "sh"]).arg(program);
        command.env_clear().env("PATH", "/usr/bin:/bin:/usr/sbin:/sbin").env(INSIDE, &programs);
        command.envs(std::env::var_os(RECORD).map(|folder| (RECORD, folder)));
        command
    };
    if !inside("true".as_ref()).output().is_ok_and(|output| output.status.success()) {
        return skip("it needs user and network namespaces, `unshare` and `ip`");
    }
    let (_, name) = name.split_once("::").unwrap();
    let mut test = inside(&std::env::current_exe().unwrap());
    let ran = Ran::of(test.args(["--exact", name, "--include-ignored"]));
    assert!(ran.code == 0 && ran.out.contains("1 passed"), "{}{}", ran.out, ran.err);
}

pub struct Rig {
    pub scratch: Scratch,
    pub model: Model,
    /// The first of its CLIs.
    pub cli: Cli,
}

impl Deref for Rig {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Rig {
    fn new(programs: &Path, clis: &[Cli]) -> Self {
        let mut rig = Self { scratch: Scratch::new(), model: Model::start(), cli: clis[0] };
        for name in clis.iter().map(|cli| cli.name()).chain(["node".into()]) {
            std::os::unix::fs::symlink(programs.join(&name), rig.path("bin").join(name)).unwrap();
        }
        clis.iter().for_each(|cli| rig.log_in(*cli));
        std::fs::create_dir(rig.path("tmp")).unwrap();
        rig.set([("TMPDIR", rig.path("tmp").to_str().unwrap())]);
        rig.write("check.sh", CHECK);
        rig.commit("Add a check");
        rig.configure(&format!("critics = []\n{GATE}"), &[]);
        rig
    }

    pub fn set<const N: usize>(&mut self, variables: [(&str, &str); N]) {
        self.scratch.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
    }

    /// What a user's own settings would hold, with made-up keys and few retries.
    fn log_in(&mut self, cli: Cli) {
        let (url, home) = (self.model.url.clone(), self.path("home"));
        let v1 = format!("{url}/v1");
        let settle = |file: &str, content: Value| write(&home.join(file), &content.to_string());
        match cli {
            Cli::Claude => {
                let projects =
                    json!({self.repo.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
                settle(
                    ".claude.json",
                    json!({"hasCompletedOnboarding": true, "projects": projects}),
                );
                self.set([
                    ("ANTHROPIC_BASE_URL", &url),
                    ("ANTHROPIC_AUTH_TOKEN", "made-up"),
                    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                    ("CLAUDE_CODE_MAX_RETRIES", "1"),
                    ("DISABLE_AUTOUPDATER", "1"),
                ]);
            }
            Cli::Codex => {
                let settings = format!(
                    "model_provider = 'scripted'
                    check_for_update_on_startup = false
                    analytics.enabled = false
                    feedback.enabled = false
                    # It makes and removes mount points in /tmp under a lock in TMPDIR, and each
                    # test has its own TMPDIR, so one would pull them from under another.
                    sandbox_workspace_write.exclude_slash_tmp = true
                    features = {{ daemon_updates = false, plugins = false, apps = false }}
                    [model_providers.scripted]
                    name = 'scripted'
                    base_url = '{v1}'
                    env_key = 'SCRIPTED_KEY'
                    wire_api = 'responses'
                    stream_max_retries = 1"
                );
                write(&home.join(".codex/config.toml"), &settings);
                self.set([("SCRIPTED_KEY", "made-up")]);
            }
            Cli::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "general": {"enableAutoUpdate": false, "maxAttempts": 1},
                });
                settle(".gemini/settings.json", settings);
                self.set([("GEMINI_API_KEY", "made-up"), ("GOOGLE_GEMINI_BASE_URL", &url)]);
            }
            Cli::Opencode => {
                let provider = json!({
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": v1, "apiKey": "made-up"},
                    "models": {"one": {"modalities": {"input": ["text", "image"], "output": ["text"]}}},
                });
                let settings = json!({"model": "scripted/one", "provider": {"scripted": provider}});
                settle(".config/opencode/opencode.json", settings);
                self.set([
                    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
                    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
                    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
                    // It waits for an install of its own before it loads any plugin.
                    ("npm_config_offline", "true"),
                ]);
            }
            Cli::Kimi => self.set([
                ("KIMI_MODEL_NAME", "scripted"),
                ("KIMI_MODEL_API_KEY", "made-up"),
                ("KIMI_MODEL_BASE_URL", &v1),
                ("KIMI_MODEL_PROVIDER_TYPE", "openai"),
                ("KIMI_LOOP_MAX_ATTEMPTS_PER_STEP", "2"),
                ("KIMI_DISABLE_TELEMETRY", "1"),
                ("KIMI_CODE_NO_AUTO_UPDATE", "1"),
                ("KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START", "0"),
            ]),
        }
    }

    /// Starts task 1, with this CLI as its one builder.
    pub fn build(&self) {
        self.start(&self.cli.name(), &[]);
    }

    /// Waits for route 1a to come to rest, in this state and round.
    #[track_caller]
    pub fn ends(&self, state: &str, round: u32) -> Value {
        self.wait("1");
        let route = self.route("1a");
        assert!(route["state"] == state && route["round"] == round, "{route:#}");
        route
    }

    /// Waits until route 1a asks, with this text in its reason.
    #[track_caller]
    pub fn asks(&self, why: &str) {
        until(&format!("1a asks: {why}"), || {
            let route = self.route("1a");
            assert!(route["state"] != "failed", "{route:#}");
            (route["state"] == "asking" && route["reason"].as_str()?.contains(why)).then_some(())
        });
    }

    /// Types into route 1a's terminal, as the dashboard does.
    pub fn press(&self, keys: impl IntoIterator<Item = terminput::KeyEvent>) {
        block_on(async {
            let stream = socket::connect(&self.state_folder().join("socket")).unwrap();
            stream.set_nonblocking(true).unwrap();
            let stream = tokio::net::UnixStream::from_std(stream).unwrap();
            let (client, _updates) = Client::over(stream).await.unwrap();
            for key in keys {
                assert!(client.tell(Notice::Input("1a".parse().unwrap(), Input::Key(key))));
            }
            // Its answer comes once the keys have been taken.
            client.status(None).await.unwrap();
        });
    }

    /// The last lines of route 1a's terminal.
    pub fn screen(&self) -> String {
        let terminal = Terminal::unrecorded(Size::default());
        let tape = Recording::read(&self.state_folder().join("terminals/1a")).unwrap();
        tape.entries().for_each(|entry| terminal.play(entry.event));
        terminal.tail(40)
    }

    /// On request, saves what route 1a's agent has drawn as an asciicast, for the terminal's tests.
    pub fn record(&self) {
        let Some(folder) = std::env::var_os(RECORD) else { return };
        let tape = Recording::read(&self.state_folder().join("terminals/1a")).unwrap();
        let (Size { cols, rows }, began) = (Size::default(), tape.entries().next().unwrap().time);
        let mut cast = format!("{}\n", json!({"version": 2, "width": cols, "height": rows}));
        let mut pending = Vec::new();
        for entry in tape.entries() {
            let TapeEvent::Output(bytes) = entry.event else { continue };
            pending.extend_from_slice(bytes);
            // A read may end in the middle of a character.
            if let Ok(text) = str::from_utf8(&pending) {
                cast += &format!("{}\n", json!([(entry.time - began) as f64 / 1e3, "o", text]));
                if cast.len() > RECORDING_BYTES && text.ends_with(END_OF_FRAME) {
                    break;
                }
                pending.clear();
            }
        }
        let root = self.repo.parent().unwrap().to_str().unwrap();
        let cast = cast.replace(root, &format!("{:-<1$}", "/scratch", root.len()));
        write(&Path::new(&folder).join(self.cli.name() + ".cast"), &cast);
    }

    pub fn crash_supervisor(&self) {
        let pid = self.status()["supervisor"]["pid"].to_string();
        Ran::of(Command::new("kill").args(["-9", &pid])).success();
        until("the supervisor is dead", || (!is_alive(&pid)).then_some(()));
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() && self.path("home/.local/share/photofinish").exists() {
            eprintln!("{}\n{}", self.screen(), self.run(&["status"]).out);
        }
    }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}
