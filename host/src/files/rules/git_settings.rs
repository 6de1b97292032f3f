//! What git runs or reads because a setting or a `.git` file names it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

/// Settings that include one another in a circle end here.
const MAX_FILES: usize = 32;
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Sections are not told apart, since protecting one path too many does no harm.
static NAMING_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#"(?:"(?:[^"\\]|\\.)*"|\\.|[^#;\n"\\])*"#;
    Regex::new(&format!(r"(?ims)(?:^|\])[ \t]*(hookspath|fsmonitor|path)[ \t]*=({value})")).expect("a valid pattern")
});

/// The git directory that the `.git` file at `path` names.
pub(super) fn named_git_directory(path: &Path) -> Option<PathBuf> {
    Some(path.parent()?.join(small_text(path)?.strip_prefix("gitdir:")?.trim()))
}

/// The folder with which the git directory of a linked work tree shares its hooks and settings.
pub(super) fn common_directory(git_directory: &Path) -> Option<PathBuf> {
    Some(git_directory.join(small_text(&git_directory.join("commondir"))?.trim()))
}

pub(super) fn files_of_repository(git_directory: &Path) -> Vec<PathBuf> {
    let common = common_directory(git_directory).unwrap_or_else(|| git_directory.into());
    vec![common.join("config"), git_directory.join("config.worktree")]
}

pub(super) fn files_of_user(home: &Path) -> Vec<PathBuf> {
    let folder = std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
    let mut files = vec![home.join(".gitconfig"), folder.join("git/config"), "/etc/gitconfig".into()];
    files.extend(std::env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from));
    files
}

/// What the settings in `files` name: hooks, a monitor and further settings.
pub(super) fn obeyed(mut files: Vec<PathBuf>, work_tree: &Path) -> Vec<PathBuf> {
    let mut obeyed = Vec::new();
    for _ in 0..MAX_FILES {
        let Some(file) = files.pop() else { break };
        let Some(text) = small_text(&file) else { continue };
        for (_, [name, value]) in NAMING_SETTING.captures_iter(&text.replace("\r\n", "\n")).map(|it| it.extract()) {
            let value = unquoted(value.trim());
            match name.to_ascii_lowercase().as_str() {
                _ if matches!(value.as_str(), "" | "true" | "false") => {}
                "hookspath" => obeyed.push(work_tree.join(with_home(&value))),
                "fsmonitor" => {
                    // A command line, in which any word may be the script.
                    let words = shlex::split(&value).unwrap_or_default().into_iter().chain([value]);
                    obeyed.extend(words.map(|word| work_tree.join(with_home(&word))).filter(|path| !path.is_dir()));
                }
                _ => {
                    let included = file.with_file_name("").join(with_home(&value));
                    obeyed.push(included.clone());
                    files.push(included);
                }
            }
        }
    }
    obeyed
}

fn unquoted(value: &str) -> String {
    let (mut plain, mut letters) = (String::new(), value.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '"' => {}
            '\\' => plain.extend(letters.next().filter(|escaped| *escaped != '\n')),
            _ => plain.push(letter),
        }
    }
    plain
}

fn with_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

fn small_text(path: &Path) -> Option<String> {
    let is_small = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES);
    Some(String::from_utf8_lossy(&is_small.then(|| std::fs::read(path))?.ok()?).into_owned())
}
