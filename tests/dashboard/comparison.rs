//! The rows that the compare screen and the report draw.

use std::collections::BTreeMap;

use photofinish::model::*;

use crate::story::*;

#[test]
fn rows_that_differ_come_first_and_stale_evidence_is_never_good() {
    let story = Story::under_way();
    let merges = BTreeMap::from([(id(1), Merge::Conflicts(vec!["a.css".into()]))]);
    let rows = story.task.run().unwrap().comparison(&merges).rows;
    let row = |label: &str| rows.iter().find(|row| row.label == label).unwrap();
    assert!(rows.is_sorted_by_key(|row| !row.differs));
    assert_eq!(row("findings").base.text, "▲ 1 defect");
    assert_eq!(row("merges").cells[1], Cell::new("✗ 1 conflict", Tone::Bad).note("a.css"));
    assert!(rows.iter().all(|row| row.cells[3].tone != Tone::Good));
}

#[test]
fn routes_with_one_tree_share_a_column() {
    let mut story = Story::started(plan(&["claude", "codex", "kimi"]), 0);
    for route in 0..3 {
        story.hand_in(route, measurements(outcome(0), false));
        story.review(route, "approve");
    }
    let mut run = story.task.run().unwrap().clone();
    run.routes[2] = Route { id: id(2), ..run.routes[0].clone() };
    let comparison = run.comparison(&BTreeMap::new());
    assert_eq!(Vec::from_iter(comparison.columns.iter().map(Column::name)), ["3a = 3c", "3b"]);
    assert_eq!(comparison.rows[0].cells[1].text, "2 of 2");
    assert!(!comparison.rows.iter().find(|row| row.label == "test").unwrap().differs);
}
