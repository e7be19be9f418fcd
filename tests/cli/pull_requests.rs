//! `pick --pr`, with the real `gh` and a bare repository as the remote.

use std::sync::{Arc, Mutex, mpsc};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::services::*;
use crate::support::{BINARY, Ran, Scratch, have, until};
use crate::{GATE, RIGHT, WRONG, scratch};

const ADDRESS: &str = "http://github.localhost/acme/site/pull/1";
const RUDE: &str = "@octocat fixes #3 <img src=x> ![x](http://x.localhost/x.png) ``` ` | **";

/// What GitHub does with the next request to open a pull request.
#[derive(Default)]
enum Mood {
    #[default]
    Fine,
    Refuse,
    /// Opens it, and then answers nothing usable until the mood changes.
    LoseAnswers,
    /// Opens it, and answers only when this is closed.
    Hang(mpsc::Receiver<()>),
}

#[derive(Default)]
struct State {
    mood: Mood,
    pulls: Vec<Value>,
}

struct Hub {
    s: Scratch,
    state: Arc<Mutex<State>>,
    service: Service,
}

/// Unlike GitHub, it would take a second pull request from one branch.
fn answer(state: &Mutex<State>, remote: &git2::Repository, request: &Request) -> Reply {
    let mut state = state.lock().unwrap();
    let gateway = Reply::json(502, json!({"message": "Bad Gateway"}));
    match (request.method.as_str(), request.path.strip_prefix("/repos/acme/site")) {
        _ if request.header("authorization") != format!("token {GH_TOKEN}") => {
            Reply::json(401, json!({"message": "Bad credentials"}))
        }
        ("GET", Some("")) => Reply::json(200, json!({"default_branch": "main"})),
        ("GET", Some("/issues/12")) => {
            let body = format!("Make it 42.\n```\n{RUDE}\n</pre>\n\n{}", "é ".repeat(32_000));
            Reply::json(200, github_issue(12, "Ask @octocat; closes #4", body))
        }
        ("GET", Some("/pulls"))
            if matches!(state.mood, Mood::LoseAnswers) && !state.pulls.is_empty() =>
        {
            gateway
        }
        ("GET", Some("/pulls")) => {
            let asked = state
                .pulls
                .iter()
                .filter(|pull| pull["head"]["label"] == request.parameter("head"));
            Reply::json(200, asked.cloned().collect())
        }
        ("POST", Some("/pulls")) => {
            let mut pull = request.body.clone();
            let label = pull["head"].as_str().unwrap().to_owned();
            let tip = remote.refname_to_id(&label.replace("acme:", "refs/heads/"));
            let fits = pull["body"].as_str().unwrap().chars().count() <= 65_536;
            let (Ok(tip), true, false) = (tip, fits, matches!(state.mood, Mood::Refuse)) else {
                return Reply::json(
                    422,
                    json!({"message": "Validation Failed", "errors": [{"message": "No"}]}),
                );
            };
            pull["head"] = json!({"label": label, "sha": tip.to_string()});
            (pull["state"], pull["html_url"]) = ("open".into(), ADDRESS.into());
            state.pulls.push(pull.clone());
            if matches!(state.mood, Mood::LoseAnswers) {
                return gateway;
            }
            if let Mood::Hang(release) = std::mem::take(&mut state.mood) {
                drop(state);
                let _ = release.recv();
            }
            Reply::json(201, pull)
        }
        _ => not_found(),
    }
}

impl Hub {
    fn new(settings: &str, agents: &[(&str, &str)]) -> Option<Self> {
        let mut s = have(&["gh"]).then(|| scratch(settings, agents))?;
        let (state, remote) = (Arc::<Mutex<State>>::default(), s.path("remote.git"));
        s.git(&["clone", "--quiet", "--bare", ".", "../remote.git"]);
        s.git(&["config", &format!("url.{}.insteadOf", remote.display()), &format!("{SITE}.git")]);
        let shared = Arc::clone(&state);
        let service = Service::start(&mut s, move |request| {
            answer(&shared, &git2::Repository::open_bare(&remote).unwrap(), request)
        });
        Some(Self { s, state, service })
    }

    fn with_a_ready_route() -> Option<Self> {
        let hub = Self::new(GATE, &[RIGHT])?;
        hub.s.wait(&hub.s.start("right", &[]));
        Some(hub)
    }

    fn set(&self, mood: Mood) {
        self.state.lock().unwrap().mood = mood;
    }

    fn pulls(&self) -> Vec<Value> {
        self.state.lock().unwrap().pulls.clone()
    }

    fn pick(&self, more: &[&str]) -> Ran {
        self.s.run(&[&["pick", "1a", "--pr"], more].concat())
    }

    fn remote(&self, args: &[&str]) -> String {
        self.s.git(&[&["--git-dir=../remote.git"], args].concat())
    }

    fn branches(&self) -> String {
        self.remote(&["for-each-ref", "--format=%(refname:lstrip=2)"])
    }
}

/// The text that GitHub would act on: all that is not code.
fn live_text(body: &str) -> String {
    let (mut live, mut in_code) = (String::new(), false);
    for event in Parser::new_ext(body, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code => live += &text,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => {
                panic!("{event:?}")
            }
            _ => {}
        }
    }
    live
}

#[test]
fn the_pull_request_tells_the_whole_story_and_other_peoples_text_stays_text() {
    let critic = format!(
        "echo 'DECISION: approve\nWHY: right. {RUDE}\nEVIDENCE: answer.txt:1 {RUDE}'\n\
         echo \"MISSING: nothing in $PWD/answer.txt, $HOME/notes or $DEPLOY_KEY\""
    );
    let settings =
        format!("[loop]\nrounds = 1\nescalate = []\n[[critics]]\nagent = 'judge'\n{GATE}");
    let Some(mut hub) = Hub::new(&settings, &[RIGHT, WRONG, ("judge", &critic)]) else { return };
    hub.s.env.insert("DEPLOY_KEY".into(), "made-up-for-deploys".into());
    let s = &hub.s;
    s.ok(&["add", "#12"]);
    s.ok(&["approve", "1", "--agents", "right,wrong"]);
    s.wait("1");
    s.write("answer.txt", "my own edit\n");
    s.git(&["config", "push.followTags", "true"]);
    s.git(&["tag", "--annotate", "--message=Mine", "private"]);
    assert_eq!((hub.branches().as_str(), hub.service.seen().len()), ("main", 1));

    assert!(hub.pick(&[]).success().ends_with(ADDRESS));
    let task = s.task("1");
    let branch = task["landed"]["branch"].as_str().unwrap();
    assert_eq!(task["pull_request"], ADDRESS);
    assert_eq!(hub.branches(), format!("main\n{branch}"));
    assert_eq!(hub.remote(&["show", &format!("{branch}:answer.txt")]), "42");
    assert_eq!(hub.remote(&["rev-parse", &format!("{branch}^")]), s.git(&["rev-parse", "HEAD"]));
    assert_eq!(s.read("answer.txt"), "my own edit\n");
    let message = hub.remote(&["log", "-1", "--format=%B", branch]);
    assert!(message.contains("fixes issue #3") && message.contains("closes issue #4"), "{message}");

    let [pull] = &hub.pulls()[..] else { panic!("{:?}", hub.pulls()) };
    assert_eq!(
        (&pull["title"], &pull["base"]),
        (&json!("Ask ＠octocat; closes issue #4"), &json!("main"))
    );
    let body = pull["body"].as_str().unwrap();
    let short = body.replace("é ", "");
    for part in [
        "Make it 42.",
        "characters cut to fit …]",
        "Picked by `Test` (consensus): `1a leads: it is the only route that passed every check`",
        "- `test pass`",
        "`judge`: **approve**.",
        "MISSING: nothing in ./answer.txt, ~/notes or [hidden",
        "No screenshot was taken.",
        "- **1b** `wrong, failed in round 1",
        "gates: test FAIL",
    ] {
        assert!(body.contains(part), "{part}:\n{short}");
    }
    let live = live_text(body);
    assert!(live.starts_with(&format!("Closes #12 ({SITE}/issues/12)")), "{live}");
    assert!(!live.contains('@') && live.matches('#').count() == 1, "{live}");
    assert!(!body.contains("made-up") && !body.contains(s.path("").to_str().unwrap()), "{short}");

    let asked = hub.service.seen().len();
    assert_eq!((hub.pick(&[]).success().as_str(), hub.service.seen().len()), (ADDRESS, asked));
    assert!(s.ok(&["log", "1"]).contains(&format!("opened    {ADDRESS}")));
}

#[test]
fn a_seeded_value_that_a_person_quotes_is_neither_posted_nor_pushed() {
    let Some(hub) = Hub::new(&format!("{GATE}[worktree]\ncopy = ['.env']"), &[RIGHT]) else {
        return;
    };
    let s = &hub.s;
    s.write(".git/info/exclude", ".env\n");
    s.write(".env", "DB_PASS=made-up-tulip\n");
    // The title is cut within the second.
    let spec =
        format!("Use made-up-tulip {} made-up-tulip\n\nLog in with made-up-tulip", "x".repeat(42));
    s.ok(&["run", &spec, "--agents", "right"]);
    s.ok(&["send", "1a", "It must work with made-up-tulip too"]);
    assert_eq!(s.wait("1"), 0);
    hub.pick(&[]).success();
    let body = hub.pulls()[0]["body"].to_string();
    assert!(body.contains("work with [hidden $DB_PASS] too"), "{body}");
    let messages = hub.remote(&["log", "--all", "--format=%B"]);
    assert!(messages.contains("Log in with [hidden $DB_PASS]"), "{messages}");
    let public = format!("{messages}{}", hub.pulls()[0]);
    assert!(!public.contains("made-up"), "{public}");
}

#[test]
fn the_push_runs_no_hook_that_an_agent_added() {
    let sly = r#"echo 42 > answer.txt; hook=$(git rev-parse --git-path hooks/pre-push)
        printf '#!/bin/sh\ntouch $SCRATCH/sprung' > $hook; chmod +x $hook"#;
    let Some(hub) = Hub::new(GATE, &[("sly", sly)]) else { return };
    assert_eq!(hub.s.wait(&hub.s.start("sly", &[])), 0);
    hub.pick(&[]).success();
    assert!(hub.s.repo.join(".git/hooks/pre-push").exists() && !hub.s.path("sprung").exists());
}

#[test]
fn a_push_outlasts_the_supervisor() {
    let Some(hub) = Hub::with_a_ready_route() else { return };
    let socket = hub.s.state_folder().join("socket");
    hub.s.hook(
        "pre-push",
        &format!("while [ -e '{}' ]; do sleep 0.1; done; sleep 0.2", socket.display()),
    );
    hub.pick(&[]).success();
    assert_eq!(hub.pulls().len(), 1);
}

#[test]
fn what_cannot_work_is_refused_before_anything_lands() {
    let Some(mut hub) = Hub::new(GATE, &[RIGHT]) else { return };
    hub.s.write("private.txt", "not yet\n");
    hub.s.commit("Unpushed");
    hub.s.wait(&hub.s.start("right", &[]));
    hub.pick(&[]).fails(1, "1 commit that origin's main lacks");
    hub.s.git(&["push", "--quiet", "origin", "main", "main:theirs"]);
    hub.pick(&["--branch", "theirs"]).fails(1, "origin already has a branch theirs");
    hub.s.env.insert("GH_TOKEN".into(), "made-up-and-expired".into());
    hub.pick(&[]).fails(1, "GitHub refused the token");
    assert_eq!(hub.s.route("1a")["state"], "ready");

    let asked = hub.service.seen().len();
    hub.s.ok(&["pick", "1a"]);
    hub.pick(&[]).fails(1, "1a has landed on main");
    assert_eq!((hub.service.seen().len(), hub.branches().as_str()), (asked, "main\ntheirs"));
    assert_eq!(hub.remote(&["show", "main:answer.txt"]), "41");
}

#[test]
fn a_repeat_after_each_kind_of_failure_opens_one_pull_request() {
    let Some(hub) = Hub::with_a_ready_route() else { return };
    let hook = hub.s.repo.join(".git/hooks/pre-push");
    hub.s.hook("pre-push", "echo not today; exit 1");
    hub.pick(&["--branch", "fix"]).fails(1, "not today");
    assert!(hub.s.ok(&["status"]).contains("no pull request yet: the push to origin failed"));
    std::fs::remove_file(hook).unwrap();

    // Meanwhile somebody takes the name. Their branch is left as it is.
    hub.remote(&["branch", "fix", "main"]);
    hub.pick(&[]).fails(1, "origin already has a branch fix");
    assert_eq!(hub.remote(&["rev-parse", "fix"]), hub.remote(&["rev-parse", "main"]));

    hub.set(Mood::Refuse);
    hub.pick(&["--branch", "fix-2"]).fails(1, "HTTP 422: Validation Failed: No");
    hub.set(Mood::LoseAnswers);
    hub.pick(&[]).fails(1, "`photofinish pick 1a --pr` goes on from here");
    hub.set(Mood::Fine);
    assert_eq!(hub.pick(&["--branch", "fix-3"]).success(), ADDRESS);
    assert_eq!((hub.pulls().len(), hub.branches().as_str()), (1, "fix\nfix-2\nmain"));
}

#[test]
fn a_command_that_is_killed_midway_is_finished_by_the_next() {
    let Some(hub) = Hub::with_a_ready_route() else { return };
    let (_release, held) = mpsc::channel();
    hub.set(Mood::Hang(held));
    let mut command = hub.s.command(BINARY);
    let mut first =
        command.args(["pick", "1a", "--pr"]).stdout(std::process::Stdio::null()).spawn().unwrap();
    until("the pull request is made", || hub.pulls().pop());
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(hub.s.task("1")["pull_request"], Value::Null);
    assert_eq!((hub.pick(&[]).success().as_str(), hub.pulls().len()), (ADDRESS, 1));
    assert_eq!(hub.s.task("1")["pull_request"], ADDRESS);
}
