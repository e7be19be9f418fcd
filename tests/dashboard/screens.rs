//! Every screen as text, in a large window and a small one.

use photofinish::app::Answer;
use photofinish::client::Update;
use photofinish::config::Untrusted;
use photofinish::model::*;

use crate::rig::Rig;
use crate::story::{Story, TASK, id, measurements, outcome, plan};
use crate::support::Scratch;

pub const LARGE: (u16, u16) = (200, 50);
pub const SMALL: (u16, u16) = (80, 24);

/// Also draws the screen in windows too small for it, which must not panic.
pub fn snapshot(name: &str, screen: impl Fn((u16, u16)) -> Rig) {
    for (width, height) in [LARGE, SMALL] {
        let mut rig = screen((width, height));
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{name}_{width}x{height}"), rig.text());
        });
        for (width, height) in [(0, 0), (1, 1), (3, 40), (7, 7), (200, 3), (24, 9)] {
            rig.cells.resize(ratatui::layout::Rect::new(0, 0, width, height));
            rig.settle();
        }
    }
}

fn after(name: &str, story: &Story, keys: &str) {
    snapshot(name, |size| {
        let mut rig = Rig::on(size, story);
        rig.press(keys);
        rig
    });
}

fn listing(size: (u16, u16), stories: &[Story]) -> Rig {
    let mut rig = Rig::new(size);
    let numbered = (1..).zip(stories).map(|(number, story)| {
        let mut summary = TaskSummary { id: TaskId(number), ..story.task.summary() };
        summary.leader = summary.leader.map(|leader| RouteId { task: summary.id, ..leader });
        summary
    });
    rig.app.update(Update::List(numbered.collect()));
    rig.settle();
    rig
}

fn picked() -> Story {
    let mut story = Story::decided();
    story.obey(Order::Pick(Pick { route: id(0), branch: None, overridden: None }));
    story
}

fn landed() -> Story {
    let mut story = picked();
    let commit = CommitId::new("c0ffee42".repeat(5));
    story.report(0, Duty::Commit, Event::Committed(Candidate { parent: commit.clone(), commit }));
    story.report(0, Duty::Advance, Event::Advanced);
    (0..4).for_each(|route| story.retire(route));
    story
}

#[test]
fn the_list() {
    let scratch = Scratch::new();
    scratch.write("package.json", r#"{"scripts": {"dev": "vite", "build": "vite build"}}"#);
    for file in ["package-lock.json", "index.html", "about.html", ".env.local"] {
        scratch.write(file, "");
    }
    scratch.write(".gitignore", ".env.local\n");
    scratch.commit("Add a site");
    for (name, agents) in [("list_empty_no_agent", &[][..]), ("list_empty", &["claude", "codex"])] {
        agents.iter().for_each(|agent| scratch.pretend(agent));
        let findings = Box::new(scratch.project().findings().unwrap());
        snapshot(name, |size| {
            let mut rig = listing(size, &[]);
            rig.answer(Answer::Findings(Ok(findings.clone())));
            rig
        });
    }
    let mut stories = [landed(), Story::decided(), Story::under_way(), Story::inbox()];
    let source = |kind, name| Source::new(kind, String::new(), name, None);
    stories[1].task.source = Some(source(SourceKind::Github, "acme/site#12"));
    stories[3].task.source = Some(Source { repeats: 40, ..source(SourceKind::Error, "telemetry") });
    snapshot("list", |size| listing(size, &stories));
    snapshot("new_task", |size| {
        let mut rig = listing(size, &stories);
        rig.press("nAdd a dark theme\nKeep the contrast.");
        rig
    });
}

#[test]
fn the_approval() {
    let approval = |size, untrusted| {
        let mut rig = Rig::on(size, &Story::inbox());
        rig.propose(plan(&["claude", "codex", "kimi"]), untrusted);
        rig
    };
    snapshot("approval", |size| approval(size, None));
    let commands = vec![("setup".into(), "npm ci".into()), ("gate test".into(), "npm test".into())];
    let file = Untrusted { path: "/site/.photofinish.toml".into(), digest: "d".into(), commands };
    snapshot("approval_untrusted", |size| approval(size, Some(file.clone())));
    snapshot("approval_error", |size| {
        let mut rig = Rig::on(size, &Story::inbox());
        let problem =
            Problem::usage("config.toml:3: unknown field `gate`").hint("did you mean `gates`?");
        rig.proposed(Err(problem));
        rig
    });
}

#[test]
fn the_routes() {
    after("red_base", &Story::started(plan(&["claude", "codex", "kimi"]), 1), "");
    let story = Story::under_way();
    after("under_way", &story, "");
    after("typing", &story, "3\r");
    after("diff_zoomed", &story, "\tz");
}

#[test]
fn the_evidence() {
    let story = Story::decided();
    after("critic", &story, "\t\t\t");
    after("shot", &story, "2\t\t\t\t");
    after("compare", &story, "c");
    after("compare_pictures", &story, "c\t");
    after("compare_code", &story, "c\t\ts\rKeep it on one line\r");
    after("compare_help", &story, "c?");
}

#[test]
fn the_ways_to_go_wrong() {
    let mut plan = plan(&["claude", "codex", "kimi", "gemini"]);
    for lane in &mut plan.lanes {
        (lane.first.rounds, lane.escalate) = (1, Vec::new());
    }
    plan.gates[0].required = false;
    let mut story = Story::started(plan, 0);
    story.hand_in(
        0,
        measurements(Outcome { wrote: vec!["coverage.xml".into()], ..outcome(1) }, true),
    );
    let setup = Outcome { tail: "npm error missing: left-pad@2".into(), ..outcome(1) };
    story.hand_in(1, vec![Measurement::SetupFailed(setup), Measurement::Complete]);
    let fault = CameraFault::Browser("no browser was found; install Chrome or Chromium".into());
    let gates = [outcome(1), outcome(0)].map(Measurement::Gate);
    story.hand_in(
        2,
        [&gates[..], &[Measurement::CameraFault(fault), Measurement::Complete]].concat(),
    );
    story.review(2, "perhaps");
    story.review(2, "perhaps");
    story.obey(Order::Kill(id(3), None));
    after("faults", &story, "\t\t");
}

#[test]
fn a_sandbox_error_and_a_change_on_the_users_side() {
    let mut story = Story::started(plan(&["claude", "codex"]), 0);
    let path = "/home/me/.tool/state";
    let denials = vec![Denial { what: path.into(), place: Some(path.into()) }];
    let tail = format!("cannot create {path}: Permission denied");
    story.hand_in(0, measurements(Outcome { denials, tail, ..outcome(1) }, false));
    let changes = vec!["your checkout changed: notes.md".into(), "the stash changed".into()];
    let job = story.task.jobs()[0];
    story.task.observe(job, Event::Disturbed(changes), &mut story.journal);
    after("sandbox_error", &story, "");
}

#[test]
fn the_landing() {
    after("confirm", &Story::decided(), "p");
    after("confirm_override", &Story::decided(), "2p\r");
    let mut story = picked();
    after("landing", &story, "\r");
    let problem =
        Problem::new("your edits to style.css are in the way").hint("commit or stash them");
    story.report(0, Duty::Commit, Event::Broke(problem));
    after("refused", &story, "");
    after("landed", &landed(), "");
}

#[test]
fn the_dialogs() {
    let story = Story::under_way();
    after("feedback", &story, "2fKeep the font size.");
    after("help", &story, "?");
    after("themes", &story, "T");
    after("palette", &story, ":kill");
}

#[test]
fn the_pagers() {
    let story = landed();
    snapshot("ledger", |size| {
        let mut rig = Rig::on(size, &story);
        rig.press("L").answer(Answer::Ledger(Some(TASK), 0, story.journal.entries.clone()));
        rig
    });
    snapshot("ledger_of_all", |size| {
        let mut entries = picked().journal.entries;
        for entry in &mut entries {
            entry.task = Some(TASK);
            entry.name = (entry.by == Actor::Person).then(|| "Zoë Test".into());
        }
        let mut rig = listing(size, &[picked()]);
        rig.press("L").answer(Answer::Ledger(None, 0, entries));
        rig
    });
    snapshot("log", |size| {
        let mut rig = Rig::on(size, &story);
        let lines = (1..=60).map(|number| format!("ok {number}")).collect();
        rig.press("o").answer(Answer::Log("gate.log".into(), Ok(lines)));
        rig
    });
}
