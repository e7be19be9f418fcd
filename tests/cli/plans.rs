//! Plans: each task to a fresh agent, merged in order, and reviewed as a whole.

use serde_json::json;

use crate::scratch;
use crate::support::processes::kill_9;
use crate::support::{Scratch, is_alive, read, until, write};

const PLAN: &str = "# Café menu

Prices are in euros.

## Task 1: tea
Complexity: low

Brew it.

## Task 2: cake

Bake it.

## Task 3: tray
Depends on: 1, 2
Complexity: high

Carry them.
";
const SETTINGS: &str = "[roles]\nbuilders = ['cook']\n[complexity]\nlow = 'cook:small'\nhigh = 'cook:large'
[[gates]]\nname = 'test'\nrun = 'test ! -e burnt'\n[[critics]]\nagent = 'judge'\n[loop]\nescalate = []";
/// Makes the file that its title names, after running `$SCRATCH/TITLE.sh` if that exists.
const COOK: (&str, &str) = (
    "cook",
    r#"dish=$(head -1 $PHOTOFINISH_PROMPT_FILE | cut -c3-); echo "$dish" >> $SCRATCH/started
       cp $PHOTOFINISH_PROMPT_FILE "$SCRATCH/$dish.told"; echo $$ > "$SCRATCH/$dish.pid"
       await() { until [ -e $SCRATCH/$1 ]; do sleep 0.05; done; }
       if [ -e "$SCRATCH/$dish.sh" ]; then . "$SCRATCH/$dish.sh"; fi
       echo "$PHOTOFINISH_MODEL:" $(ls *.txt) > "$dish.txt""#,
);
const JUDGE: (&str, &str) = (
    "judge",
    r"cp $PHOTOFINISH_PROMPT_FILE $SCRATCH/judged-$PHOTOFINISH_ROUTE
      printf 'DECISION: approve\nWHY: fine\nEVIDENCE: confirmed answer.txt:1\nMISSING: nothing\n'",
);

/// A plan under way, with these scripts for its tasks.
fn started(scripts: &[(&str, &str)]) -> Scratch {
    let s = scratch(SETTINGS, &[COOK, JUDGE]);
    scripts.iter().for_each(|(dish, script)| write(&s.path(&format!("{dish}.sh")), script));
    write(&s.path("plan.md"), &format!("\u{feff}{}", PLAN.replace('\n', "\r\n")));
    assert_eq!(s.ok(&["run", "--plan", "../plan.md", "--detach"]), "1");
    s
}

fn until_part(s: &Scratch, index: usize, state: &str) {
    until(state, || (s.task("1")["parts"][index]["state"] == state).then_some(()));
}

fn runs(s: &Scratch, dish: &str) -> usize {
    read(&s.path("started")).lines().filter(|line| *line == dish).count()
}

#[test]
fn independent_tasks_run_at_once_and_the_whole_is_reviewed_and_picked() {
    let s = started(&[("tea", "await cake.pid"), ("cake", "await tea.pid")]);
    assert_eq!(s.wait("1"), 0);
    let told = read(&s.path("tea.told"));
    assert!(told.contains("Brew it.") && told.contains("Prices are in euros."), "{told}");
    assert!(!told.contains("Bake") && !told.contains("Carry"), "{told}");
    let whole = read(&s.path("judged-1a"));
    assert!(
        ["Carry them.", "b/tea.txt", "b/cake.txt", "b/tray.txt"]
            .iter()
            .all(|it| whole.contains(it))
    );
    assert!(["2a", "3a", "4a"].iter().all(|part| s.path(&format!("judged-{part}")).exists()));
    assert_eq!(s.git(&["rev-list", "--count", "main..photofinish/plan-1"]), "3");
    assert_eq!(s.git(&["rev-list", "--count", "main"]), "1", "nothing lands without a pick");

    s.ok(&["pick", "1a"]);
    assert_eq!(s.read("tea.txt"), "small: answer.txt\n");
    assert_eq!(s.read("cake.txt"), ": answer.txt\n");
    assert_eq!(s.read("tray.txt"), "large: answer.txt cake.txt tea.txt\n");
    assert_eq!(s.git(&["log", "-1", "--format=%s"]), "Café menu");
}

#[test]
fn after_a_crash_and_a_stop_no_finished_task_is_done_again() {
    let s = started(&[("cake", "await go")]);
    until_part(&s, 0, "merged");
    kill_9(s.supervisor());
    let cake = s.until_file("cake.pid");
    s.ok(&["stop"]);
    assert!(!is_alive(&cake));
    write(&s.path("go"), "");
    s.ok(&["restore", "1a"]);
    assert_eq!(s.wait("1"), 0);
    assert_eq!([runs(&s, "tea"), runs(&s, "cake"), runs(&s, "tray")], [1, 2, 1]);
    assert_eq!(s.status()["tasks"].as_array().unwrap().len(), 4);
}

#[test]
fn a_task_that_conflicts_is_begun_again_on_what_was_merged() {
    let s = started(&[
        ("tea", "await cake.pid; echo tea >> answer.txt"),
        ("cake", "await go; echo cake >> answer.txt"),
    ]);
    until_part(&s, 0, "merged");
    write(&s.path("go"), "");
    assert_eq!(s.wait("1"), 0);
    assert_eq!(s.git(&["show", "photofinish/plan-1:answer.txt"]), "41\ntea\ncake");
    assert_eq!((runs(&s, "cake"), &s.task("3")["state"]), (2, &json!("closed")));
}

#[test]
fn a_failed_task_holds_back_what_depends_on_it_until_a_person_mends_it() {
    let s = started(&[("cake", "touch burnt")]);
    assert_eq!(s.wait("1"), 1);
    let reason = s.route("1a")["reason"].to_string();
    assert!(reason.contains("part 2 (cake) needs you: 3a is failed"), "{reason}");
    assert_eq!(runs(&s, "tray"), 0);
    s.run(&["send", "1a", "Go on"]).fails(1, "no files until every part");
    write(&s.path("cake.sh"), "rm burnt");
    s.ok(&["send", "3a", "Less heat"]);
    assert_eq!(s.wait("1"), 0);
}

#[test]
fn a_part_lands_only_on_the_plans_branch_and_an_empty_one_can_be_passed() {
    let s = started(&[("cake", "exit")]);
    assert_eq!(s.wait("1"), 1);
    s.run(&["pick", "3a", "--override", "x", "--branch", "aside"]).fails(1, "lands only on");
    s.ok(&["pick", "3a", "--override", "we have cake"]);
    assert_eq!(s.wait("1"), 0);
    assert_eq!(s.git(&["rev-list", "--count", "main..photofinish/plan-1"]), "2");
}

#[test]
fn killing_a_plan_ends_its_parts() {
    let s = started(&[("tea", "await never"), ("cake", "await never")]);
    let agents = [s.until_file("tea.pid"), s.until_file("cake.pid")];
    s.ok(&["kill", "1"]);
    assert!(agents.iter().all(|pid| !is_alive(pid)));
    assert!(["1", "2", "3"].iter().all(|id| s.task(id)["state"] == "closed"));
}

#[test]
fn a_cycle_is_named_and_starts_nothing() {
    let s = scratch(SETTINGS, &[COOK, JUDGE]);
    write(&s.path("plan.md"), &PLAN.replace("Brew it.", "Depends on: tray"));
    s.run(&["run", "--plan", "../plan.md"]).fails(2, "cycle: 1 → 3 → 1");
    assert_eq!(s.status()["tasks"], json!([]));
}

#[test]
fn freeing_a_gate_of_the_plan_frees_it_in_the_parts_under_way() {
    let s = started(&[("tea", "await go"), ("cake", "await go")]);
    until_part(&s, 1, "running");
    s.ok(&["free", "2", "test"]);
    s.ok(&["free", "1", "test"]);
    assert_eq!(s.route("3a")["gates"][0]["free"], true);
}
