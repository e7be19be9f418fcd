pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

pub fn greet() -> &'static str {
    "Hello"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }

    #[test]
    fn greets() {
        assert_eq!(greet(), "Hello");
    }
}
