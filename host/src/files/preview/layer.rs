//! What the calls of one dry run share.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::overlay::{Overlay, Step};
use super::store::{Manifest, Previews, Progress, open_lock};

/// A session's dry run. Once that has been applied, the next call begins another.
#[derive(Default)]
pub(crate) struct DryRun(Mutex<Option<Arc<Layer>>>);

/// What one call brings to a dry run.
pub(crate) struct Terms {
    pub action: String,
    /// The real paths that it was granted for writing, beside the workspace.
    pub writable: Vec<PathBuf>,
    pub max_write: u64,
}

/// A call's share in a layer, which is not applied while this lives.
pub(crate) struct Turn {
    pub(super) layer: Arc<Layer>,
    _lock: File,
}

pub(super) struct Layer {
    pub id: String,
    pub folder: PathBuf,
    pub contents: Mutex<Contents>,
}

pub(super) struct Contents {
    /// Without its steps.
    pub manifest: Manifest,
    /// Each with the id of its call.
    pub steps: Vec<(Arc<str>, Step)>,
    pub overlay: Overlay,
    pub running: BTreeSet<Arc<str>>,
    pub next_data: u64,
}

impl DryRun {
    pub fn join(&self, previews: &Previews, workspace: &Path, terms: Terms) -> io::Result<Turn> {
        let current = &mut *self.0.lock();
        let turn = match current.clone().and_then(|layer| Turn::take(layer).ok()) {
            Some(turn) if Manifest::read(&turn.layer.folder)?.progress == Progress::Pending => turn,
            _ => {
                let (id, folder) = previews.create(workspace)?;
                let manifest = Manifest::new(&terms.action);
                manifest.write(&folder)?;
                let overlay = Overlay::of(&folder, []);
                let contents =
                    Contents { manifest, steps: Vec::new(), overlay, running: BTreeSet::new(), next_data: 0 };
                Turn::take(current.insert(Arc::new(Layer { id, folder, contents: Mutex::new(contents) })).clone())?
            }
        };
        {
            let manifest = &mut turn.layer.contents.lock().manifest;
            manifest.action = terms.action;
            manifest.writable.extend(terms.writable);
            manifest.max_write = manifest.max_write.saturating_add(terms.max_write);
        }
        Ok(turn)
    }
}

impl Turn {
    fn take(layer: Arc<Layer>) -> io::Result<Self> {
        let lock = open_lock(&layer.folder)?;
        lock.lock_shared()?;
        Ok(Self { layer, _lock: lock })
    }
}

impl Contents {
    /// Stores the steps of the calls that have ended.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        let ended = self.steps.iter().filter(|(call, _)| !self.running.contains(call));
        Manifest { steps: ended.map(|(_, step)| step.clone()).collect(), ..self.manifest.clone() }.write(folder)
    }
}
