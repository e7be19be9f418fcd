//! What a person accepts, and what that covers.

use crate::scripts::tap_project;
use crate::support::{ONE_ROUND, gate, write};

#[test]
fn an_acceptance_covers_that_content_and_no_other() {
    let s = tap_project();
    let agent = r#"n=43; [ $PHOTOFINISH_ROUND != 3 ] || n=44
        echo $n >answer.txt; echo "grep -qx $n answer.txt" >tests/is-42.sh; echo $PHOTOFINISH_ROUND >round"#;
    s.configure(&gate("test", "sh run.sh"), &[("a", agent)]);
    s.start("a", &[]);
    assert_eq!(s.wait("1"), 1);
    let shown = s.ok(&["accept", "1a", "--show"]);
    assert!(shown.contains("grep -qx 42 answer.txt │ grep -qx 43 answer.txt"), "{shown}");
    let json: serde_json::Value = s.ok(&["accept", "1a", "--show", "--json"]).parse().unwrap();
    assert_eq!(json["changes"][0]["new"].as_str().unwrap().trim(), "grep -qx 43 answer.txt");
    assert_eq!(s.route("1a")["state"], "flagged");

    assert!(s.ok(&["accept", "1a"]).ends_with("accepted; 1a is ready"));
    s.run(&["accept", "1a"]).fails(1, "nothing to accept");
    let ledger = rusqlite::Connection::open(s.state_folder().join("ledger.sqlite")).unwrap();
    let query = "SELECT entry FROM entries WHERE entry ->> 'kind' = 'accepted'";
    let detail: String = ledger.query_row(query, [], |row| row.get(0)).unwrap();
    assert!(detail.contains("test is-42 fails"), "{detail}");

    s.ok(&["send", "1a", "The same, and something else"]);
    assert_eq!(s.wait("1"), 0);
    s.ok(&["send", "1a", "Another expectation"]);
    assert_eq!(s.wait("1"), 1);
    assert_eq!(s.route("1a")["tests"]["accepted"], false);
}

#[test]
fn a_gate_that_passes_on_the_second_try_is_flaky_and_not_ready() {
    let s = tap_project();
    s.configure(&(gate("test", "test -e $SCRATCH/luck") + ONE_ROUND), &[("a", "touch new")]);
    s.start("a", &[]);
    s.until_state("1a", "failed");
    write(&s.path("luck"), "");
    for _ in 0..2 {
        s.ok(&["check", "1a"]);
        assert_eq!(s.wait("1"), 1);
        let route = s.route("1a");
        assert!(route["reason"].as_str().unwrap().contains("gate test is flaky"), "{route}");
        assert_eq!(route["gates"][0]["flaky"], true);
    }
    s.ok(&["accept", "1a"]);
    assert_eq!(s.wait("1"), 0);
}

#[test]
fn handing_in_the_same_tree_again_is_no_new_roll() {
    let s = tap_project();
    let lucky = gate("test", "test $PHOTOFINISH_ROUND = 2");
    s.configure(&lucky, &[("a", "touch new")]);
    s.start("a", &[]);
    assert_eq!(s.wait("1"), 1);
    assert!(s.route("1a")["reason"].as_str().unwrap().contains("flaky"));
}
