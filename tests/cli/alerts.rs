//! The alert command runs once for each moment at which a person is needed.

use crate::support::{Scratch, until, write};
use crate::{GATE, scratch};

const ALERTS: &str = r#"
[loop]
rounds = 1
escalate = []
[alerts]
command = 'echo "$PHOTOFINISH_ALERT: $PHOTOFINISH_MESSAGE ($PHOTOFINISH_TITLE)" >> $SCRATCH/alerts'
"#;

fn alerts(s: &Scratch, count: usize) -> String {
    until("the alerts are sent", || {
        Some(s.until_file("alerts")).filter(|all| all.lines().count() >= count)
    })
}

#[test]
fn a_question_a_pick_and_a_failure_alert_once_each() {
    let agent = r#"case $PHOTOFINISH_ROUND in
        1) printf '\033]7501;state=blocked\007\033]7501;state=blocked:kind=question\007'
           until [ -e $SCRATCH/alerts ]; do sleep 0.05; done; echo 42 > answer.txt;;
        *) echo 0 > answer.txt;;
    esac"#;
    let s = scratch(&format!("{GATE}{ALERTS}"), &[("a", agent)]);
    s.ok(&["run", "$(false)", "--agents", "a"]);
    alerts(&s, 2);
    // An edit by hand is checked again, but calls nobody.
    write(&s.worktree("1a").join("note"), "");
    until("the edit is checked", || {
        Some(s.route("1a")).filter(|route| route["diff"]["files"] == 2 && route["state"] == "ready")
    });
    s.ok(&["send", "1a", "Break it"]);
    let expected = "asking: 1a is asking ($(false))\n\
        pick: task 1 needs its pick: 1a leads ($(false))\n\
        failed: no route of task 1 is ready ($(false))";
    assert_eq!(alerts(&s, 3), expected);
}
