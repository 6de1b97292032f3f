//! A project's or the user's `.agents/skills` with its lock file, which change together or not at all.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use wasm_skill::{Error, Host, Skill};

use super::lock::{self, Lock, Pin};

#[derive(clap::Args)]
pub struct Scope {
    /// Use ~/.agents/skills instead of this project's .agents/skills
    #[arg(long, short)]
    global: bool,
}

pub struct Place {
    /// Holds the lock file. Relative paths in that start here.
    pub base: PathBuf,
    pub skills: PathBuf,
    pub lock: Lock,
    pub programs: std::sync::Arc<wasm_skill::Programs>,
    /// Has an empty file for each digest that was ever installed, which tells an outdated skill from an edited one.
    installed: PathBuf,
}

/// A skill that is ready to move in.
pub struct Staged {
    pub skill: Skill,
    pub pin: Pin,
}

impl Staged {
    /// Names a faulty file as the source has it, since the staging folder is gone by the time that the user looks.
    pub fn as_in_source(&self, error: anyhow::Error) -> anyhow::Error {
        let Some(Error::Skill(fault)) = error.downcast_ref() else { return error };
        let staging = self.skill.dir().join("").display().to_string();
        let subfolder = Path::new(&self.pin.subfolder).join("").display().to_string();
        Error::Invalid(format!("{}: {}", self.pin.origin, fault.to_string().replace(&staging, &subfolder))).into()
    }
}

/// By folder name. `None` removes the skill.
pub type Changes = BTreeMap<String, Option<Staged>>;

impl Scope {
    pub fn open(&self, host: &Host) -> Result<Place> {
        let root = if self.global { std::env::home_dir().context("this user has no home folder")? } else { ".".into() };
        let root = root.canonicalize().with_context(|| format!("cannot find {}", root.display()))?;
        let is_home = std::env::home_dir().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == root);
        let base = if is_home { root.join(".agents") } else { root.clone() };
        let lock = Lock::read(&base.join(lock::FILE))?;
        let (programs, installed) = (host.programs().clone(), host.state_dir().join("installed-v1"));
        Ok(Place { base, skills: root.join(".agents/skills"), lock, programs, installed })
    }
}

impl Place {
    pub fn lock_file(&self) -> PathBuf {
        self.base.join(lock::FILE)
    }

    /// The locked skills with these names, or all of them.
    pub fn pins(&self, names: &[String]) -> Result<Vec<(String, Pin)>, Error> {
        let file = self.lock_file();
        if self.lock.skills.is_empty() {
            return Err(Error::NotFound(format!("no skill is locked in {}; add one, or try --global", file.display())));
        }
        let names: Vec<_> = names.iter().map(|name| lock::folder_name(name)).collect();
        if let Some(name) = names.iter().find(|name| !self.lock.skills.contains_key(*name)) {
            let known = self.lock.skills.keys().cloned().collect::<Vec<_>>().join(", ");
            return Err(Error::NotFound(format!("{} has no skill {name}, only {known}", file.display())));
        }
        Ok(self.lock.skills.clone().into_iter().filter(|(name, _)| names.is_empty() || names.contains(name)).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.skills.join(name).symlink_metadata().is_ok()
    }

    pub fn digest(&self, name: &str) -> Option<String> {
        Skill::open(&self.skills.join(name)).and_then(|skill| skill.digest()).ok()
    }

    /// Refuses to lose a folder that could not be had again.
    pub fn check_replaceable(&self, name: &str) -> Result<(), Error> {
        let is_known = |digest: String| {
            self.lock.skills.get(name).is_some_and(|pin| pin.digest == digest || self.installed.join(digest).exists())
        };
        if !self.has(name) || self.digest(name).is_some_and(is_known) {
            return Ok(());
        }
        let state = if self.lock.skills.contains_key(name) { "has been edited" } else { "is not in the lock file" };
        let folder = self.skills.join(name);
        Err(Error::Invalid(format!("{} {state}; move it away, or pass --force to lose it", folder.display())))
    }

    /// A folder from which a rename reaches the skills, and in which discovery does not look.
    pub fn staging(&self) -> Result<TempDir> {
        let skills = self.skills.canonicalize().unwrap_or_else(|_| self.skills.clone());
        let parent = skills.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(&self.base);
        let folder = tempfile::Builder::new().prefix(super::STAGING_PREFIX).tempdir_in(parent);
        folder.with_context(|| format!("cannot write in {}", parent.display()))
    }

    pub fn apply(&self, changes: &Changes, staging: &Path) -> Result<()> {
        let _turn = self.take_turn().with_context(|| format!("cannot write in {}", self.installed.display()))?;
        // Another command may have changed it since this one began.
        let before = Lock::read(&self.lock_file())?;
        let mut lock = before.clone();
        let mut moves = Vec::new();
        for (index, (name, staged)) in changes.iter().enumerate() {
            let folder = self.skills.join(name);
            moves.extend(self.has(name).then(|| (folder.clone(), staging.join(format!("old-{index}")))));
            lock.skills.remove(name);
            if let Some(Staged { skill, pin }) = staged {
                File::create(self.installed.join(&pin.digest))?;
                moves.push((skill.dir().to_owned(), folder));
                lock.skills.insert(name.clone(), pin.clone());
            }
        }
        let created: Vec<_> = self.skills.ancestors().take_while(|folder| !folder.exists()).collect();
        let mut moved = 0;
        let mut change = || -> Result<()> {
            fs::create_dir_all(&self.skills).with_context(|| format!("cannot make {}", self.skills.display()))?;
            for (from, to) in &moves {
                fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?;
                moved += 1;
            }
            if lock == before { Ok(()) } else { lock.write(&self.lock_file()) }
        };
        change().or_else(|error| {
            moves[..moved].iter().rev().try_for_each(|(from, to)| fs::rename(to, from))?;
            created.into_iter().for_each(|folder| drop(fs::remove_dir(folder)));
            Err(error)
        })
    }

    fn take_turn(&self) -> io::Result<File> {
        fs::create_dir_all(&self.installed)?;
        let file = File::create(self.installed.join("lock"))?;
        file.lock().map(|()| file)
    }
}
