//! The short-lived mount from which bubblewrap takes a program's root folder.
//!
//! It is detached as soon as bubblewrap has its own, so nothing else on the machine meets it and a killed host rarely
//! leaves one. The mount point is only ever removed as an empty folder: through a mount lie the user's files.

use std::fs;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Arc;

use super::descriptors;
use crate::Error;
use crate::programs::Finder;
use crate::storage::SCRATCH_PREFIX;

const NAME: &str = "wasm-skill";

pub(super) struct Mount {
    pub path: PathBuf,
    finder: Arc<Finder>,
    fusermount: PathBuf,
}

impl Mount {
    /// With the device from which to serve it. Only this user can enter it.
    pub fn new(finder: Arc<Finder>, fusermount: PathBuf) -> Result<(Self, OwnedFd), Error> {
        let failed = || Error::io("mount a confined program's files");
        let prefix = format!("{SCRATCH_PREFIX}mount-{}-", std::process::id());
        let path = tempfile::Builder::new().prefix(&prefix).tempdir().map_err(failed())?.keep();
        let mount = Self { path, finder, fusermount };
        let (ours, theirs) = UnixStream::pair().map_err(failed())?;
        let mut command = mount.finder.helper(&mount.fusermount)?;
        command.args(["-o", &format!("fsname={NAME},nosuid,nodev"), "--"]).arg(&mount.path);
        // It sends the device over the descriptor that this variable names.
        command.env("_FUSE_COMMFD", "0").stdin(OwnedFd::from(theirs));
        let Output { status, stderr, .. } = command.output().map_err(failed())?;
        if !status.success() {
            let said = String::from_utf8_lossy(&stderr);
            let remedy =
                "every user needs to read and write /dev/fuse (`sudo modprobe fuse; sudo chmod 666 /dev/fuse`)";
            return Err(Error::Unsupported(format!("FUSE is not available ({}); {remedy}", said.trim())));
        }
        let device = descriptors::receive(&ours).map_err(failed())?;
        Ok((mount, device))
    }

    fn detach(&self, path: &Path) {
        if let Ok(mut command) = self.finder.helper(&self.fusermount) {
            let _ = command.args(["-u", "-z", "--"]).arg(path).output();
        }
        let _ = fs::remove_dir(path);
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        self.detach(&self.path);
        // Those of hosts that were killed at just this moment.
        for line in fs::read_to_string("/proc/self/mounts").unwrap_or_default().lines() {
            if let Some(path) = line.strip_prefix(NAME).and_then(|rest| rest.split_whitespace().next())
                && let Some((_, rest)) = path.rsplit_once(&format!("/{SCRATCH_PREFIX}mount-"))
                && let Some((host, _)) = rest.split_once('-')
                && !Path::new("/proc").join(host).exists()
            {
                self.detach(Path::new(path));
            }
        }
    }
}
