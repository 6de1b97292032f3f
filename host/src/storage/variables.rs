//! Environment variables in settings, which keep keys out of files and command lines.

use std::sync::LazyLock;

use regex::Regex;

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}` from the environment.
pub(crate) fn expand_variables(text: &str) -> Result<String, String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{(?:env:)?([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}").expect("a valid pattern")
    });
    let mut unset = None;
    let expanded = VARIABLE.replace_all(text, |found: &regex::Captures| {
        let value = std::env::var(&found[1]).ok().filter(|value| !value.is_empty() || found.get(2).is_none());
        value.or_else(|| Some(found.get(2)?.as_str().to_owned())).unwrap_or_else(|| {
            unset = Some(format!("it needs the variable {}; export that first", &found[1]));
            String::new()
        })
    });
    unset.map_or(Ok(expanded.into_owned()), Err)
}
