//! The private `/tmp` and `$HOME` of one session.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::Space;
use crate::storage::{SCRATCH_PREFIX, Sweep, TempFolder, create_private_dir, remove_guest_folder};

pub(super) const TMP: &str = "/tmp";
pub(crate) const HOME: &str = "/home/wasm-skill";

/// How long a conversation's folders outlast its last use of them.
const LASTING: Duration = Duration::from_secs(3 * 24 * 60 * 60);
const LAST_USE: &str = "last-use";

/// Made on first use, and deleted on drop. On Unix, a new one also clears those that killed hosts left.
#[derive(Default)]
pub(crate) struct Scratch {
    root: Mutex<Option<TempFolder>>,
    /// Takes the place of `root` for `/tmp` and `$HOME`, and is not deleted.
    lasting: Option<PathBuf>,
    /// Takes its place likewise, for a client.
    pub space: Option<Arc<Space>>,
    _sweep: Sweep,
}

impl Scratch {
    /// That of a conversation whose calls come from several processes.
    pub fn lasting(state_dir: &Path, workspace: &Path, conversation: &str) -> Self {
        let name = [workspace.as_os_str().as_encoded_bytes(), conversation.as_bytes()].join(&0);
        let name = format!("{SCRATCH_PREFIX}{:.32}", blake3::hash(&name).to_hex());
        Self { lasting: Some(state_dir.join("scratch-v1").join(name)), ..Self::default() }
    }

    pub fn of_client(space: Space) -> Self {
        Self { space: Some(Arc::new(space)), ..Self::default() }
    }

    pub fn is_lasting(&self) -> bool {
        self.lasting.is_some()
    }

    /// The real folder behind [`TMP`] or [`HOME`].
    pub(super) fn folder(&self, guest_path: &str) -> io::Result<PathBuf> {
        let root = match (&self.lasting, &self.space) {
            (Some(root), _) => take_up(root)?,
            (None, Some(space)) => space.folder().and_then(|root| furnish(&root).map(|()| root))?,
            (None, None) => own_root(&mut self.root.lock())?,
        };
        Ok(root.join(if guest_path == TMP { "tmp" } else { "home" }))
    }

    /// A skill's data folder that ends with the session. `fill` gives a new one its content.
    pub(super) fn data_folder(&self, key: &str, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
        let mut root = self.root.lock();
        let folder = own_root(&mut root)?.join(key);
        if !folder.exists() {
            std::fs::create_dir(&folder)?;
            fill(&folder).inspect_err(|_| drop(remove_guest_folder(&folder)))?;
        }
        Ok(folder)
    }
}

fn own_root(slot: &mut Option<TempFolder>) -> io::Result<PathBuf> {
    if let Some(root) = slot {
        return Ok(root.path().into());
    }
    let root = TempFolder::hidden()?;
    furnish(root.path())?;
    Ok(slot.insert(root).path().into())
}

fn furnish(root: &Path) -> io::Result<()> {
    ["tmp", "home"].iter().try_for_each(|name| create_private_dir(&root.join(name)))
}

/// A new conversation clears away those that have ended.
fn take_up(root: &Path) -> io::Result<PathBuf> {
    if !root.exists() {
        for other in std::fs::read_dir(root.parent().unwrap_or(root)).into_iter().flatten().flatten() {
            let used = other.path().join(LAST_USE).metadata().or_else(|_| other.metadata());
            if used.and_then(|used| used.modified()).is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LASTING)) {
                // Another process may be at it too.
                let _ = remove_guest_folder(&other.path());
            }
        }
    }
    furnish(root)?;
    std::fs::File::create(root.join(LAST_USE))?.set_modified(std::time::SystemTime::now())?;
    Ok(root.into())
}

/// The real path that a guest path would mean without the sandbox.
pub(super) fn real_meaning(guest_path: &str) -> PathBuf {
    let in_home = Path::new(guest_path).strip_prefix(HOME).ok();
    in_home.and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or_else(|| guest_path.into())
}
