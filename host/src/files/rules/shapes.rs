//! The names by which other tools recognise a folder as one to obey.

use std::ffi::OsStr;
use std::path::Path;

use crate::policy::protected::fold;

/// Discovery searches a folder of this name in whatever folder it is started.
pub(super) const SKILLS_FOLDER: &str = "skills";
pub(super) const SKILL_FILE: &str = "skill.md";
pub(super) const ENVIRONMENT_SIGNS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];
const GIT_PARTS: [&str; 4] = ["HEAD", "commondir", "objects", "refs"];
const RUN_BY_GIT: [&str; 4] = ["hooks", "info", "modules", "worktrees"];
const RUN_IN_ENVIRONMENTS: [&str; 6] = ["bin", "condabin", "etc", "lib", "lib64", "scripts"];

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

/// Whether `folder` lies in the part of a git directory or an environment that runs. A work tree or a project's sources
/// may lie in one too.
pub(super) fn is_in_what_runs(folder: &Path) -> bool {
    folder.ancestors().any(|below| {
        let (Some(above), Some(name)) = (below.parent(), below.file_name()) else { return false };
        let has = |name: &str| above.join(name).symlink_metadata().is_ok();
        let is_among = |names: &[&str]| names.iter().any(|wanted| is_named(name, wanted));
        (is_among(&RUN_BY_GIT) && is_git_directory(has))
            || (is_among(&RUN_IN_ENVIRONMENTS) && ENVIRONMENT_SIGNS.into_iter().any(has))
    })
}
