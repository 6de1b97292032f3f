//! A project's or the user's `.agents/skills` with its lock file, which change together or not at all.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::drift::{Clash, Drift, FileDrift};
use super::lock::{self, Lock, Pin};
use crate::Error;
use crate::skill::{Catalog, Skill};
use crate::storage::{TempFolder, real_path};

/// The folder of a staging folder in which replaced skills wait until the change is whole.
const OLD: &str = "old";
/// As many files as a skill can have.
const MAX_COMPARED: usize = 50_000;

#[derive(Clone)]
pub struct Place {
    /// Holds the lock file. Relative paths in that start here.
    pub base: PathBuf,
    /// The project, or the home folder.
    pub(super) root: PathBuf,
    pub skills: PathBuf,
    /// As it was when it was last read.
    pub lock: Lock,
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
    pub fn as_in_source(&self, error: Error) -> Error {
        let Error::Skill(fault) = &error else { return error };
        let staging = self.skill.dir().join("").display().to_string();
        let subfolder = Path::new(&self.pin.subfolder).join("").display().to_string();
        Error::Invalid(format!("{}: {}", self.pin.origin, fault.to_string().replace(&staging, &subfolder)))
    }
}

/// By folder name. `None` removes the skill.
pub type Changes = BTreeMap<String, Option<Staged>>;

impl Place {
    /// The place in the real path `root`, with a lock file that has not been read.
    pub fn new(root: &Path, state_dir: &Path) -> Self {
        let is_home = std::env::home_dir().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == root);
        Self {
            base: if is_home { root.join(".agents") } else { root.into() },
            root: root.into(),
            skills: root.join(".agents/skills"),
            lock: Lock::empty(),
            installed: state_dir.join("installed-v1"),
        }
    }

    /// With the lock file as it is now.
    pub fn read(&self) -> Result<Self, Error> {
        Ok(Self { lock: Lock::read(&self.lock_file())?, ..self.clone() })
    }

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

    pub fn drift(&self) -> Result<Vec<Drift>, Error> {
        let (mut drift, mut locked) = (Vec::new(), HashSet::new());
        for (name, pin) in self.pins(&[])? {
            locked.extend(self.skills.join(&name).canonicalize().ok());
            if !self.skills.join(&name).exists() {
                drift.push(Drift::Missing { name });
            } else if self.digest(&name) != Some(pin.digest) {
                let files = FileDrift::between(&pin.files, &lock::file_hashes(&self.skills.join(&name), MAX_COMPARED));
                drift.push(Drift::Changed { name, files });
            }
        }
        let catalog = Catalog::discover(std::slice::from_ref(&self.skills));
        for path in catalog.skills().iter().map(Skill::dir).chain(catalog.skipped().iter().map(|it| &*it.path)) {
            if !path.ancestors().any(|above| locked.contains(above)) {
                drift.push(Drift::Unlocked { path: path.into() });
            }
        }
        Ok(drift)
    }

    /// What would be lost if `new` took the place of `name`, and could not be had again.
    pub fn clash(&self, name: &str, new: Option<&Pin>) -> Option<Clash> {
        let old = self.lock.skills.get(name);
        if let Some((old, new)) = old.zip(new)
            && !old.origin.is_same_place(&new.origin)
        {
            return Some(Clash::OtherSource { name: name.into(), origin: old.origin.to_string() });
        }
        let is_known = |digest: String| {
            new.is_some_and(|new| new.digest == digest)
                || old.is_some_and(|old| old.digest == digest || self.installed.join(digest).exists())
        };
        // A link to nothing is no loss.
        if !self.skills.join(name).exists() || self.digest(name).is_some_and(is_known) {
            return None;
        }
        let folder = self.skills.join(name);
        Some(if old.is_some() { Clash::Edited { folder } } else { Clash::Unlocked { folder } })
    }

    /// Where `folder` has to be made if it, or the folder above it, is a link to what the project does not have yet.
    pub(super) fn through_dangling_link(&self, folder: &Path) -> PathBuf {
        let target = folder.ancestors().take(2).filter(|link| !link.exists()).find_map(|link| {
            let target = link.parent()?.join(link.read_link().ok()?).join(folder.strip_prefix(link).ok()?);
            Some(real_path(&target))
        });
        // The link may be a stranger's.
        let is_inside = |target: &PathBuf| target.starts_with(&self.root) && target.iter().all(|name| name != "..");
        target.filter(is_inside).unwrap_or_else(|| folder.into())
    }

    /// A folder from which a rename reaches the skills, and in which discovery does not look.
    pub fn staging(&self) -> Result<TempFolder, Error> {
        let skills = self.skills.canonicalize().unwrap_or_else(|_| self.skills.clone());
        let parent = skills.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(&self.base);
        // The first installation stages in the folder above `.agents`.
        for folder in self.skills.ancestors().skip(1).take(2).chain([parent]) {
            for abandoned in TempFolder::abandoned_staging(folder) {
                self.put_back(abandoned.path());
            }
        }
        TempFolder::staging(parent).map_err(Error::io(format_args!("write in {}", parent.display())))
    }

    /// Saves the skills that a killed command had moved out and not yet replaced. Only what is pinned is believed.
    fn put_back(&self, staging: &Path) {
        for (name, pin) in &self.lock.skills {
            let old = staging.join(OLD).join(name);
            if !self.has(name) && Skill::open(&old).and_then(|skill| skill.digest()).is_ok_and(|it| it == pin.digest) {
                // If this fails the skill counts as missing, and the lock file still says where it is from.
                let _ = fs::rename(old, self.skills.join(name));
            }
        }
    }

    /// Makes all of `changes`, or none.
    pub fn apply(&self, changes: &Changes, staging: &Path, force: bool) -> Result<(), Error> {
        let unwritable = |folder: &Path| Error::io(format!("write in {}", folder.display()));
        let _turn = self.take_turn().map_err(unwritable(&self.installed))?;
        // Another command, or the user, may have changed things since this one began.
        let now = self.read()?;
        let mut lock = now.lock.clone();
        let mut moves = Vec::new();
        fs::create_dir_all(staging.join(OLD)).map_err(unwritable(staging))?;
        for (name, staged) in changes {
            if !force && let Some(clash) = now.clash(name, staged.as_ref().map(|staged| &staged.pin)) {
                return Err(clash.into());
            }
            let pinned = now.lock.skills.get(name);
            if !force && pinned != self.lock.skills.get(name) && pinned != staged.as_ref().map(|staged| &staged.pin) {
                return Err(Error::Invalid(format!("{name} has been installed or removed meanwhile; start again")));
            }
            let folder = self.skills.join(name);
            moves.extend(self.has(name).then(|| (folder.clone(), staging.join(OLD).join(name))));
            lock.skills.remove(name);
            if let Some(Staged { skill, pin }) = staged {
                File::create(self.installed.join(&pin.digest)).map_err(unwritable(&self.installed))?;
                moves.push((skill.dir().to_owned(), folder));
                lock.skills.insert(name.clone(), pin.clone());
            }
        }
        let skills = self.through_dangling_link(&self.skills);
        if let Some(link) = skills.ancestors().find(|folder| folder.is_symlink() && !folder.exists()) {
            let remedy = "make the folder that it leads to, or delete it";
            return Err(Error::Invalid(format!("the link {} leads nowhere; {remedy}", link.display())));
        }
        let created: Vec<_> = skills.ancestors().take_while(|folder| !folder.exists()).collect();
        let mut moved = 0;
        let mut change = || {
            fs::create_dir_all(&skills).map_err(Error::io(format_args!("make {}", self.skills.display())))?;
            for (from, to) in &moves {
                rename(from, to)?;
                moved += 1;
            }
            if lock == now.lock { Ok(()) } else { lock.write(&self.lock_file()) }
        };
        change().or_else(|error| {
            moves[..moved].iter().rev().try_for_each(|(from, to)| rename(to, from))?;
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

fn rename(from: &Path, to: &Path) -> Result<(), Error> {
    fs::rename(from, to).map_err(Error::io(format_args!("move {} to {}", from.display(), to.display())))
}
