//! Dry runs on the disk: a folder for each, with its manifest and its files. `docs/journal.md` describes the format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::overlay::Step;
use crate::Error;
use crate::files::backend::Disk;
use crate::files::journal::{new_id, workspace_key};
use crate::files::state::{Found, State, hash};
use crate::storage::{check_version, create_private_dir, write_atomically};

const VERSION: u32 = 1;
const MANIFEST: &str = "manifest.json";
/// For each workspace.
const KEPT: usize = 10;
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// A larger file is known by its size and time.
const MAX_HASHED_BYTES: u64 = 256 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub version: u32,
    pub action: String,
    pub progress: Progress,
    /// Of its calls and their runs, by which the log knows them.
    pub ids: BTreeSet<String>,
    pub writable: BTreeSet<PathBuf>,
    pub max_write: u64,
    /// Each of the user's paths that a step touches, as it was then.
    pub seen: BTreeMap<PathBuf, Seen>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Progress {
    Pending,
    /// If nobody holds the lock, whoever was at it has been killed.
    Applying,
    Applied,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Seen {
    state: State,
    hash: Option<String>,
}

impl Seen {
    pub fn at(path: &Path) -> io::Result<Self> {
        let state = Found::at(path)?.state;
        if state.is_folder() {
            return Ok(Self { hash: Some(hash_of_names(path)?), state });
        }
        let is_small = state.is_file() && state.size() <= MAX_HASHED_BYTES;
        Ok(Self { hash: is_small.then(|| Disk::open(path, false).and_then(hash).ok()).flatten(), state })
    }

    pub fn still_holds(&self, path: &Path) -> io::Result<bool> {
        let now = Self::at(path)?;
        Ok(match self.hash {
            Some(_) => self.hash == now.hash && self.state.mode() == now.state.mode(),
            None => self.state == now.state,
        })
    }
}

/// What has been added to a folder since would be moved with it, though nobody has seen that in the preview.
fn hash_of_names(folder: &Path) -> io::Result<String> {
    let mut names = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        names.extend(entry.file_name().as_encoded_bytes().iter().chain(&entry.depth().to_le_bytes()));
    }
    hash(&names[..])
}

impl Manifest {
    pub fn new(action: &str) -> Self {
        Self {
            version: VERSION,
            action: action.into(),
            progress: Progress::Pending,
            ids: BTreeSet::new(),
            writable: BTreeSet::new(),
            max_write: 0,
            seen: BTreeMap::new(),
            steps: Vec::new(),
        }
    }

    pub fn read(folder: &Path) -> io::Result<Self> {
        let json = fs::read(folder.join(MANIFEST))?;
        check_version(&json, VERSION)?;
        Ok(serde_json::from_slice(&json)?)
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        write_atomically(&folder.join(MANIFEST), &serde_json::to_vec(self)?)
    }
}

/// The folder of all dry runs.
pub(crate) struct Previews {
    dir: PathBuf,
}

/// One dry run, as far as its calls have ended.
pub(crate) struct Stored {
    pub id: String,
    pub time: SystemTime,
    pub(super) folder: PathBuf,
    pub(super) manifest: Manifest,
}

impl Previews {
    pub fn new(state_dir: &Path) -> Self {
        Self { dir: state_dir.join("previews") }
    }

    /// The id and the real folder of a new dry run. Old ones make room for it.
    pub(super) fn create(&self, workspace: &Path) -> io::Result<(String, PathBuf)> {
        let key = workspace_key(workspace);
        let mut newer = 0;
        for name in self.names() {
            newer += usize::from(name.workspace == key);
            let is_old = name.time.elapsed().is_ok_and(|age| age > MAX_AGE);
            if (is_old || (name.workspace == key && newer >= KEPT))
                && let Ok(lock) = open_lock(&name.folder)
                && lock.try_lock().is_ok()
            {
                let _ = fs::remove_dir_all(&name.folder);
            }
        }
        let (id, now) = (new_id(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
        let folder = self.dir.join(format!("{key}.{now}.{id}"));
        create_private_dir(&folder.join("data"))?;
        Ok((id, folder.canonicalize()?))
    }

    /// Those of `workspace` whose id, or that of a call or run in them, starts with `id`, newest first. Each is read when it is reached.
    pub fn find(&self, workspace: &Path, id: Option<&str>) -> impl Iterator<Item = Result<Stored, Error>> + use<> {
        let key = workspace_key(workspace);
        let start = id.map(str::to_owned);
        let is_wanted = move |stored: &Stored| {
            let mut ids = stored.manifest.ids.iter().chain([&stored.id]);
            start.as_ref().is_none_or(|start| !start.is_empty() && ids.any(|id| id.starts_with(start)))
        };
        let names = self.names().into_iter().filter(move |name| name.workspace == key);
        let all = names.filter_map(|Name { id, time, folder, .. }| {
            match folder.canonicalize().and_then(|folder| Ok((Manifest::read(&folder)?, folder))) {
                Ok((manifest, folder)) => Some(Ok(Stored { id, time, folder, manifest })),
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                Err(error) => Some(Err(Error::io(format_args!("read the dry run in {}", folder.display()))(error))),
            }
        });
        all.filter(move |stored| stored.as_ref().map_or(true, &is_wanted))
    }

    /// Newest first.
    fn names(&self) -> Vec<Name> {
        let parse = |folder: PathBuf| {
            let [workspace, time, id] = folder.file_name()?.to_str()?.split('.').collect::<Vec<_>>()[..] else {
                return None;
            };
            let time = SystemTime::UNIX_EPOCH + Duration::from_nanos(time.parse().ok()?);
            Some(Name { workspace: workspace.into(), time, id: id.into(), folder: folder.clone() })
        };
        let entries = self.dir.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| parse(entry.path())).collect();
        names.sort_by_key(|name| std::cmp::Reverse(name.time));
        names
    }
}

struct Name {
    workspace: String,
    time: SystemTime,
    id: String,
    folder: PathBuf,
}

/// Calls share it, and whoever applies or evicts the dry run holds it alone.
pub(super) fn open_lock(folder: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(folder.join("lock"))
}
