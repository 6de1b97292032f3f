//! Real paths that are protected for what they are, whatever their names.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};

use crate::policy::Access;
use crate::policy::protected::fold;

#[derive(Default)]
pub(super) struct Marks {
    /// The most that guests get of each path, by its [`key`].
    paths: BTreeMap<String, (PathBuf, Access)>,
    /// The keys of those that stay protected even as the workspace.
    firm: BTreeSet<String>,
}

impl Marks {
    /// Returns whether that is stricter than what `path` had.
    pub fn mark(&mut self, path: &Path, access: Access) -> bool {
        let (_, known) = self.paths.entry(key(path)).or_insert_with(|| (path.into(), Access::Write));
        let is_stricter = access < *known;
        *known = access.min(*known);
        is_stricter
    }

    /// For a folder whose files run unasked, so that merely working in it must not open it.
    pub fn mark_firmly(&mut self, folder: &Path) {
        self.mark(folder, Access::Read);
        self.firm.insert(key(folder));
    }

    pub fn access(&self, key: &str) -> Access {
        self.paths.get(key).map_or(Access::Write, |(_, access)| *access)
    }

    pub fn is_firm(&self, key: &str) -> bool {
        self.firm.contains(key)
    }

    pub fn below(&self, folder: &Path) -> impl Iterator<Item = &Path> + use<'_> {
        let folder = key(folder);
        let later = self.paths.range((Excluded(folder.clone()), Unbounded));
        later.take_while(move |(key, _)| key.starts_with(&folder)).map(|(_, (path, _))| path.as_path())
    }
}

/// One text for every spelling of a path. It ends in `/`, so a prefix of it is always a folder above it.
pub(super) fn key(path: &Path) -> String {
    plain_key(path).unwrap_or_else(|| folded_key(path))
}

/// Most paths need no more than small letters. The root counts as a name.
fn plain_key(path: &Path) -> Option<String> {
    let text = path.to_str().filter(|text| cfg!(unix) && text.starts_with('/') && text.is_ascii())?;
    let mut key = ["/", text, "/"].concat();
    let ends_oddly = |pair: &[u8]| pair[1] == b'/' && matches!(pair[0], b'/' | b'.' | b' ');
    key.make_ascii_lowercase();
    (!key.as_bytes()[1..].windows(2).any(ends_oddly)).then_some(key)
}

fn folded_key(path: &Path) -> String {
    let mut key = String::with_capacity(path.as_os_str().len() + 2);
    path.iter().for_each(|name| key.extend([&fold(&name.to_string_lossy()), "/"]));
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_key_is_the_folded_one() {
        let mut random = fastrand::Rng::with_seed(22);
        for _ in 0..20_000 {
            let path = String::from_iter(
                (0..random.usize(..8)).filter_map(|_| random.choice(['/', '/', 'a', 'B', '.', ' ', 'É'])),
            );
            assert_eq!(key(Path::new(&path)), folded_key(Path::new(&path)), "{path:?}");
        }
    }
}
