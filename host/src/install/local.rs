//! Folders and zip archives as sources.

use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::Cancel;
use super::tree::{Content, Entry, Kind, Listing, Tree, is_left_out};
use crate::Error;
use crate::storage::SCRATCH_PREFIX;

pub fn open(path: &Path, cancel: &Cancel) -> Result<Tree, Error> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => folder(path, cancel),
        Ok(metadata) if metadata.is_file() => archive(path),
        _ => Err(Error::NotFound(format!("there is no folder or archive {}", path.display()))),
    }
}

struct Folder(Vec<PathBuf>);

fn folder(root: &Path, cancel: &Cancel) -> Result<Tree, Error> {
    // Build output marks itself with a tag.
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_output = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(is_output || is_left_out(&name) || name.starts_with(SCRATCH_PREFIX))
    };
    let (mut listing, mut paths) = (Listing::default(), Vec::new());
    for entry in walkdir::WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_wanted) {
        cancel.check()?;
        let entry = entry.map_err(io::Error::from).map_err(Error::io(format_args!("list {}", root.display())))?;
        let path = entry.path();
        let metadata = path.symlink_metadata().map_err(Error::io(format_args!("read {}", path.display())))?;
        let kind = match metadata.file_type() {
            kind if kind.is_symlink() => Kind::Link,
            kind if !kind.is_file() => continue,
            #[cfg(unix)]
            _ if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 != 0 => Kind::Executable,
            _ => Kind::File,
        };
        let name = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
        listing.add(&name, Entry { kind, size: metadata.len(), id: paths.len() })?;
        paths.push(entry.into_path());
    }
    Ok(Tree::new(listing, Folder(paths), None))
}

impl Content for Folder {
    fn open(&mut self, id: usize) -> io::Result<Box<dyn Read + '_>> {
        Ok(match fs::read_link(&self.0[id]) {
            Ok(target) => Box::new(Cursor::new(target.into_os_string().into_encoded_bytes())),
            Err(_) => Box::new(File::open(&self.0[id])?),
        })
    }
}

fn archive(path: &Path) -> Result<Tree, Error> {
    let file = File::open(path).map_err(Error::io(format_args!("open {}", path.display())))?;
    let damaged = |error: zip::result::ZipError| {
        Error::Invalid(format!(
            "{} is not a whole zip archive ({error}); give a .zip, a .skill or a folder",
            path.display()
        ))
    };
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut listing = Listing::default();
    for id in 0..archive.len() {
        let file = archive.by_index_raw(id).map_err(damaged)?;
        let kind = match file.unix_mode() {
            _ if file.is_dir() => continue,
            _ if file.is_symlink() => Kind::Link,
            Some(mode) if mode & 0o100 != 0 => Kind::Executable,
            _ => Kind::File,
        };
        listing.add(&file.name().map_err(damaged)?, Entry { kind, size: file.size(), id })?;
    }
    Ok(Tree::new(listing, archive, None))
}

impl Content for ZipArchive<BufReader<File>> {
    fn open(&mut self, id: usize) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.by_index(id)?))
    }
}
