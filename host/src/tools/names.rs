//! Names that every provider accepts.

const MAX_LENGTH: usize = 64;
const HASH_LENGTH: usize = 8;

/// `name` if it matches `[a-zA-Z0-9_-]{1,64}`, or else a likeness with a hash that keeps it apart from others.
pub(crate) fn portable_name(name: &str) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if (1..=MAX_LENGTH).contains(&name.len()) && name.chars().all(allowed) {
        return name.to_owned();
    }
    let likeness: String =
        name.chars().map(|c| if allowed(c) { c } else { '_' }).take(MAX_LENGTH - HASH_LENGTH - 1).collect();
    format!("{likeness}_{}", &blake3::hash(name.as_bytes()).to_hex()[..HASH_LENGTH])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_safe_and_stay_distinct() {
        let long = "x".repeat(100);
        let names = ["a_b", "a.b", "a/b", "", "读取", &long, &long[1..]].map(portable_name);
        assert_eq!(names[0], "a_b");
        for (position, name) in names.iter().enumerate() {
            assert_eq!(&portable_name(name), name);
            assert!(!names[..position].contains(name));
        }
    }
}
