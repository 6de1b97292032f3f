//! The names by which other tools recognise a folder as one to obey.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::policy::protected::fold;

/// Discovery searches a folder of this name in whatever folder it is started.
pub(super) const SKILLS_FOLDER: &str = "skills";
pub(super) const SKILL_FILE: &str = "skill.md";
pub(super) const ENVIRONMENT_SIGNS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];
const GIT_PARTS: [&str; 4] = ["HEAD", "commondir", "objects", "refs"];
/// Settings that include one another in a circle end here.
const MAX_GIT_SETTINGS: usize = 32;
const MAX_GIT_SETTINGS_BYTES: u64 = 1 << 20;

/// Whether `name` is some spelling of the lower-case `wanted`.
pub(super) fn is_named(name: &OsStr, wanted: &str) -> bool {
    fold(&name.to_string_lossy()) == wanted
}

pub(in crate::files) fn is_skill_file(name: &OsStr) -> bool {
    is_named(name, SKILL_FILE)
}

/// Which of the names that make a git directory `name` is.
pub(in crate::files) fn git_part(name: &OsStr) -> Option<&'static str> {
    let name = name.to_string_lossy();
    let name = fold(&name);
    GIT_PARTS.into_iter().find(|part| part.eq_ignore_ascii_case(&name))
}

/// Whether git takes a folder for a repository, and so obeys the `config` in it.
pub(in crate::files) fn is_git_directory(has: impl Fn(&str) -> bool) -> bool {
    has("HEAD") && (has("commondir") || (has("objects") && has("refs")))
}

/// The git directory that the `.git` file at `path` names.
pub(super) fn named_git_directory(path: &Path) -> Option<PathBuf> {
    Some(path.parent()?.join(small_text(path)?.strip_prefix("gitdir:")?.trim()))
}

/// What the git settings in `config` have git run or read: hooks, a monitor and further settings.
pub(super) fn obeyed_by_git(config: &Path, work_tree: &Path) -> Vec<PathBuf> {
    let (mut obeyed, mut unread) = (Vec::new(), vec![config.to_owned()]);
    for _ in 0..MAX_GIT_SETTINGS {
        let Some(config) = unread.pop() else { break };
        for line in small_text(&config).unwrap_or_default().lines() {
            let Some((name, value)) = line.split_once('=') else { continue };
            let value = value.trim().trim_matches('"');
            let in_home = value.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
            let path = in_home.unwrap_or_else(|| value.into());
            match name.trim().to_ascii_lowercase().as_str() {
                _ if matches!(value, "" | "true" | "false") => {}
                "hookspath" | "fsmonitor" => obeyed.push(work_tree.join(path)),
                "path" => {
                    let included = config.with_file_name("").join(path);
                    obeyed.push(included.clone());
                    unread.push(included);
                }
                _ => {}
            }
        }
    }
    obeyed
}

fn small_text(path: &Path) -> Option<String> {
    let is_small = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_GIT_SETTINGS_BYTES);
    Some(String::from_utf8_lossy(&is_small.then(|| std::fs::read(path))?.ok()?).into_owned())
}
