/// ```
/// assert_eq!(app::double(4), 8);
/// ```
pub fn double(a: i32) -> i32 {
    a * 2
}

pub fn title() -> String {
    calc::greet().to_uppercase()
}
