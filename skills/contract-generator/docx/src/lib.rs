//! A `.docx` file is a ZIP archive of XML parts. This opens one, finds its parts and writes it again.

#![warn(missing_docs)]

mod package;
mod xml;

pub use package::{Package, Relationship, relationships_part};
pub use roxmltree::{Document, Node};
pub use xml::{Word, escape, parse};

use std::io::Read;
use std::path::Path;

use wasm_skill_sdk::{Context, Result, bail};

/// Reads a file of at most `limit_mib` MiB.
pub fn read_file(path: &Path, limit_mib: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take((limit_mib << 20) + 1).read_to_end(&mut bytes))
        .context(format_args!("cannot read {}", path.display()))?;
    if bytes.len() as u64 > limit_mib << 20 {
        bail!("{} is larger than {limit_mib} MiB: use a smaller file", path.display());
    }
    Ok(bytes)
}

/// Writes a file and the folders above it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).context(format_args!("cannot create {}", folder.display()))?;
    }
    std::fs::write(path, bytes).context(format_args!("cannot write {}", path.display()))
}
