//! Bytecode, filed under a hash of its source.
//!
//! A guest supplies only the source. The bytecode comes from a fresh interpreter that runs nothing but the compiler,
//! so no guest has a say in what another one loads.

use std::cmp::Reverse;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::compiler_for;
use super::interpreter::BUILDER;
use crate::Error;
use crate::languages::Context;
use crate::packages::MOUNT_ROOT;
use crate::policy::Stop;
use crate::sandbox::stdio::{Sink, Source};
use crate::sandbox::{Call, Channel, Descriptors, Process, blocking};
use crate::storage::create_private_dir;

/// The compiler's command line: `COMPILER` in `runtimes/python/_wasm_skill/bytecode.py`.
const COMPILER: &str = "compile-stdin";

/// Entries are spread over 256 folders of at most this size, so that the cache stays bounded with no need to add it up.
const MAX_FOLDER_BYTES: u64 = 2 << 20;

const MAX_SOURCE_BYTES: u64 = MAX_FOLDER_BYTES / 2;
/// Below this, the guest is quicker by itself: `_WORTH_CACHING` there.
const MIN_SOURCE_BYTES: usize = 400;

/// The longest that one file of a package may take outside the call's time.
const MAX_FREE_TIME: Duration = Duration::from_secs(20);
/// The user is told of the wait once this many files have been compiled.
const WORTH_TELLING: usize = 100;

/// `source` compiled and marshalled. On an error, the guest compiles it itself.
pub(super) async fn of_source(context: &Context, call: &Arc<Call>, source: Vec<u8>) -> Result<Vec<u8>, Error> {
    if source.len() as u64 > MAX_SOURCE_BYTES {
        return Err(not_cached());
    }
    let entry = entry(context, &source);
    match read(&entry) {
        Some(bytecode) => Ok(bytecode),
        None => compile(context, call, source, entry).await,
    }
}

/// The same for a file of an installed package. Compiling it is part of installing, and so is outside the time limit.
pub(super) async fn of_package_file(context: &Context, call: &Arc<Call>, file: &str) -> Result<Vec<u8>, Error> {
    if !file.starts_with(MOUNT_ROOT) || file.contains("/..") {
        return Err(not_cached());
    }
    let source = call.files.read(file, MAX_SOURCE_BYTES).map_err(|_| not_cached())?;
    if source.len() < MIN_SOURCE_BYTES {
        return Err(not_cached());
    }
    let entry = entry(context, &source);
    if let Some(bytecode) = read(&entry) {
        return Ok(bytecode);
    }
    // Only once, or a guest could stop its clock by asking for a file that cannot be kept.
    let count = context.packages.note_compiled(&entry).ok_or_else(not_cached)?;
    if count == WORTH_TELLING {
        call.events.status("compiling the Python packages' files, once");
    }
    let _pause = call.budget.clock.pause();
    tokio::time::timeout(MAX_FREE_TIME, compile(context, call, source, entry)).await.map_err(|_| not_cached())?
}

fn not_cached() -> Error {
    Error::Invalid("this source is not cached".into())
}

fn entry(context: &Context, source: &[u8]) -> PathBuf {
    let hash = blake3::Hasher::new().update(BUILDER.as_bytes()).update(source).finalize().to_hex();
    context.shared.cache_dir.join("python/bytecode").join(&hash[..2]).join(&hash[2..])
}

async fn compile(context: &Context, call: &Arc<Call>, source: Vec<u8>, entry: PathBuf) -> Result<Vec<u8>, Error> {
    let stdout = Sink::collector(&call.budget);
    let channels = [Channel::Source(Source::bytes(source)), Channel::Sink(stdout.clone()), Channel::Null];
    let compiler = Process::helper(COMPILER, Descriptors::standard(&call.budget, channels));
    let _alone = call.family.helper.lock().await;
    match compiler_for(context, call).await?.run_interpreter(call, compiler).await {
        Ok(0) => {}
        // A call that has room for one interpreter must not fail for want of room for a second.
        Ok(_) | Err(Error::Stopped(Stop::Memory(_) | Stop::Trap(_))) => return Err(not_cached()),
        Err(error) => return Err(error),
    }
    let bytecode = stdout.take();
    blocking(move || {
        let checked = [blake3::hash(&bytecode).as_bytes(), bytecode.as_slice()].concat();
        let folder = entry.parent().unwrap_or(&entry);
        if let Err(error) = write(folder, &entry, &checked).and_then(|()| trim(folder)) {
            tracing::debug!("cannot keep bytecode in {}: {error}", folder.display());
        }
        Ok(bytecode)
    })
    .await
}

/// An entry starts with the hash of its bytecode, because CPython may crash on damaged bytecode.
fn read(entry: &Path) -> Option<Vec<u8>> {
    let content = fs::read(entry).ok()?;
    let (hash, bytecode) = content.split_at_checked(blake3::OUT_LEN)?;
    (blake3::hash(bytecode).as_bytes() == hash).then(|| bytecode.to_vec())
}

/// Without waiting for the disk: an entry that a crash has damaged fails its hash.
fn write(folder: &Path, entry: &Path, content: &[u8]) -> io::Result<()> {
    create_private_dir(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut file.as_file(), content)?;
    Ok(file.persist(entry).map(drop)?)
}

/// Deletes the oldest entries that do not fit.
fn trim(folder: &Path) -> io::Result<()> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry.ok()?;
        let metadata = entry.metadata().ok()?;
        Some((Reverse(metadata.modified().ok()?), metadata.len().max(4096), entry.path()))
    };
    let mut entries: Vec<_> = fs::read_dir(folder)?.filter_map(describe).collect();
    entries.sort();
    let mut total = 0;
    for (_, size, path) in entries {
        total += size;
        if total > MAX_FOLDER_BYTES {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
