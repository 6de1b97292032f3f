//! Judging who could have written a path, and looking programs up by that.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use parking_lot::Mutex;

use super::Programs;
use crate::Error;
use crate::policy::protected::SCRATCH_PREFIX;
use crate::policy::{Access, Policy, Refusal, StoredGrant, flag};

const MAX_LINKS: usize = 40;
/// More than any kernel follows or reads of `#!` lines.
const MAX_INTERPRETERS: usize = 8;
const FIRST_LINE_BYTES: u64 = 512;

/// Why the host takes no code from a path.
#[derive(Clone)]
pub(crate) enum Doubt {
    Given(PathBuf),
    Granted { root: PathBuf, skill: PathBuf },
    Written(PathBuf),
    Skill(PathBuf),
    Scratch,
    Unknown(String),
}

impl fmt::Display for Doubt {
    /// Completes "it ...", and ends with the remedy.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lies_in = |root: &Path, what: &str, other_remedy: &str| {
            write!(f, "lies in, or is reached through, {}, {what}; install it elsewhere{other_remedy}", root.display())
        };
        match self {
            Self::Given(root) => lies_in(root, "which is the workspace or a path that scripts can write", ""),
            Self::Granted { root, skill } => {
                let revoke = format!(", or run `{}`", flag("wasm-skill revoke", skill.display()));
                lies_in(root, "which a stored grant lets a skill write", &revoke)
            }
            Self::Written(root) => {
                let forget = flag("wasm-skill forget", root.display());
                lies_in(root, "where a script has written", &format!(", or check what is there and run `{forget}`"))
            }
            Self::Skill(root) => lies_in(root, "which is a skill's folder", ""),
            Self::Scratch => lies_in("/tmp or $HOME".as_ref(), "as scripts see them", ""),
            Self::Unknown(cause) => write!(f, "cannot be checked: {cause}"),
        }
    }
}

/// Finds and starts programs. It keeps what it learns of folders, so make a new one for each job.
pub struct Finder {
    pub(super) programs: Programs,
    /// Why the stored grants are unknown. No path is trusted then.
    fault: Option<String>,
    /// The folders of `PATH`, trusted or not.
    folders: Vec<PathBuf>,
    /// The verdict on each real path for its own sake, whatever lies above it.
    verdicts: Mutex<HashMap<PathBuf, Option<Doubt>>>,
}

impl Finder {
    pub(super) fn new(programs: Programs, roots: impl IntoIterator<Item = PathBuf>) -> Self {
        let ((stored, shared), fault) = match programs.grants.all().and_then(|all| Ok((all, programs.grants.shared()?)))
        {
            Ok(both) => (both, None),
            Err(error) => (Default::default(), Some(error.to_string())),
        };
        let mut verdicts = HashMap::new();
        for (root, ..) in shared.iter().flat_map(|it| it.grants.paths()).filter(|(.., access)| *access == Access::Write)
        {
            verdicts.insert(root.to_owned(), Some(Doubt::Given(root.into())));
        }
        for StoredGrant { folder, grants, .. } in stored {
            for (root, ..) in grants.paths().filter(|(.., access)| *access == Access::Write) {
                verdicts.insert(root.to_owned(), Some(Doubt::Granted { root: root.into(), skill: folder.clone() }));
            }
        }
        for root in roots {
            verdicts.entry(root.clone()).or_insert(Some(Doubt::Given(root)));
        }
        let finder = Self { programs, fault, folders: Vec::new(), verdicts: Mutex::new(verdicts) };
        finder.searching(&std::env::var_os("PATH").unwrap_or_default())
    }

    /// Searches `path` in place of the host's own `PATH`.
    pub(crate) fn searching(self, path: &OsStr) -> Self {
        // A relative entry means whichever folder a program happens to be in.
        Self { folders: std::env::split_paths(path).filter(|folder| folder.is_absolute()).collect(), ..self }
    }

    /// The first trusted file that `program`, a bare name or an absolute path, stands for.
    ///
    /// Fails with [`Error::Refused`] if there are only others, and with [`Error::NotFound`] if there is none at all.
    pub fn find(&self, program: &str) -> Result<PathBuf, Error> {
        let mut passed_over = None;
        for file in self.candidates(program).filter(|file| is_executable(file)) {
            match self.check(&file) {
                Ok(()) => return Ok(file),
                Err(refusal) => passed_over = passed_over.or(Some(refusal)),
            }
        }
        Err(passed_over.map_or_else(|| Error::NotFound(format!("the host has no program {program}")), Error::from))
    }

    /// The first file with this name, whoever wrote it. It must only ever run confined.
    pub(crate) fn find_untrusted(&self, name: &str) -> Option<PathBuf> {
        self.candidates(name).find(|file| is_executable(file))
    }

    /// Every trusted program with this name, in order.
    pub(crate) fn find_all(&self, name: &str) -> Vec<PathBuf> {
        self.candidates(name).filter(|file| is_executable(file) && self.check(file).is_ok()).collect()
    }

    pub(crate) fn is_installed(&self, name: &str) -> bool {
        self.candidates(name).any(|file| file.is_file() && self.check(&file).is_ok())
    }

    fn candidates(&self, program: &str) -> impl Iterator<Item = PathBuf> {
        let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ""] } else { &[""] };
        let anywhere = [PathBuf::new()];
        let folders = if Path::new(program).is_absolute() { &anywhere[..] } else { &self.folders };
        let mut files = Vec::new();
        for folder in folders {
            files.extend(endings.iter().map(|ending| folder.join(format!("{program}{ending}"))));
        }
        files.into_iter()
    }

    pub(super) fn trusted_folders(&self) -> Vec<PathBuf> {
        self.folders.iter().filter(|folder| self.doubt(folder).is_none()).cloned().collect()
    }

    /// Refuses a program that a guest could have written, or whose interpreter it could have.
    pub(crate) fn check(&self, file: &Path) -> Result<(), Refusal> {
        match self.doubt(file) {
            Some(doubt) => Err(refusal(file, format!("it {doubt}"))),
            None => self.check_interpreters(file),
        }
    }

    pub(super) fn check_interpreters(&self, file: &Path) -> Result<(), Refusal> {
        let mut scripts = vec![file.to_owned()];
        for _ in 0..MAX_INTERPRETERS {
            let Some(script) = scripts.pop() else { break };
            for interpreter in interpreters(&script) {
                if let Some(doubt) = self.doubt(&interpreter) {
                    return Err(refusal(file, format!("its interpreter {} {doubt}", interpreter.display())));
                }
                scripts.push(interpreter);
            }
        }
        if scripts.is_empty() { Ok(()) } else { Err(refusal(file, "its #! lines never end; correct them".into())) }
    }

    /// Why a guest could have chosen what `path` leads to, if one could. Every folder and link on the way counts.
    pub(crate) fn doubt(&self, path: &Path) -> Option<Doubt> {
        if let Some(fault) = &self.fault {
            return Some(Doubt::Unknown(fault.clone()));
        } else if !path.is_absolute() {
            return Some(Doubt::Unknown("its path is relative; use an absolute one".into()));
        }
        let (mut real, mut ahead, mut links) = (PathBuf::new(), path.to_owned(), 0);
        loop {
            let mut components = ahead.components();
            let Some(component) = components.next() else { break };
            let mut rest = components.as_path().to_owned();
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                Component::Prefix(_) | Component::RootDir => real.push(component),
                Component::Normal(name) => {
                    if let Some(doubt) = self.verdict(&real) {
                        return Some(doubt);
                    }
                    real.push(name);
                    if let Ok(target) = real.read_link() {
                        links += 1;
                        if links > MAX_LINKS {
                            return Some(Doubt::Unknown("its links never end; correct them".into()));
                        } else if let Some(doubt) = self.verdict(&real) {
                            return Some(doubt);
                        }
                        real.pop();
                        rest = target.join(rest);
                    } else if cfg!(not(target_os = "linux")) {
                        // One folder has many spellings there, and roots are known by the true one.
                        real = real.canonicalize().unwrap_or(real);
                    }
                }
            }
            ahead = rest;
        }
        self.verdict(&real)
    }

    fn verdict(&self, real: &Path) -> Option<Doubt> {
        self.verdicts.lock().entry(real.to_owned()).or_insert_with(|| self.judge(real)).clone()
    }

    fn judge(&self, real: &Path) -> Option<Doubt> {
        if real.file_name().is_some_and(|name| name.to_string_lossy().starts_with(SCRATCH_PREFIX)) {
            return Some(Doubt::Scratch);
        }
        match self.programs.record.has(real) {
            Ok(true) => return Some(Doubt::Written(real.into())),
            Ok(false) => {}
            Err(error) => {
                let cause = format!("the record of where scripts have written is unreadable: {error}");
                return Some(Doubt::Unknown(format!("{cause}; check WASM_SKILL_HOME, or the user's data folder")));
            }
        }
        // A stray SKILL.md does not make a skill of the home folder.
        let is_skill = real.join("SKILL.md").is_file() && Policy::implied(real).is_ok();
        is_skill.then(|| Doubt::Skill(real.into()))
    }
}

pub(super) fn refusal(file: &Path, reason: String) -> Refusal {
    Refusal::new(format!("run {}", file.display()), reason, None)
}

pub(crate) fn is_executable(file: &Path) -> bool {
    let Ok(metadata) = file.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}

/// The paths in a script's `#!` line. A bare name after `env` is looked up in the `PATH` that we give.
fn interpreters(script: &Path) -> Vec<PathBuf> {
    let line = first_line(script);
    let mut words = line.split_whitespace();
    let first = words.next();
    let others = words.filter(|word| word.contains('/') && !word.starts_with('-') && !word.contains('='));
    first.into_iter().chain(others).map(PathBuf::from).collect()
}

/// What follows `#!`, if the file starts with that.
pub(super) fn first_line(script: &Path) -> String {
    let mut head = Vec::new();
    if script.is_file() {
        // What cannot be read cannot run as a script either.
        let _ = File::open(script).and_then(|file| file.take(FIRST_LINE_BYTES).read_to_end(&mut head));
    }
    let head = String::from_utf8_lossy(&head);
    head.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default().into()
}
