use super::*;

const PLAN: &str = "# Café checkout

## Goal

Pay in one step.

### Task 1: Add the API
**Complexity:** high (it touches money)

```md
## Task 9: not a task
Depends on: 9
```

#### Notes
Keep it small.

### Task 2 – Menu, and prices
- Complexity: simple
- Depends on: none

### Task 3: Wire it up
Depends on: Task 1 (the API, of course) and #2.

## Out of scope

Refunds.
";

fn fault(plan: &str) -> String {
    Outline::parse(plan).unwrap_err().what
}

#[test]
fn tasks_are_cut_out_with_their_fields_and_the_rest_is_the_spec() {
    let outline = Outline::parse(PLAN).unwrap();
    let parts = outline.parts.iter().map(|it| (it.to_string(), it.after.clone(), it.complexity));
    assert_eq!(
        Vec::from_iter(parts),
        [
            ("1 (Add the API)".into(), vec![], Complexity::High),
            ("2 (Menu, and prices)".into(), vec![], Complexity::Low),
            ("3 (Wire it up)".into(), vec![0, 1], Complexity::Medium),
        ]
    );
    assert_eq!(
        outline.spec,
        "# Café checkout\n\n## Goal\n\nPay in one step.\n\n## Out of scope\n\nRefunds."
    );
    assert!(outline.parts[0].text.ends_with("Depends on: 9\n```\n\n#### Notes\nKeep it small."));
}

#[test]
fn a_brief_holds_one_task_and_the_spec() {
    let brief = Outline::parse(PLAN).unwrap().brief(0);
    assert!(brief.contains("Keep it small") && brief.contains("Refunds."), "{brief}");
    assert!(!brief.contains("Wire") && !brief.contains("Menu"), "{brief}");
}

#[test]
fn plain_sections_are_tasks_that_can_be_named_by_title_or_range() {
    let plan =
        "## Menu, and prices\n## Cart\nDepends on: menu, and prices\n## Pay\nDepends on: tasks 1-2";
    let after = Vec::from_iter(Outline::parse(plan).unwrap().parts.into_iter().map(|it| it.after));
    assert_eq!(after, [vec![], vec![0], vec![0, 1]]);
}

#[test]
fn a_dependency_is_found_however_it_is_written() {
    for second in [
        "Wire\n**Complexity:** low | **Depends on:** 1",
        "Wire\nComplexity: high. Depends on: Step 1",
        "Wire\nDepends on Task 1",
        "Wire\n**Prerequisites:** Task 1",
        "Wire\nIt requires task 1, which has the types.",
        "Wire (depends on 1)",
        "Wire\nCall the API.\nDepends on: 1\n---",
        "Wire\n### Task 2.1\nDepends on: 1.2\n### Task 2.2\nDepends on: 2.1",
    ] {
        let plan = format!(
            "## Overview\n## Task 1: API\nIt requires 2 tries.\n### Task 1.2\n## Task 2: {second}"
        );
        let outline = Outline::parse(&plan).unwrap();
        let after = Vec::from_iter(outline.parts.into_iter().map(|part| part.after));
        assert_eq!(
            (after, outline.spec.as_str()),
            (vec![vec![], vec![0]], "## Overview"),
            "{second}"
        );
    }
    let steps =
        Outline::parse("## Overview\n## Step 1: API\n## Step 2: UI\nDepends on: 1").unwrap();
    assert_eq!((steps.parts.len(), &steps.parts[1].after), (2, &vec![0]));
}

#[test]
fn each_fault_is_named() {
    assert_eq!(fault("Just prose"), "the plan has no tasks");
    assert_eq!(
        fault("## 1. A\nDepends on: 2\n## 2. B\nDepends on: 3\n## 3. C\nDepends on: 2"),
        "the plan's tasks depend on each other in a cycle: 2 → 3 → 2"
    );
    assert!(fault("## 1. A\nDepends on: 1").ends_with("1 → 1"));
    assert_eq!(fault("## 1. A\nDepends on: 7"), "task 1 depends on `7`, which is not in the plan");
    assert_eq!(
        fault("## 1. A\nDepends on:\n- 2\n## 2. B"),
        "task 1 does not say what it depends on"
    );
    assert_eq!(fault("## 1. A\nComplexity: epic"), "task 1 has the complexity `epic`");
    assert_eq!(fault("## Task 1\n## Task 1"), "the plan has two tasks numbered 1");
    assert_eq!(fault(&"## Part\n".repeat(MAX_PARTS + 1)), "a plan has at most 100 tasks");
}
