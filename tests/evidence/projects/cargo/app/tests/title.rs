#[test]
fn shouts() {
    assert!(app::title().starts_with('H'));
}
