//! Keeps a client within its share of the disk, without measuring at each write.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use bytesize::ByteSize;

use super::ClientHome;
use crate::files::data::size_of_folder;
use crate::files::ledger::Name;
use crate::files::{Ledger, Result, pace};
use crate::policy::Refusal;
use crate::storage::free_bytes;

/// Other replicas write too, so each measures again after adding this part of the share.
const STRIDE: u64 = 16;
/// All clients fill one disk, so each looks at it again after adding this part of what must stay free.
const VOLUME_STRIDE: u64 = 256;
/// A call that is refused this often, with no change in between, is refused without measuring.
const MAX_MEASURED_REFUSALS: u32 = 4;

/// How much may be added before the next measurement.
#[derive(Default)]
pub(super) struct Allowance {
    workspace: PathBuf,
    own: u64,
    volume: u64,
}

impl Ledger {
    /// Fails as a full disk does if the call's client has no room for `bytes` more.
    pub(in crate::files) fn make_room_for_client(&self, name: &Name, bytes: u64) -> Result<()> {
        let Some(home) = self.label.client.as_ref().filter(|_| bytes > 0) else { return Ok(()) };
        if self.shortages.load(Relaxed) >= MAX_MEASURED_REFUSALS {
            return Err(ErrorKind::StorageFull.into());
        }
        let Some(reason) = home.shortage(&self.label.workspace, &name.host, bytes)? else { return Ok(()) };
        self.shortages.fetch_add(1, Relaxed);
        self.note(&Refusal::new(format!("write {}", name.guest), reason, None), false);
        Err(ErrorKind::StorageFull.into())
    }
}

impl ClientHome {
    fn shortage(&self, workspace: &Path, file: &Path, bytes: u64) -> Result<Option<String>> {
        let (share, mut allowance) = (self.shares.disk, pace::lock(&self.allowance)?);
        if bytes > allowance.volume {
            if !self.has_room_near(file, bytes) {
                return Ok(Some("the server's disk is nearly full; tell whoever runs it".into()));
            }
            allowance.volume = bytes.max(self.shares.keep_free / VOLUME_STRIDE);
        }
        if bytes > allowance.own || allowance.workspace != workspace {
            pace::slow()?;
            let room = match self.size_with(workspace) {
                Ok(size) => share.saturating_sub(size),
                Err(error) => return Ok(Some(format!("this client's files cannot be measured: {error}"))),
            };
            if bytes > room {
                let limit = format!(
                    "this client's workspace, and the /tmp and $HOME of its sessions, would pass {}",
                    ByteSize(share)
                );
                return Ok(Some(format!("{limit}; delete some files, or raise --client-disk")));
            }
            (allowance.workspace, allowance.own) = (workspace.into(), room.min(bytes.max(share / STRIDE)));
        }
        allowance.own -= bytes;
        allowance.volume -= bytes;
        Ok(None)
    }

    /// Kept results have a bound of their own.
    fn size_with(&self, workspace: &Path) -> io::Result<u64> {
        let own = self.known_folder(&self.temporary.lock());
        let conversations = own.into_iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let mut folders = conversations.flat_map(|it| ["tmp", "home"].map(|name| it.path().join(name)));
        folders.try_fold(size_of_folder(workspace)?, |bytes, folder| Ok(bytes.saturating_add(size_of_folder(&folder)?)))
    }

    pub(in crate::files) fn has_room_near(&self, file: &Path, bytes: u64) -> bool {
        file.ancestors().find_map(free_bytes).is_none_or(|free| free >= self.shares.keep_free.saturating_add(bytes))
    }
}
