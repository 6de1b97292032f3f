//! Results that a call leaves in the private `/tmp` and `$HOME`, where nobody would find them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::rules::narrowest_write_grant;
use super::scratch::real_meaning;
use super::{HOME, path};
use crate::files::Leftover;

/// A person reads only the first few.
const MAX_TOLD: usize = 5;
const MAX_REMEMBERED: usize = 64;
const MAX_SEARCHED: usize = 2000;
/// With the folders that programs fill at their first start.
const CACHES: &str = ".cache .cargo .java .npm .pytest_cache __pycache__ cache caches hsperfdata_wasm-skill libreoffice \
                      node_modules pytest-of-wasm-skill";

/// Where in the scratch space a call has written: real paths by guest paths.
#[derive(Clone, Default)]
pub(super) struct Written(BTreeMap<String, PathBuf>);

impl Written {
    pub fn note(&mut self, guest: &str, host: &Path) {
        if self.0.contains_key(guest) || !may_be_result(guest) {
            return;
        }
        if self.0.len() == MAX_REMEMBERED {
            self.0.retain(|_, host| host.symlink_metadata().is_ok());
        }
        if self.0.len() < MAX_REMEMBERED {
            self.0.insert(guest.into(), host.into());
        }
    }

    pub fn leftovers(self) -> Vec<Leftover> {
        let mut found = Vec::new();
        let written = self.0.iter().flat_map(|(guest, host)| {
            let entries = walkdir::WalkDir::new(host).follow_root_links(false).into_iter().flatten();
            entries.map(move |entry| (guest, host, entry))
        });
        for (guest, host, entry) in written.take(MAX_SEARCHED).filter(|(.., entry)| entry.file_type().is_file()) {
            let inside = entry.path().strip_prefix(host).unwrap_or(entry.path());
            found.push(path::tidy(&path::join(guest, &inside.to_string_lossy())));
        }
        found.sort();
        found.dedup();
        let results = found.into_iter().filter(|guest| may_be_result(guest)).take(MAX_TOLD);
        let leftover = |path: String| {
            let need = narrowest_write_grant(&real_meaning(&path));
            Leftover { flag: need.flag().unwrap_or_default(), path }
        };
        results.map(leftover).collect()
    }
}

/// A hidden file in the home folder holds settings or state. In `/tmp` it is a lock or a draft.
fn may_be_result(guest: &str) -> bool {
    let is_cache = path::names(guest).any(|name| CACHES.split(' ').any(|cache| cache.eq_ignore_ascii_case(name)));
    let is_kept = Path::new(guest).starts_with(super::data::DATA);
    !is_cache && !is_kept && (Path::new(guest).starts_with(HOME) || !guest.contains("/."))
}
