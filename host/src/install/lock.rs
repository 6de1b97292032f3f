//! `wasm-skill.lock`: which skills a folder should hold, and exactly what is in them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::source::Origin;
use crate::Error;
use crate::storage::TempFolder;

pub const FILE: &str = "wasm-skill.lock";
/// Version 2 added sites. A file without one is written as version 1, for teammates with an older release.
const VERSION: i64 = 2;
const MAX_BYTES: u64 = 8 << 20;
const MAX_NAME_BYTES: usize = 128;
const HEADER: &str =
    "# Commit this file. `wasm-skill add` restores these skills, and `wasm-skill verify` checks them.\n";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    version: i64,
    /// By the name of the installed folder.
    #[serde(default)]
    pub skills: BTreeMap<String, Pin>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subfolder: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    pub digest: String,
    /// A short hash by path, which serves only to name what has changed. A very large skill has none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
}

impl Lock {
    pub fn empty() -> Self {
        Self { version: 1, skills: BTreeMap::new() }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::empty()),
            read => read.map_err(Error::io(format_args!("read {}", path.display())))?,
        };
        Self::parse(&bytes).map_err(|problem| Error::Invalid(format!("{}: {problem}", path.display())))
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(format!("it is larger than {} MiB; restore it from version control", MAX_BYTES >> 20));
        }
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let damaged = |error: toml::de::Error| {
            let line =
                text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count();
            format!("line {}: {}; mend it, or restore it from version control", line + 1, error.message())
        };
        let version = text.parse::<toml::Table>().map_err(damaged)?.get("version").and_then(toml::Value::as_integer);
        if let Some(version) = version.filter(|version| *version > VERSION) {
            return Err(format!("it has version {version}, and this release reads {VERSION}; upgrade wasm-skill"));
        }
        let lock: Self = toml::from_str(&text).map_err(damaged)?;
        match lock.skills.keys().find(|name| **name != folder_name(name)) {
            Some(name) => Err(format!("{name:?} is not a plain folder name; delete that entry")),
            None => Ok(lock),
        }
    }

    /// With no skill left, the file goes too.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let write = || {
            if self.skills.is_empty() {
                return fs::remove_file(path);
            }
            let staging = TempFolder::staging(path.parent().unwrap_or(path))?;
            let staged = staging.path().join(FILE);
            let mut file = File::create_new(&staged)?;
            let has_site = self.skills.values().any(|pin| matches!(pin.origin, Origin::Site { .. }));
            let lock = Self { version: if has_site { 2 } else { 1 }, skills: self.skills.clone() };
            write!(file, "{HEADER}{}", toml::to_string(&lock).map_err(io::Error::other)?)?;
            file.sync_data()?;
            drop(file);
            fs::rename(staged, path)
        };
        write().map_err(Error::io(format_args!("write {}", path.display())))
    }
}

/// What a [`Pin`] keeps of the files in `folder`.
pub fn file_hashes(folder: &Path, most: usize) -> BTreeMap<String, String> {
    let entries =
        walkdir::WalkDir::new(folder).into_iter().filter_entry(|it| it.depth() != 1 || it.file_name() != ".git");
    let files: Vec<_> =
        entries.flatten().filter(|it| it.depth() > 0 && !it.file_type().is_dir()).take(most + 1).collect();
    let hash = |file: &walkdir::DirEntry| {
        let mut hasher = blake3::Hasher::new();
        let is_read =
            file.file_type().is_file() && File::open(file.path()).is_ok_and(|it| hasher.update_reader(it).is_ok());
        let path = file.path().strip_prefix(folder).unwrap_or(file.path()).to_string_lossy().replace('\\', "/");
        (path, if is_read { format!("{:.8}", hasher.finalize().to_hex()) } else { String::new() })
    };
    if files.len() > most { BTreeMap::new() } else { files.iter().map(hash).collect() }
}

/// A skill's name, as one that any filesystem takes for a single folder.
pub fn folder_name(skill: &str) -> String {
    let mut name = skill.replace(|c: char| !(c.is_alphanumeric() || c == '_'), "-").to_lowercase();
    name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
    if name.is_empty() { "skill".into() } else { name }
}
