//! What keys and the mouse do, and what the dashboard asks of the supervisor for them.

use photofinish::app::{Answer, Call};
use photofinish::client::Update;
use photofinish::config::Untrusted;
use photofinish::model::*;
use photofinish::protocol::Notice;
use photofinish::protocol::screen::Input;
use terminput::{MouseButton, MouseEventKind, ScrollDirection};

use crate::rig::Rig;
use crate::screens::{LARGE, SMALL};
use crate::story::{Story, TASK, diff, id, measurements, outcome, plan};

fn selected(rig: &Rig) -> RouteId {
    rig.app.open.as_ref().unwrap().selected
}

fn numbered(lines: usize) -> String {
    (0..lines).map(|number| format!("line {number}.\r\n")).collect()
}

#[test]
fn only_a_plan_that_is_shown_and_trusted_is_approved() {
    let (mut rig, plan) = (Rig::on(SMALL, &Story::inbox()), plan(&["claude"]));
    assert_eq!(rig.press("a").orders(), []);
    let file = Untrusted { path: "a.toml".into(), digest: "d1".into(), commands: Vec::new() };
    rig.propose(plan.clone(), Some(file));
    assert_eq!(rig.press("a").orders(), []);
    assert!(matches!(&rig.press("t").calls[..], [Call::Propose(_, _, Some(d))] if d == "d1"));
    rig.propose(plan.clone(), None);
    assert_eq!(rig.press("a").orders(), [Order::Approve(Box::new(plan))]);
}

#[test]
fn a_kill_typed_right_after_approval_does_not_decline_the_task() {
    let (mut rig, plan) = (Rig::on(LARGE, &Story::inbox()), plan(&["claude", "codex"]));
    rig.propose(plan.clone(), None);
    assert_eq!(rig.press("a2x").orders().len(), 1);
    let story = Story::started(plan, 0);
    rig.terminals = Rig::on(LARGE, &story).terminals;
    rig.follow(&story);
    assert_eq!(rig.orders(), [Order::Kill(id(1), None)]);
}

#[test]
fn undo_waits_for_the_kill_to_finish() {
    let mut rig = Rig::on(SMALL, &Story::under_way());
    assert_eq!(rig.press("3x1u").orders(), [Order::Kill(id(2), None)]);
    rig.answer(Answer::Ordered(TASK, Order::Kill(id(2), None), Ok(())));
    assert_eq!(rig.orders(), [Order::Restore(id(2))]);
    assert_eq!(rig.press("u").orders(), []);
}

#[test]
fn a_new_leader_is_selected_unless_the_person_is_looking_at_a_live_route() {
    for (keys, expected) in [("3", id(0)), ("2", id(1))] {
        let mut rig = Rig::on(SMALL, &Story::under_way());
        rig.press(keys).follow(&Story::decided());
        assert_eq!(selected(&rig), expected);
    }
}

#[test]
fn a_flagged_route_lands_only_with_a_reason() {
    let mut rig = Rig::on(SMALL, &Story::decided());
    assert_eq!(rig.press("2p\r").orders(), []);
    let pick = Pick { route: id(1), branch: Some("try".into()), overridden: Some("fine".into()) };
    assert_eq!(rig.press("fine\ttry\r").orders(), [Order::Pick(pick)]);
    // A passphrase for the commit is not a row of commands.
    assert_eq!(rig.press("xq").orders(), []);
}

#[test]
fn one_key_waives_a_gate_that_is_red_on_the_base() {
    let mut rig = Rig::on(SMALL, &Story::started(plan(&["claude"]), 1));
    assert_eq!(rig.press("w").orders(), [Order::Waive("test".into())]);
}

#[test]
fn space_visits_all_that_needs_a_person() {
    let story = Story::under_way();
    let mut rig = Rig::on(SMALL, &story);
    let inbox = TaskSummary { id: TaskId(4), ..Story::inbox().task.summary() };
    rig.app.update(Update::List(vec![story.task.summary(), inbox]));
    let visited = [(); 4].map(|()| selected(rig.press(" ")).to_string());
    assert_eq!(visited, ["3c", "3b", "4a", "3c"]);
}

#[test]
fn feedback_survives_a_refusal_and_escape() {
    let mut rig = Rig::on(SMALL, &Story::under_way());
    let order = rig.press("fWrap it\r").orders().remove(0);
    assert_eq!(order, Order::Send(id(0), "Wrap it".into()));
    rig.answer(Answer::Ordered(TASK, order.clone(), Err(Problem::new("3a is being stopped"))));
    rig.find("3a is being stopped");
    assert_eq!(rig.press("\x1bf\r").orders(), [order]);
}

#[test]
fn stale_evidence_shows_no_pass() {
    let mut rig = Rig::on(LARGE, &Story::under_way());
    rig.press("4z");
    for _ in 0..3 {
        rig.press(if rig.text().contains("stale") { "\t" } else { "\t\t" }).find("stale");
        rig.lacks("✓");
    }
}

#[test]
fn a_pty_is_resized_only_by_zoom_and_only_what_is_visible_is_watched() {
    let mut rig = Rig::on(LARGE, &Story::under_way());
    rig.notices.clear();
    rig.press("\t\t2c\x1b3\r\x11").follow(&Story::decided());
    assert!(!rig.notices.iter().any(|notice| matches!(notice, Notice::Resize(..))));
    assert_eq!(rig.terminals[0].size().cols, 46);
    rig.press("2z");
    assert_eq!((rig.terminals[0].size().cols, rig.terminals[1].size().cols), (46, 196));
    assert_eq!(Vec::from_iter(rig.interest.terminals.keys()), [&id(1)]);
    rig.press("\x1b\x1b");
    assert_eq!((rig.interest.task, rig.interest.terminals.len()), (None, 0));
}

#[test]
fn a_terminal_is_scrolled_searched_and_copied() {
    for size in [LARGE, SMALL] {
        let mut rig = Rig::on(size, &Story::under_way());
        rig.print(0, &numbered(300));
        rig.settle();
        let bottom = rig.find("line 299.");
        rig.mouse(MouseEventKind::Scroll(ScrollDirection::Up), bottom);
        rig.lacks("line 299.");
        rig.press("jjj").find("line 299.");
        rig.lacks("scrolled back");

        let (x, y) = rig.press("/ne 17.\r").find("line 17.");
        assert_eq!(rig.cells[(x + 2, y)].fg, rig.theme.leader);
        rig.mouse(MouseEventKind::Down(MouseButton::Left), (x + 5, y));
        rig.mouse(MouseEventKind::Drag(MouseButton::Left), (x + 3, y + 1));
        rig.mouse(MouseEventKind::Up(MouseButton::Left), (x + 3, y + 1));
        assert_eq!(rig.copied, ["17.\nline"]);
        rig.press("G").find("line 299.");
    }
}

#[test]
fn the_mouse_selects_unless_the_agent_wants_it() {
    let mut rig = Rig::on(LARGE, &Story::under_way());
    rig.print(2, "\x1b[?1000hClick here");
    rig.settle();
    let (x, y) = rig.find("Click here");
    rig.mouse(MouseEventKind::Down(MouseButton::Left), (x + 6, y));
    assert_eq!(selected(&rig), id(2));
    let (x, y) = rig.press("\r").find("Click here");
    rig.mouse(MouseEventKind::Down(MouseButton::Left), (x + 6, y));
    let Some(Notice::Input(_, Input::Mouse(event))) = rig.notices.last() else { panic!() };
    assert_eq!((event.column, event.row), (6, 2));
}

#[test]
fn a_diff_has_syntax_colours_and_changed_words() {
    let rig = Rig::on(LARGE, &Story::under_way());
    let (property, value) = (rig.find("white-space: normal"), rig.find("normal;"));
    let (property, value) = (&rig.cells[property], &rig.cells[value]);
    assert_eq!((property.fg, property.bg), (rig.theme.name, rig.theme.added_line));
    assert_eq!((value.fg, value.bg), (rig.theme.constant, rig.theme.added_word));
}

#[test]
fn no_text_becomes_a_control_code() {
    const CODES: &str = "a\x1b]52;c;aGk=\x07\u{9b}2J\rb";
    let mut story = Story::started(plan(&[CODES]), 0);
    (story.task.spec.title, story.task.spec.text) = (CODES.into(), CODES.into());
    story.report(0, Duty::Agent, Event::Agent(AgentEvent::Asks(CODES.into())));
    let mut rig = Rig::on(LARGE, &story);
    rig.app.update(Update::Diff(id(0), diff(CODES, CODES)));
    rig.settle();
    rig.find("+ a␛]52");
    for keys in ["", "c", "f"] {
        rig.press(keys).input(Input::Paste(CODES.into()));
        assert!(!rig.cells.content.iter().any(|cell| cell.symbol().contains(char::is_control)));
    }
}

#[test]
fn a_good_citation_opens_its_line_of_the_diff_and_a_bad_one_is_marked() {
    let story = Story::decided();
    let mut rig = Rig::on(SMALL, &story);
    rig.app.update(Update::Diff(id(0), diff("public/style.css", "  overflow-wrap: anywhere;")));
    rig.press("\t\t\t").find("unverified card.css:9 ✗ there is no card.css:9");
    rig.press("i").find("public/style.css:12 · citation 1 of 1");
    rig.find(" 12 +   overflow-wrap: anywhere;");
    assert_eq!(rig.app.open.as_ref().unwrap().cited_row, Some(3));
}

#[test]
fn each_new_need_rings_once_and_stays_in_the_title() {
    let mut story = Story::started(plan(&["claude"]), 0);
    let mut rig = Rig::on(LARGE, &story);
    for question in ["May I?", "May I, please?"] {
        story.report(0, Duty::Agent, Event::Agent(AgentEvent::Asks(question.into())));
        rig.follow(&story);
    }
    assert_eq!(rig.alerts, ["site: 3a is asking"]);
    assert_eq!(rig.app.title(), "▲ 3a is asking · site · photofinish");
}

#[test]
fn cost_and_a_stall_are_shown_on_the_route() {
    let mut story = Story::started(plan(&["claude", "codex"]), 0);
    let tokens = Usage { input: Some(41_000), output: Some(1_200), ..Usage::default() };
    for (route, usage) in
        [(0, Usage { cost: Some(Cost::from_dollars(0.42)), ..tokens }), (1, tokens)]
    {
        for event in [
            AgentEvent::Opens(None),
            AgentEvent::Delivery(Delivery::Taken),
            AgentEvent::Counted { id: None, usage },
        ] {
            story.report(route, Duty::Agent, Event::Agent(event));
        }
    }
    story.report(1, Duty::Agent, Event::Agent(AgentEvent::Stalled(true)));
    let rig = Rig::on(LARGE, &story);
    for text in [
        "$0.42 · round 1",
        "42k tokens · round 1",
        "at least $0.42",
        "WORKING, STALLED",
        "no file for 10m",
    ] {
        rig.find(text);
    }
}

#[test]
fn a_key_right_behind_escape_is_not_lost() {
    let mut rig = Rig::on(LARGE, &Story::decided());
    rig.press("L").input(Input::parse_from(b"\x1b2").unwrap().unwrap());
    assert_eq!((rig.app.layers.len(), selected(&rig)), (0, id(1)));
}

#[test]
fn a_pull_request_is_asked_for_only_after_its_own_key() {
    let mut rig = Rig::on(SMALL, &Story::decided());
    rig.press("1p\x10").find("Push 3a and open a pull request?");
    assert_eq!(rig.press("\x10\r").orders().len(), 1);

    let mut rig = Rig::on(SMALL, &Story::decided());
    rig.press("1p\x10\r");
    let asked = |call: &_| matches!(call, Call::PullRequest(_));
    assert!(rig.calls.iter().any(asked));
    assert_eq!(rig.orders(), []);
    rig.find("Asking GitHub");
    rig.press("q").find("q again detaches");
    assert!(
        !rig.notices.iter().any(|it| matches!(it, Notice::Input(..))),
        "no key reaches the agent"
    );
    rig.answer(Answer::PullRequest(TASK, Err(Problem::new("gh is not logged in"))));
    rig.find("gh is not logged in");
    rig.lacks("Asking GitHub");
}

#[test]
fn a_task_is_called_closed_only_once_its_work_is_saved() {
    let mut story = Story::under_way();
    story.obey(Order::Close(None));
    story.retire(0);
    let mut rig = Rig::on(SMALL, &story);
    rig.find("Closing the task: saving the work of 3b, 3c, 3d…");
    (1..4).for_each(|route| story.retire(route));
    rig.follow(&story);
    rig.find("This task is closed · u restores");
}

#[test]
fn the_shot_in_view_is_one_with_a_new_defect_rather_than_an_old_one() {
    let mut story = Story::started(plan(&["claude"]), 0);
    let mut measured = measurements(outcome(0), true);
    let [.., Measurement::Shot(desktop), Measurement::Shot(phone), _] = &mut measured[..] else {
        panic!("both viewports are shot")
    };
    desktop.findings = phone.findings.clone();
    story.hand_in(0, measured);
    Rig::on(LARGE, &story).find("/contact 1600×1000");
}
