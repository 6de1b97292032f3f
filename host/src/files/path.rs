//! Guest paths: text with `/` between names, on every platform.

use std::path::{Component, Path, Prefix};

use crate::Error;

/// `path` if it is absolute, and otherwise `path` inside `base`.
pub(crate) fn join(base: &str, path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { [base.trim_end_matches('/'), "/", path].concat() }
}

/// The names in `path`, with `..` but without `.`.
pub(crate) fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

/// The absolute `path` with `..` worked out by its text alone, which is right only where it crosses no link.
pub(crate) fn tidy(path: &str) -> String {
    let mut kept = Vec::new();
    for name in names(path) {
        if name == ".." {
            kept.pop();
        } else {
            kept.push(name);
        }
    }
    ["/", &kept.join("/")].concat()
}

/// The folder that holds the tidy path `path`.
pub(crate) fn parent(path: &str) -> Option<&str> {
    let (parent, name) = path.rsplit_once('/')?;
    (!name.is_empty()).then_some(if parent.is_empty() { "/" } else { parent })
}

/// Where guests find the absolute host path `path`: at that very path on Unix, and at `/c/...` on Windows.
pub(crate) fn from_host(path: &Path) -> Result<String, Error> {
    let not_text =
        || Error::Invalid(format!("{} is not valid UTF-8, as WASI paths must be; rename it", path.display()));
    if cfg!(unix) {
        return Ok(tidy(path.to_str().ok_or_else(not_text)?));
    }
    let mut guest = String::new();
    for component in path.components() {
        let name = match component {
            Component::RootDir => continue,
            Component::Prefix(prefix) => match prefix.kind() {
                Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => char::from(letter).to_lowercase().to_string(),
                _ => prefix.as_os_str().to_str().ok_or_else(not_text)?.replace(['\\', '?'], "_"),
            },
            other => other.as_os_str().to_str().ok_or_else(not_text)?.to_owned(),
        };
        guest = join(&guest, &name);
    }
    Ok(tidy(&guest))
}
