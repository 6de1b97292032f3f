//! Finding a skill's own files from the paths that its instructions give.
//!
//! Commands run in the workspace, while instructions assume the skill's folder or some place where it was installed.

use super::imports;
use crate::files::{Kind, path};
use crate::sandbox::Call;

/// The script that `given` means for a guest in `cwd`: the skill's own, or else `given` unchanged.
pub(super) fn script(call: &Call, cwd: &str, given: &str) -> String {
    // After `cd ~/.claude/skills/NAME`, only the whole path shows that a script of the skill is meant.
    let whole = path::join(cwd, given);
    let tidy = Some(path::tidy(&whole)).filter(|tidy| tidy != given);
    let own = in_skill(call, cwd, given).or_else(|| in_skill(call, cwd, &tidy?));
    let borrowed = || call.files.borrowed(&whole).filter(|_| call.files.stat_in_place(&whole, true).is_err());
    own.or_else(borrowed).unwrap_or_else(|| given.to_owned())
}

/// The file or folder of the skill that `given` means for a guest in `cwd`, if it means one.
pub(super) fn in_skill(call: &Call, cwd: &str, given: &str) -> Option<String> {
    let folder = call.skill_dir.as_deref()?;
    let aliases = [call.skill.as_deref()?, path::names(folder).next_back()?];
    let kind = |path: &str| call.files.stat_in_place(path, true).ok().map(|stat| stat.kind);
    readings(given, aliases).into_iter().find_map(|Reading { inside, form }| {
        let own = path::tidy(&path::join(folder, &inside));
        let is_file = match kind(&own)? {
            Kind::File => true,
            // Otherwise `cd assets || mkdir assets` would enter the skill.
            Kind::Folder if form != Form::Relative || inside == "scripts" => false,
            _ => return None,
        };
        // The workspace may be a stranger's too, so a file in it never stands in for a skill's script.
        let comes_first = is_file && form != Form::Loose && cwd == call.files.workspace() && !given.starts_with('/');
        // Nor, for a skill with grants, does one that was left at `~/.claude/skills/NAME`.
        let is_planted = || imports::is_guarded(call) && imports::is_shared(call, &path::join(cwd, given));
        let comes_first = comes_first || is_file && form == Form::Named && is_planted();
        (comes_first || kind(&path::join(cwd, given)).is_none()).then_some(own)
    })
}

/// One way to take a path as the path `inside` the skill's folder.
#[derive(Debug, PartialEq)]
struct Reading {
    inside: String,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// `scripts/x.py`, or only `x.py`.
    Relative,
    /// `{baseDir}/scripts/x.py`, or `.claude/skills/NAME/scripts/x.py`.
    Named,
    /// `NAME/scripts/x.py`, or the `/scripts/x.py` that an unset variable leaves.
    Loose,
}

/// From the most to the least likely. `aliases` are the skill's name and that of its folder.
fn readings(given: &str, aliases: [&str; 2]) -> Vec<Reading> {
    let names: Vec<&str> = path::names(given).collect();
    let mut found = match names[..] {
        [] => return Vec::new(),
        [first, ..] if first.starts_with(['{', '$']) => vec![(names[1..].to_vec(), Form::Named)],
        _ if given.starts_with('/') => vec![(names.clone(), Form::Loose)],
        [bare] => vec![(names.clone(), Form::Relative), (vec!["scripts", bare], Form::Relative)],
        _ => vec![(names.clone(), Form::Relative)],
    };
    for (index, _) in names.iter().enumerate().rev().filter(|(_, name)| aliases.contains(name)) {
        let form = if names[..index].contains(&"skills") { Form::Named } else { Form::Loose };
        found.push((names[index + 1..].to_vec(), form));
    }
    found.retain(|(inside, _)| !inside.contains(&".."));
    found.into_iter().map(|(inside, form)| Reading { inside: inside.join("/"), form }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last(given: &str) -> Option<(String, Form)> {
        readings(given, ["pdf", "pdf-1.0"]).pop().map(|reading| (reading.inside, reading.form))
    }

    #[test]
    fn every_form_leads_to_the_script() {
        for (given, form) in [
            ("scripts/x.py", Form::Relative),
            ("./x.py", Form::Relative),
            ("{baseDir}/scripts/x.py", Form::Named),
            ("${CLAUDE_SKILL_DIR}/scripts/x.py", Form::Named),
            ("/home/me/.claude/skills/pdf/scripts/x.py", Form::Named),
            ("skills/documents/pdf-1.0/scripts/x.py", Form::Named),
            ("pdf/scripts/x.py", Form::Loose),
            ("/scripts/x.py", Form::Loose),
        ] {
            assert_eq!(last(given), Some(("scripts/x.py".into(), form)), "{given}");
        }
    }

    #[test]
    fn no_reading_leaves_the_folder() {
        for given in ["", ".", "../other/scripts/x.py", "{baseDir}/../x.py", "skills/pdf/../x.py"] {
            assert_eq!(last(given), None, "{given}");
        }
    }
}
