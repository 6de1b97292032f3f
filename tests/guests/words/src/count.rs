pub fn words(text: &str) -> u32 {
    text.split_whitespace().count() as u32
}
