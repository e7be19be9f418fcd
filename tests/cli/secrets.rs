//! No value of the environment is kept or shared, and other people's text stays text.

use std::path::Path;

use bstr::ByteSlice;

use crate::support::{ONE_ROUND, Scratch, read, until, write};
use crate::{ENDLESS, GATE, RIGHT, scratch};

const VALUES: [(&str, &str); 3] = [
    ("DEPLOY", "made-up-deploy-value"),
    ("DB_PASSWORD", "tulip7"),
    ("ONLY_FOR_AGENT", "made-up-agent-value"),
];
const SEEDED: &str = "made-up-seeded-value";

fn holders(folder: &Path, needle: &str) -> Vec<String> {
    let files = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let holds = |path: &Path| path.is_file() && std::fs::read(path).unwrap().contains_str(needle);
    files.filter(|it| holds(it.path())).map(|it| it.path().display().to_string()).collect()
}

/// The files in the state folder that hold it, but for an agent's terminal and its own files.
pub fn kept_in(s: &Scratch, secret: &str) -> Vec<String> {
    let mut files = holders(&s.state_folder(), secret);
    files.retain(|file| {
        !["/terminals/", "/worktrees/", "/proving/"].iter().any(|it| file.contains(it))
    });
    files
}

#[test]
fn no_value_or_token_is_kept_though_every_child_prints_them() {
    let token = ["ghp_", "a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8"].concat();
    let tell = r#"echo "said $DEPLOY $DB_PASSWORD $MINE $(cat .env $SCRATCH/token | xargs)""#;
    let settings = format!(
        r#"
        [worktree]
        copy = [".env"]
        setup = '''env; {tell}'''
        [[gates]]
        name = "test"
        run = '''env; {tell}; echo "test case_$DEPLOY ... ok"; echo "test result: ok. 1 passed;"; ! test -e bad'''
        [[critics]]
        agent = "own"
        [alerts]
        command = '''{tell}; false'''
        [loop]
        rounds = 1
        escalate = []
        [agents.own]
        extends = "critic"
        env = {{ MINE = "${{ONLY_FOR_AGENT}}" }}"#
    );
    let critic = format!(
        "env >&2; echo DECISION: approve; echo WHY: $({tell}); echo EVIDENCE: none; echo MISSING: nothing"
    );
    let agents = [
        ("leaky", format!("{tell} | tee leak.txt; echo > file-$DEPLOY")),
        ("red", "touch bad".into()),
        ("asking", format!("{tell} > .photofinish-question")),
        ("crashing", format!("{tell}; echo Not logged in; exit 1")),
        ("critic", critic),
    ];
    let mut s = scratch(
        &settings,
        &Vec::from_iter(agents.iter().map(|(name, script)| (*name, script.as_str()))),
    );
    s.env.extend(VALUES.map(|(name, value)| (name.into(), value.into())));
    std::fs::write(s.path("token"), &token).unwrap();
    s.write(".gitignore", ".env\n");
    s.commit("Ignore secrets");
    s.write(".env", &format!("SERVICE={SEEDED}\n"));

    s.start("leaky,red,asking,crashing", &[]);
    s.until_state("1c", "asking");
    s.ok(&["kill", "1c"]);
    s.wait("1");
    until("the alert has failed", || s.entries("1").into_iter().find(|it| it["kind"] == "trouble"));
    let (route, report) = (s.route("1a"), s.ok(&["report", "1"]));
    let log = read(route["gates"][0]["log"].as_str().unwrap().as_ref());
    assert!(
        log.contains("\nDEPLOY=[hidden $DEPLOY]\n") && log.contains("\nHOME=[hidden $HOME]\n"),
        "{log}"
    );
    assert_eq!(route["gates"][0]["tests"]["passed"], 1);
    assert!(
        route["critics"][0]["why"]
            .as_str()
            .unwrap()
            .starts_with("said [hidden $DEPLOY] [hidden $DB_PASSWORD]")
    );
    assert!(read(report.as_ref()).contains("said [hidden $DEPLOY]"));
    s.ok(&["stop"]);

    for secret in VALUES.iter().map(|(_, value)| *value).chain([SEEDED, &token]) {
        assert_eq!(kept_in(&s, secret), [""; 0], "{secret}");
        assert!(!holders(&s.state_folder(), secret).is_empty(), "no agent had {secret}");
    }
}

#[test]
fn what_a_filter_prints_is_hidden_in_the_log_however_many_tasks_are_open() {
    let mut s = scratch("[limits]\nagents = 20", &[RIGHT]);
    s.write(".gitattributes", "answer.txt filter=loud\n");
    s.commit("Filter");
    // It waits, so that every task has begun before the first one fails.
    let smudge = "until [ -e $SCRATCH/go ]; do sleep 0.1; done; echo no access: $DEPLOY >&2; false";
    for (key, value) in [("smudge", smudge), ("clean", "cat"), ("required", "true")] {
        s.git(&["config", &format!("filter.loud.{key}"), value]);
    }
    let tasks = Vec::from_iter((0..20).map(|number| {
        s.env.insert("DEPLOY".into(), format!("made-up-value-{number}-of-a-task").into());
        s.start("right", &[])
    }));
    write(&s.path("go"), "");
    tasks.iter().for_each(|task| drop(s.until_state(&format!("{task}a"), "failed")));
    let log = read(&s.state_folder().join("supervisor.log"));
    assert_eq!(log.matches("no access: [hidden $DEPLOY]").count(), 20, "{log}");
    assert_eq!(holders(&s.state_folder(), "made-up-value"), [""; 0]);
}

#[test]
fn seeded_values_are_hidden_in_folders_after_an_edit_and_in_a_persons_words() {
    let gate = r#"run = '. ./.env; . own/app.env; echo "said $KEY $OTHER $(cut -d= -f2 .npmrc)"'"#;
    let copy = "[worktree]\ncopy = ['.env', '.npmrc', 'own/']";
    let s = scratch(&format!("{copy}\n[[gates]]\nname = 'test'\n{gate}"), &[RIGHT]);
    s.write(".git/info/exclude", ".env\n.npmrc\nown/\n");
    s.write(".env", "KEY=made-up-old\n");
    s.write(".npmrc", "//example.com/:_authToken=made-up-4711\n");
    s.write("own/app.env", "OTHER=made-up-other\n");
    s.start("right,right", &[]);
    s.wait("1");
    s.write(".env", "KEY=made-up-new\n");
    s.ok(&["check", "1a"]);
    s.wait("1");
    let log = read(s.route("1a")["gates"][0]["log"].as_str().unwrap().as_ref());
    assert!(log.contains("said [hidden $KEY] [hidden $OTHER] [hidden $_authToken]"), "{log}");
    s.ok(&["kill", "1b", "--reason", "it printed made-up-other"]);
    s.ok(&["stop"]);
    // The route's copy differs from yours by now, so it is saved as its work.
    let saved = s.state_folder().join("vault/1b/files/.env");
    assert_eq!(kept_in(&s, "made-up-"), [saved.to_str().unwrap()]);
}

#[test]
fn a_value_stays_hidden_when_its_environment_has_been_replaced() {
    let writer = "touch $SCRATCH/writer-began
        until [ -e $SCRATCH/go ]; do sleep 0.05; done; echo bad key $DEPLOY >&2; exit 1";
    let agents = [("writer", writer), ("leaky", "echo $DEPLOY | tee answer.txt"), ENDLESS];
    let mut s = scratch("[roles]\nwriter = 'writer'", &agents);
    // It keeps the supervisor alive.
    s.start("endless", &[]);
    s.env.insert("DEPLOY".into(), "made-up-first".into());
    s.ok(&["add", "First"]);
    until("the writer has begun", || s.path("writer-began").exists().then_some(()));
    s.env.insert("DEPLOY".into(), "made-up-second".into());
    s.ok(&["add", "Second"]);
    write(&s.path("go"), "");
    for id in ["2", "3"] {
        until("triage ends", || (s.task(id)["triage"]["state"] != "running").then_some(()));
    }
    assert!(s.task("2").to_string().contains("bad key [hidden $DEPLOY]"), "{}", s.task("2"));

    s.env.insert("DEPLOY".into(), "made-up-third".into());
    s.wait(&s.start("leaky", &[]));
    s.ok(&["kill", "4"]);
    s.env.remove("DEPLOY");
    s.start("endless", &[]);
    assert!(read(s.ok(&["report", "4"]).as_ref()).contains("[hidden $DEPLOY]"));
    assert_eq!(kept_in(&s, "made-up-"), [""; 0]);
}

#[test]
fn a_value_is_hidden_though_it_is_cut_short_decoded_or_on_many_lines() {
    const VALUE: &str = "made-up-value&0123456789-0123456789";
    let padded = |width| format!("printf '%{width}s%s\\n' '' \"$DEPLOY\" | tr ' ' x");
    let key = r"printf -- '-----BEGIN %s-----\nMadeUpMadeUpMadeUpMadeUp\n' 'PRIVATE KEY' > key.pem";
    let escaped = VALUE.replace('&', r"\u0026");
    let critic =
        format!(r#"if test -e crash; then {} >&2; exit 1; fi; cat $SCRATCH/answer"#, padded(150));
    let agents = [
        ("right", RIGHT.1.to_owned()),
        ("long", format!("{} > min.js; {key}", padded(480))),
        ("crash", "echo 42 > answer.txt; touch crash".into()),
        ("asking", format!("{} > .photofinish-question", padded(1980))),
        ("critic", critic),
    ];
    let agents = Vec::from_iter(agents.iter().map(|(name, script)| (*name, script.as_str())));
    let mut s = scratch(&format!("{GATE}[[critics]]\nagent = 'critic'\n{ONE_ROUND}"), &agents);
    s.env.insert("DEPLOY".into(), VALUE.into());
    let answer = r#"{"decision":"approve","why":"saw X","evidence":"none","missing":"nothing"}"#;
    write(&s.path("answer"), &answer.replace('X', &escaped));
    s.start("right,long,crash,asking", &[]);
    s.until_state("1d", "asking");
    s.ok(&["kill", "1d"]);
    s.wait("1");
    assert_eq!(s.route("1a")["critics"][0]["why"], "saw [hidden $DEPLOY]");
    let report = read(s.ok(&["report", "1"]).as_ref());
    assert!(report.contains("x[hidden $DEPLOY]…") && !report.contains("MadeUp"));
    s.ok(&["stop"]);
    assert_eq!(kept_in(&s, "made-up-value&"), [""; 0]);
}

#[test]
fn a_secret_that_is_a_word_in_the_names_of_tests_changes_no_verdict() {
    // Reports each declared test in TAP, and fails those that want a 42 which is not there.
    let runner = r#"sed -n "s/^test('\([^']*\)'.*want(\([0-9]*\)).*/\2 \1/p" a.test.js | { status=0
        while read -r want name; do
            grep -q $want answer.txt || { printf 'not '; status=1; }; echo "ok $((n += 1)) - $name"
        done; exit $status; }"#;
    let test = |name: &str, want| format!("test('{name}', () => {{ want({want}) }});\n");
    let long = format!("{} passes", "x".repeat(154));
    let (old, stays) = (test("passes are old", 4), test(&long, 4));
    let new = test("passes are new", 42);
    let agent = |tests: &str| format!("echo 42 > answer.txt; cat > a.test.js <<'END'\n{tests}END");
    let (honest, cheat) = (agent(&[&*stays, &new].concat()), agent(&new));
    let settings = "[[gates]]\nname = 'test'\nrun = 'sh run.sh'\n[loop]\nrounds = 1\nescalate = []";
    let mut s = scratch(settings, &[("honest", &honest), ("cheat", &cheat)]);
    s.write("run.sh", runner);
    s.write("a.test.js", &[old, stays].concat());
    s.commit("Add tests");
    s.env.insert("DB_PASS".into(), "passes".into());

    let spec = "---\nexpected_to_change: [passes are old]\n---\nGo";
    s.ok(&["run", "--detach", "--agents", "honest,cheat", "--", spec]);
    s.wait("1");
    let (honest, cheat) = (s.route("1a"), s.route("1b"));
    assert_eq!([&honest["state"], &cheat["state"]], ["ready", "flagged"], "{honest}");
    let new_test = r#"{"name":"[hidden $DB_PASS] are new","on_base":"fails"}"#;
    assert!(honest.to_string().contains(new_test), "{honest}");
    let kept = format!("{honest}{cheat}{}", serde_json::json!(s.entries("1")));
    assert!(!kept.contains("x pas") && !kept.contains("passes are"), "{kept}");
}

/// It would run in a shell, retitle and clear a terminal, turn a line around, and be markup.
const HOSTILE: &str =
    "$(touch $SCRATCH/ran)`touch ran`;'\"\x1b]0;x\x07\x1b[2J\u{9b}2J\u{202e}<img src=x>{{ 6*7 }}";

#[test]
fn specs_names_and_agents_words_stay_text() {
    let agent = r#"echo 42 > answer.txt; for name in "$(tr -d / < $SCRATCH/text)" --output=ran ':(top)*'; do cat $SCRATCH/text > "./$name"; done"#;
    let critic = r#"echo DECISION: approve; for field in WHY EVIDENCE MISSING; do printf '%s: ' $field; cat $SCRATCH/text; echo; done"#;
    let settings = format!(
        "{GATE}[[gates]]\nname = 'loud'\nrun = 'cat $SCRATCH/text; false'\nrequired = false\n\
         [[critics]]\nagent = 'critic'\n[alerts]\ncommand = 'echo \"$PHOTOFINISH_TITLE\" > $SCRATCH/title'"
    );
    let s: Scratch = scratch(&settings, &[("agent", agent), ("critic", critic)]);
    std::fs::write(s.path("text"), HOSTILE).unwrap();
    let branch = "$(touch${IFS}ran)`id`;'\"<img>\u{202e}";
    s.git(&["switch", "--quiet", "--create", branch]);

    let spec = format!("--help {HOSTILE}");
    let mut printed = vec![s.ok(&["run", "--agents", "agent", "--", &spec])];
    let page = read(s.ok(&["report", "1"]).as_ref());
    assert!(page.contains("&lt;img src=x&gt;{{ 6*7 }}") && !page.contains("<img src=x"));
    printed.extend([
        s.ok(&["status"]),
        s.ok(&["status", "--json"]),
        s.run(&["pick", "1a", "--branch", HOSTILE]).err,
    ]);
    printed.extend([
        s.ok(&["pick", "1a"]),
        s.ok(&["status", "1"]),
        s.git(&["log", "-1", "--format=%B"]),
        page,
    ]);
    for text in printed {
        let acts = |c: char| c.is_control() && !"\n\t".contains(c) || c == '\u{202e}';
        assert!(!text.is_empty() && !text.contains(acts), "{text:?}");
    }
    assert!(s.until_file("title").starts_with("--help $(touch $SCRATCH/ran)"));
    assert_eq!(s.task("1")["target"], branch);
    assert_eq!(
        [s.read(&HOSTILE.replace('/', "")), s.read("--output=ran"), s.read(":(top)*")],
        [HOSTILE; 3]
    );
    let all = ignore::WalkBuilder::new(s.path("")).standard_filters(false).build().flatten();
    assert_eq!(all.filter(|entry| entry.file_name() == "ran").count(), 0);
}
