//! Finding a program's file, anywhere but where a guest or a skill could have put it.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::policy::Refusal;
use crate::policy::protected::SCRATCH_PREFIX;
use crate::sandbox::Call;
use crate::sandbox::files::real_path;

const MAX_LINKS: usize = 40;

/// The file that `grant`, a bare name or an absolute path, stands for.
pub(super) fn program(call: &Call, grant: &str) -> Result<PathBuf, Error> {
    let candidates: Vec<PathBuf> = match Path::new(grant).is_absolute() {
        true => vec![grant.into()],
        false => host_path().into_iter().map(|folder| folder.join(grant)).collect(),
    };
    let (untrusted, mut passed_over) = (Untrusted::of(call), None);
    for file in candidates.into_iter().filter(|file| is_executable(file)) {
        if !untrusted.holds(&file) {
            return Ok(file);
        }
        passed_over.get_or_insert(file);
    }
    let Some(file) = passed_over else {
        return Err(Error::NotFound(format!("{grant} is granted, but the host has no such program; install it")));
    };
    let reason = "it lies in, or is reached through, the workspace, the skill or a folder that scripts can write; \
                  install it elsewhere";
    Err(Refusal::new(format!("run {}", file.display()), reason, None).into())
}

/// The `PATH` in which a program may look for its own helpers.
pub(super) fn trusted_path(call: &Call) -> Vec<PathBuf> {
    let untrusted = Untrusted::of(call);
    host_path().into_iter().filter(|folder| !untrusted.holds(folder)).collect()
}

/// A relative entry would mean the guest's working directory.
fn host_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).filter(|path| path.is_absolute()).collect()
}

fn is_executable(file: &Path) -> bool {
    let Ok(metadata) = file.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}

/// Real paths whose content a guest or a skill's author chooses.
struct Untrusted(Vec<PathBuf>);

impl Untrusted {
    fn of(call: &Call) -> Self {
        // A workspace that is read-only now may have been writable in an earlier call.
        let given = [call.files.workspace()].into_iter().chain(call.skill_dir.as_deref());
        Self(given.filter_map(|folder| call.files.host_path(folder)).chain(call.files.writable_roots()).collect())
    }

    /// Whether `path`, or any link on the way to it, lies in one of them.
    fn holds(&self, path: &Path) -> bool {
        let covers = |real: &Path| self.0.iter().any(|root| real.starts_with(root));
        let (mut ahead, mut links) = (vec![path.to_owned()], 0);
        while let Some(path) = ahead.pop() {
            for (folder, name) in path.ancestors().filter_map(|step| Some((step.parent()?, step.file_name()?))) {
                let folder = real_path(folder);
                let is_scratch = name.to_string_lossy().starts_with(SCRATCH_PREFIX);
                if is_scratch || links > MAX_LINKS || covers(&folder) {
                    return true;
                }
                if let Ok(target) = folder.join(name).read_link() {
                    links += 1;
                    ahead.push(folder.join(target));
                }
            }
        }
        covers(&real_path(path))
    }
}
