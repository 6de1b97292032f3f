//! Where an interpreter may look for code that a script did not name by its path.
//!
//! All skills write in the workspace, `/tmp` and `$HOME`. A module that one leaves there must not run with the grants
//! of another.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::policy::Refusal;
use crate::policy::protected::SCRATCH_PREFIX;
use crate::sandbox::Call;
use crate::skill::Links;

/// Where guests find the packages that the host has installed.
const INSTALLED: &str = "/opt/wasm-skill";

/// Whether the call is a skill's, and has something that a skill with no grant lacks.
pub(super) fn is_guarded(call: &Call) -> bool {
    call.skill_dir.is_some() && call.grants.widen_access()
}

/// Whether another skill could have chosen what lies at the guest path `path`.
pub(super) fn is_shared(call: &Call, path: &str) -> bool {
    if is_installed(path) || is_own(call, path) {
        return false;
    }
    let Some(real) = call.files.host_path(path) else { return true };
    let finder = call.finder();
    finder.doubt(&real).is_some() || finder.doubt(Path::new(path)).is_some()
}

/// Whether a file in the folder `importer` may load `path`, which a search by name has found.
pub(super) fn may_load_found(call: &Call, path: &str, importer: &str) -> bool {
    if is_guarded(call) {
        return !is_shared(call, path);
    }
    // Even a skill that may not see the workspace can write to `/tmp`, so the workspace alone is a wider grant.
    is_installed(path) || !is_scratch(call, path) || is_scratch(call, importer)
}

/// Whether a file in the folder `importer` may load `path`, at which a relative import has arrived.
///
/// A linked file's neighbours are no part of the skill.
pub(super) fn may_load_relative(call: &Call, path: &str, importer: &str) -> bool {
    if !is_guarded(call) || is_installed(path) || is_own(call, path) {
        return true;
    } else if call.skill_dir.as_deref().is_some_and(|folder| Path::new(importer).starts_with(folder)) {
        return !is_scratch(call, path);
    }
    let holds_importer = |target: &PathBuf| {
        Path::new(importer).starts_with(target) || target.is_file() && target.parent() == Some(importer.as_ref())
    };
    !links(call).targets.iter().any(holds_importer) || !is_shared(call, path)
}

/// Refuses a skill with grants if one of its links leads into the private `/tmp` or `$HOME`. Its digest covers what the
/// link means on the host, which is something else.
pub(super) fn check_links(call: &Call) -> Result<(), Error> {
    if !is_guarded(call) {
        return Ok(());
    }
    for (link, target) in &links(call).spelled {
        for step in target.ancestors() {
            let real = step.to_str().and_then(|step| call.files.moved_to(step));
            // The way to a workspace in the real `/tmp` passes through the private one.
            if real.and_then(|real| depth_in_scratch(&real)).is_some_and(|depth| depth > 0 || step == target) {
                let reason = format!(
                    "its link {} leads into /tmp or $HOME, where other skills write; remove the link, or grant its target",
                    link.display()
                );
                return Err(call.refuse(Refusal::new("run a skill with its grants", reason, None)));
            }
        }
    }
    Ok(())
}

/// Tells the user that the module at `path` was not loaded.
pub(super) fn note_passed_over(call: &Call, path: &str) {
    let reason = "another skill could have written it, and it would run with this skill's grants; put it in the skill, \
                  link it from there, or have the script name its path";
    call.refuse(Refusal::new(format!("load {path:.500}"), reason, None));
}

fn is_installed(path: &str) -> bool {
    Path::new(path).starts_with(INSTALLED) && !path.split('/').any(|name| name == "..")
}

/// Whether `path` starts and ends in what the skill's grants are bound to.
fn is_own(call: &Call, path: &str) -> bool {
    let (Some(folder), Some(real)) = (call.skill_dir.as_deref(), call.files.host_path(path)) else { return false };
    let is_linked = |path: &Path| links(call).targets.iter().any(|target| path.starts_with(target));
    let real_folder = call.files.host_path(folder);
    let starts_there = Path::new(path).starts_with(folder) || is_linked(Path::new(path));
    starts_there && (real_folder.is_some_and(|folder| real.starts_with(folder)) || is_linked(&real))
}

fn is_scratch(call: &Call, path: &str) -> bool {
    // The path may be a link that leads out again.
    let mut folders = Path::new(path).ancestors().take(2).filter_map(|path| call.files.host_path(path.to_str()?));
    folders.any(|real| depth_in_scratch(&real).is_some())
}

/// How far the real path `real` lies below the private `/tmp` or `$HOME`, if it is in one.
fn depth_in_scratch(real: &Path) -> Option<usize> {
    real.iter().rev().position(|name| name.to_string_lossy().starts_with(SCRATCH_PREFIX))?.checked_sub(1)
}

fn links(call: &Call) -> &Links {
    call.links.get_or_init(|| {
        let folder = call.skill_dir.as_deref().and_then(|folder| call.files.host_path(folder));
        folder.and_then(|folder| Links::of(&folder).ok()).unwrap_or_default()
    })
}
