//! Grants that the user has stored for every skill: in all workspaces, or in one project.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::need::Stored;
use super::store::{VERSION, check_can_be_stored};
use super::{GrantStore, Grants};
use crate::Error;
use crate::storage::{check_version, write_atomically};

/// What every skill has been granted, and every command outside a skill. It is bound to no skill's content.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SharedGrant {
    /// The folder in or below which the workspace must lie. With `None`, it holds in every workspace.
    pub project: Option<PathBuf>,
    /// What they may do.
    pub grants: Grants,
}

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    shared: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    project: Option<PathBuf>,
    grants: Stored,
}

impl GrantStore {
    pub fn shared(&self) -> Result<Vec<SharedGrant>, Error> {
        let path = self.shared_path();
        let parse = |json: Vec<u8>| {
            check_version(&json, VERSION)?;
            let File { version, shared } = serde_json::from_slice(&json)?;
            let read = |Entry { project, grants }| {
                Ok(SharedGrant { project, grants: Grants::of(grants.into_needs(version).map_err(io::Error::other)?) })
            };
            shared.into_iter().map(read).collect()
        };
        match std::fs::read(&path).and_then(parse) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            read => read.map_err(Error::io(format_args!("read {} (delete it, and grant again)", path.display()))),
        }
    }

    /// All that holds in the real path `workspace`.
    pub fn shared_in(&self, workspace: &Path) -> Result<Grants, Error> {
        let holds = |grant: &SharedGrant| grant.project.as_ref().is_none_or(|project| workspace.starts_with(project));
        Ok(Grants::of(self.shared()?.into_iter().filter(holds).flat_map(|grant| grant.grants.needs())))
    }

    /// Adds `grants` to what `project` has, or with `None` deletes that. Returns whether it had any.
    pub fn change_shared(&self, project: Option<&Path>, grants: Option<Grants>) -> Result<bool, Error> {
        grants.iter().try_for_each(check_can_be_stored)?;
        let _lock = self.lock()?;
        let mut all = self.shared()?;
        let earlier = all.iter().position(|grant| grant.project.as_deref() == project).map(|index| all.remove(index));
        let had_any = earlier.is_some();
        if let Some(more) = grants {
            let mut grants = earlier.map(|earlier| earlier.grants).unwrap_or_default();
            grants.extend(more);
            all.push(SharedGrant { project: project.map(Path::to_owned), grants });
        }
        all.sort_by(|a, b| a.project.cmp(&b.project));
        let shared = all.into_iter().map(|it| Entry { project: it.project, grants: Stored::of(it.grants.needs()) });
        let (json, path) =
            (serde_json::to_vec_pretty(&File { version: VERSION, shared: shared.collect() }), self.shared_path());
        let saved = json.map_err(io::Error::from).and_then(|json| write_atomically(&path, &json));
        saved.map_err(Error::io(format_args!("store the grant in {}", path.display())))?;
        Ok(had_any)
    }
}
