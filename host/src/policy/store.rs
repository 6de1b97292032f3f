//! Grants that outlast a session. Each holds for one skill folder, for as long as its content stays the same.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use super::need::{CONFINED, Stored};
use super::{Grants, Need};
use crate::Error;
use crate::storage::{check_version, open_private, write_atomically};

/// Since version 2, each package names its ecosystem.
pub(super) const VERSION: u32 = 2;

/// What the user has granted one skill.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StoredGrant {
    /// The skill's name at the time.
    pub skill: String,
    /// The skill's folder.
    pub folder: PathBuf,
    /// The digest of its content at the time. The grant holds for no other.
    pub digest: String,
    /// What it may do.
    pub grants: Grants,
}

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    skill: String,
    folder: PathBuf,
    digest: String,
    grants: Stored,
}

/// An object with the keys of `skill.toml`. Mounts and the values of secrets are left out.
impl Serialize for Grants {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut shown = Stored::of(self.needs());
        shown.packages.retain(|entry| entry.starts_with(CONFINED));
        shown.packages.extend(self.packages.short_forms());
        shown.serialize(serializer)
    }
}

/// One file for each skill, in the state folder, which no guest can reach.
#[derive(Clone)]
pub(crate) struct GrantStore {
    dir: PathBuf,
}

impl GrantStore {
    pub fn new(state_dir: &Path) -> Self {
        Self { dir: state_dir.join("grants") }
    }

    /// Whatever content it was made for.
    pub fn get(&self, folder: &Path) -> Result<Option<StoredGrant>, Error> {
        read(&self.path(folder))
    }

    pub fn all(&self) -> Result<Vec<StoredGrant>, Error> {
        let files = match self.dir.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            files => files.map_err(Error::io(format_args!("list the grants in {}", self.dir.display())))?,
        };
        let files = files.flatten().map(|file| file.path()).filter(|path| path.extension() == Some("json".as_ref()));
        let mut all = files.filter_map(|path| read(&path).transpose()).collect::<Result<Vec<_>, _>>()?;
        all.sort_by(|a, b| a.folder.cmp(&b.folder));
        Ok(all)
    }

    /// Adds to what the same content has been granted, and replaces what any other was.
    pub fn add(&self, mut grant: StoredGrant) -> Result<(), Error> {
        check_can_be_stored(&grant.grants)?;
        let _lock = self.lock()?;
        if let Some(earlier) = self.get(&grant.folder)?.filter(|earlier| earlier.digest == grant.digest) {
            let later = std::mem::take(&mut grant.grants);
            grant.grants = earlier.grants.filter_map(|need| match &need {
                Need::Package(old) if later.packages.iter().any(|new| new.replaces(old)) => None,
                _ => Some(need),
            });
            grant.grants.extend(later);
        }
        let StoredGrant { skill, folder, digest, grants } = grant;
        let path = self.path(&folder);
        let grants = Stored::of(grants.needs());
        let json = serde_json::to_vec_pretty(&File { version: VERSION, skill, folder, digest, grants });
        let saved = json.map_err(io::Error::from).and_then(|json| write_atomically(&path, &json));
        saved.map_err(Error::io(format_args!("store the grant in {}", path.display())))
    }

    /// Returns whether there was one.
    pub fn remove(&self, folder: &Path) -> Result<bool, Error> {
        let (_lock, path) = (self.lock()?, self.path(folder));
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).map_err(Error::io(format_args!("delete {}", path.display()))),
        }
    }

    /// Without it, a grant that is added at the moment of a revocation could bring the revoked ones back.
    pub(super) fn lock(&self) -> Result<fs::File, Error> {
        let file = open_private(&self.dir.join("lock"), fs::File::options().create(true).append(true));
        file.and_then(|file| file.lock().map(|()| file))
            .map_err(Error::io(format_args!("change the grants in {}", self.dir.display())))
    }

    pub(super) fn shared_path(&self) -> PathBuf {
        self.dir.join("shared")
    }

    fn path(&self, folder: &Path) -> PathBuf {
        self.dir.join(format!("{}.json", &blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex()[..32]))
    }
}

pub(super) fn check_can_be_stored(grants: &Grants) -> Result<(), Error> {
    if grants.needs().iter().any(|need| matches!(need, Need::Mount { .. })) || !grants.secret_values.is_empty() {
        return Err(Error::Invalid("mounts and the values of secrets are never stored; put them in the policy".into()));
    }
    Ok(())
}

fn read(path: &Path) -> Result<Option<StoredGrant>, Error> {
    let parse = |json: Vec<u8>| {
        check_version(&json, VERSION)?;
        let File { version, skill, folder, digest, grants } = serde_json::from_slice(&json)?;
        let grants = Grants::of(grants.into_needs(version).map_err(io::Error::other)?);
        Ok(StoredGrant { skill, folder, digest, grants })
    };
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        json => json.and_then(parse).map(Some).map_err(|cause| {
            Error::Host(format!("cannot read the grant {}: {cause}. To do without it, delete it", path.display()))
        }),
    }
}
