//! The files beyond its own folder that a skill refers to, and that do not come with it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::tree::{Listing, join};
use crate::files::path::tidy;
use crate::skill::Skill;

const READ: [&str; 8] = [".md", ".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts"];
const MAX_FILE_BYTES: u64 = 1 << 20;

static PATH: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?<climbing>(?:\.\./)+[-./0-9A-Z_a-z]+)|CLAUDE_PLUGIN_ROOT\}?/(?<in_plugin>[-./0-9A-Z_a-z]+)";
    Regex::new(pattern).expect("the pattern is valid")
});
/// Python reaches other folders by changing `sys.path`, and then names only a folder or a module.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?m)^[ \t]*(?:from|import) +([0-9A-Z_a-z]+)|(?:sys\.path|parent).*["']([-0-9A-Z_a-z]+)["']"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The paths in `listing` that `skill`, a copy of its `folder`, refers to outside that.
pub fn referred_to(listing: &Listing, folder: &str, skill: &Skill) -> BTreeSet<String> {
    let above: Vec<_> = std::path::Path::new(folder).ancestors().skip(1).filter_map(|up| up.to_str()).collect();
    let mut paths = BTreeSet::new();
    for file in skill.files().unwrap_or_default().iter().filter(|file| READ.iter().any(|end| file.ends_with(end))) {
        let real = skill.dir().join(file);
        let bytes = real.metadata().ok().filter(|it| it.len() <= MAX_FILE_BYTES).and_then(|_| std::fs::read(real).ok());
        let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
        for found in PATH.captures_iter(&text) {
            if let Some(path) = found.name("climbing").map(|path| path.as_str().trim_end_matches('.')) {
                paths.extend([format!("{folder}/{file}/../{path}"), format!("{folder}/{path}")]);
            } else {
                paths.extend(above.iter().map(|up| join(up, found["in_plugin"].trim_end_matches('.'))));
            }
        }
        for found in NAME.captures_iter(if text.contains("sys.path") { &text } else { "" }) {
            let name = found.extract::<1>().1[0];
            for name in [name.to_owned(), format!("{name}.py")] {
                let is_own = skill.dir().join(&name).exists() || skill.dir().join("scripts").join(&name).exists();
                paths.extend(above.iter().filter(|_| !is_own).map(|up| join(up, &name)));
            }
        }
    }
    let is_outside = |path: &String| !(std::path::Path::new(path).starts_with(folder) || above.contains(&&**path));
    let exists = |path: &String| listing.get(path).is_some() || listing.below(path).next().is_some();
    paths.iter().map(|path| tidy(path)[1..].to_owned()).filter(is_outside).filter(exists).collect()
}
