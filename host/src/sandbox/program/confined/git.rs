//! The user's own git settings, as far as a confined git gets them.

use std::path::{Path, PathBuf};

use crate::programs::Finder;

/// They name no program and hold no credential, and leaving one out would change what is committed.
const PASSED_ON: &str = r"^((user|author|committer)\.(name|email)|core\.(autocrlf|eol|excludesfile|attributesfile)|init\.defaultbranch|commit\.gpgsign)$";
const PLACES: [&str; 5] = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM", "HOME", "XDG_CONFIG_HOME"];
/// Upkeep goes on in the background, where it would be killed halfway.
const OURS: &str = "[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";

pub(super) struct Settings {
    /// In git's own syntax.
    pub text: String,
    /// The user's lists of what to ignore and how to treat files.
    pub lists: Vec<PathBuf>,
    /// Whether the user signs commits, which takes a key that no confined program gets.
    pub wants_signing: bool,
}

/// Asks the user's git, in `workspace` since settings may depend on the folder. Reading settings runs nothing.
pub(super) fn settings(finder: &Finder, workspace: &Path) -> Settings {
    let ask = || {
        let mut command = finder.helper(&finder.find("git").ok()?).ok()?;
        command.envs(PLACES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)))).current_dir(workspace);
        command.args(["config", "--null", "--show-scope", "--show-origin", "--get-regexp", PASSED_ON]).output().ok()
    };
    let answer = ask().map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let home = std::env::home_dir().unwrap_or_default();
    let usual = std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from).join("git");
    let mut lists = [("excludesfile", usual.join("ignore")), ("attributesfile", usual.join("attributes"))];
    let (mut text, mut wants_signing) = (OURS.to_owned(), false);

    let mut fields = answer.split('\0');
    while let Some(((scope, origin), setting)) = fields.next().zip(fields.next()).zip(fields.next()) {
        // The repository's own are read inside, and may be a stranger's.
        let Some((key, value)) = setting.split_once('\n').filter(|_| matches!(scope, "system" | "global")) else {
            continue;
        };
        let Some((section, name)) = key.split_once('.') else { continue };
        if let Some((_, file)) = lists.iter_mut().find(|(list, _)| *list == name) {
            // The program gets to read that file, so no guest may have chosen it.
            if origin.strip_prefix("file:").is_some_and(|origin| finder.doubt(Path::new(origin)).is_none()) {
                *file = value.strip_prefix("~/").map_or_else(|| value.into(), |rest| home.join(rest));
            }
        } else if name == "gpgsign" {
            wants_signing = ["true", "yes", "on", "1"].contains(&value.to_lowercase().as_str());
        } else {
            text += &line(section, name, value);
        }
    }
    let lists = lists.into_iter().filter(|(_, file)| file.is_absolute() && file.is_file());
    let lists = lists.inspect(|(name, file)| text += &line("core", name, &file.to_string_lossy()));
    let lists = lists.map(|(_, file)| file).collect();
    Settings { text, lists, wants_signing }
}

fn line(section: &str, name: &str, value: &str) -> String {
    let value = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("[{section}]\n\t{name} = \"{value}\"\n")
}
