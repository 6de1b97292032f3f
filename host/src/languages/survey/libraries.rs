//! Telling the modules that a skill's scripts load from the scripts themselves.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Sources;

/// A line that loads code, in any of the languages.
static LOADING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?m)^[ \t]*(?:import|from|source|\.)[ \t].*|(?:require\(|import\(|from )["'][.].*"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// What a module has that also runs by itself.
const ENTRY_POINTS: [&str; 4] = ["__main__", "require.main", "import.meta.main", "process.argv"];

/// Those of `scripts` that another of them loads, and that cannot be run themselves.
pub(super) fn among<'a>(sources: &Sources, scripts: &[&'a str]) -> HashSet<&'a str> {
    let stem = |file: &'a str| Path::new(file).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let stems: HashSet<_> = scripts.iter().map(|file| stem(file)).collect();
    let (mut loaded, mut passive) = (HashSet::new(), Vec::new());
    for file in scripts {
        let Some(text) = sources.read(Path::new(file)) else { continue };
        for line in LOADING.find_iter(&text) {
            let words = line.as_str().split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
            loaded.extend(words.filter_map(|word| stems.get(word).copied()).filter(|word| *word != stem(file)));
        }
        // A package's modules often test for `__main__` only to refuse.
        let is_in_package = sources.read(&Path::new(file).with_file_name("__init__.py")).is_some()
            && !["argparse", "argv"].iter().any(|sign| text.contains(sign));
        if is_in_package || !ENTRY_POINTS.iter().any(|sign| text.contains(sign)) {
            passive.push(*file);
        }
    }
    let libraries: HashSet<_> = passive.into_iter().filter(|file| loaded.contains(stem(file))).collect();
    // Files that only load each other would leave nothing to speak of.
    if libraries.len() == scripts.len() { HashSet::new() } else { libraries }
}
