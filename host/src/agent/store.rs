//! Saved conversations: one file each, with a header line and then one JSON record a line.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::AgentError;
use super::history::Record;

const VERSION: u64 = 1;
const EXTENSION: &str = "jsonl";
const TITLE_CHARS: usize = 60;

/// A folder of saved conversations.
#[derive(Clone, Debug)]
pub struct Store {
    dir: PathBuf,
}

/// What [`Store::list`] knows of one conversation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedConversation {
    /// What [`Agent::resume`](super::Agent::resume) takes.
    pub id: String,
    /// The workspace that it was started in.
    pub workspace: PathBuf,
    /// The start of its first request.
    pub title: String,
    /// When it was last added to.
    pub modified: SystemTime,
}

#[derive(Default, Serialize, Deserialize)]
struct Header {
    version: u64,
    #[serde(default)]
    workspace: String,
    #[serde(default)]
    title: String,
}

impl Store {
    /// The store in `dir`, which is created when something is first saved. Keep it out of every guest's reach.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// The conversations, newest first. Files with no readable header are left out.
    pub fn list(&self) -> Result<Vec<SavedConversation>, AgentError> {
        let entries = match fs::read_dir(&self.dir) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| problem(&self.dir, error))?,
        };
        let mut saved: Vec<_> = entries.filter_map(|entry| describe(&entry.ok()?.path())).collect();
        saved.sort_by(|a, b| (b.modified, &b.id).cmp(&(a.modified, &a.id)));
        Ok(saved)
    }

    /// A log whose file appears with its first record, so that an empty conversation leaves nothing.
    pub(super) fn create(&self, workspace: &Path) -> Log {
        let date = humantime::format_rfc3339_seconds(SystemTime::now()).to_string()[..10].replace('-', "");
        let id = format!("{date}-{:08x}", getrandom::u32().unwrap_or_else(|_| std::process::id()));
        Log { path: self.path(&id), id, workspace: workspace.to_string_lossy().into_owned(), file: None }
    }

    pub(super) fn open(&self, id: &str) -> Result<(Log, Vec<Record>), AgentError> {
        let path = self.path(id);
        if !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') || !path.is_file() {
            return Err(problem(&self.dir, format!("there is no conversation `{id}`")));
        }
        let file = OpenOptions::new().read(true).append(true).open(&path).map_err(|error| problem(&path, error))?;
        let records = lock(&file).and_then(|()| read_records(&file)).map_err(|error| problem(&path, error))?;
        Ok((Log { id: id.to_owned(), path, workspace: String::new(), file: Some(file) }, records))
    }

    fn path(&self, id: &str) -> PathBuf {
        self.dir.join(format!("{id}.{EXTENSION}"))
    }
}

/// The file of one conversation, locked for as long as it is open.
pub(super) struct Log {
    id: String,
    path: PathBuf,
    workspace: String,
    file: Option<File>,
}

impl Log {
    pub(super) fn id(&self) -> &str {
        &self.id
    }

    /// Returns once the record is on disk: a call must be known to have started before it starts.
    pub(super) fn append(&mut self, record: &Record) -> Result<(), AgentError> {
        self.write(record).map_err(|error| problem(&self.path, error))
    }

    fn write(&mut self, record: &Record) -> io::Result<()> {
        let mut lines = String::new();
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let first_request = if let Record::Request { text, .. } = record { text } else { "" };
                let title = first_request.trim().chars().take(TITLE_CHARS).collect();
                lines = serde_json::to_string(&Header { version: VERSION, workspace: self.workspace.clone(), title })?;
                lines.push('\n');
                self.file.insert(create_private(&self.path)?)
            }
        };
        lines += &serde_json::to_string(record)?;
        lines.push('\n');
        file.write_all(lines.as_bytes())?;
        file.sync_data()
    }
}

fn create_private(path: &Path) -> io::Result<File> {
    crate::storage::create_private_dir(path.parent().unwrap_or(path))?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.append(true).create_new(true).open(path)?;
    lock(&file)?;
    Ok(file)
}

fn lock(file: &File) -> io::Result<()> {
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => io::Error::other("the conversation is open elsewhere; end it there first"),
        TryLockError::Error(error) => error,
    })
}

fn read_records(file: &File) -> io::Result<Vec<Record>> {
    let damaged = |number: usize, error: serde_json::Error| {
        io::Error::other(format!(
            "line {number} is damaged ({error}); delete it and the lines after it to keep the rest"
        ))
    };
    let mut reader = BufReader::new(file);
    let mut line = Vec::new();
    let mut length = reader.read_until(b'\n', &mut line)?;
    let header: Header =
        serde_json::from_slice(&line).map_err(|_| io::Error::other("it is not a saved conversation"))?;
    if header.version != VERSION {
        let version = header.version;
        return Err(io::Error::other(format!(
            "it has version {version}, and this wasm-skill reads version {VERSION}; upgrade it"
        )));
    }
    let mut records = Vec::new();
    while line.ends_with(b"\n") {
        line.clear();
        if reader.read_until(b'\n', &mut line)? == 0 {
            return Ok(records);
        }
        match serde_json::from_slice(&line) {
            Ok(record) => records.push(record),
            Err(error) if line.ends_with(b"\n") => return Err(damaged(records.len() + 2, error)),
            // A crash cut the last record short.
            Err(_) => return file.set_len(length as u64).map(|()| records),
        }
        length += line.len();
    }
    // The last line lacks only its end.
    reader.into_inner().write_all(b"\n")?;
    Ok(records)
}

fn describe(path: &Path) -> Option<SavedConversation> {
    let file =
        File::open(Some(path).filter(|path| path.extension().is_some_and(|ending| ending == EXTENSION))?).ok()?;
    let header: Header = serde_json::from_str(&BufReader::new(&file).lines().next()?.ok()?).ok()?;
    Some(SavedConversation {
        id: path.file_stem()?.to_str()?.to_owned(),
        workspace: header.workspace.into(),
        title: header.title,
        modified: file.metadata().ok()?.modified().ok()?,
    })
}

fn problem(path: &Path, problem: impl ToString) -> AgentError {
    AgentError::Saved { path: path.to_owned(), problem: problem.to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(text: &str) -> Record {
        Record::Request { text: text.into(), preface: Vec::new(), pictures: Vec::new() }
    }

    fn saved() -> (tempfile::TempDir, Store, Log) {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::new(dir.path().join("conversations"));
        let mut log = store.create(Path::new("/project"));
        assert!(store.list().unwrap().is_empty());
        ["一", "二", "三"].iter().for_each(|text| log.append(&request(text)).unwrap());
        (dir, store, log)
    }

    fn refusal(store: &Store, id: &str) -> String {
        store.open(id).err().unwrap().to_string()
    }

    #[test]
    fn a_file_cut_at_any_byte_keeps_its_whole_records_and_grows_again() {
        let (_dir, store, log) = saved();
        let whole = fs::read(&log.path).unwrap();
        let line_ends: Vec<_> = (0..whole.len()).filter(|&at| whole[at] == b'\n').collect();
        for cut in line_ends[0]..=whole.len() {
            let id = format!("cut-{cut}");
            fs::write(store.path(&id), &whole[..cut]).unwrap();
            let (mut reopened, records) = store.open(&id).unwrap();
            assert_eq!(records.len(), line_ends[1..].iter().filter(|&&end| end <= cut).count());
            reopened.append(&request("more")).unwrap();
            assert_eq!(read_records(&File::open(&reopened.path).unwrap()).unwrap().len(), records.len() + 1);
        }
    }

    #[test]
    fn what_cannot_be_resumed_is_refused_and_left_alone() {
        let (_dir, store, log) = saved();
        assert!(refusal(&store, &log.id).contains("open elsewhere"));
        assert!(refusal(&store, &format!("../conversations/{}", log.id)).contains("no conversation"));
        let whole = fs::read_to_string(&log.path).unwrap();
        for (changed, expected) in
            [(whole.replace("\"version\":1", "\"version\":2"), "has version 2"), (whole.replace("二", "\""), "line 3")]
        {
            fs::write(store.path("changed"), &changed).unwrap();
            assert!(refusal(&store, "changed").contains(expected));
            assert_eq!(fs::read_to_string(store.path("changed")).unwrap(), changed);
        }
    }

    #[test]
    fn the_list_names_workspace_and_first_request() {
        let (_dir, store, log) = saved();
        let [listed] = &store.list().unwrap()[..] else { panic!("expected one conversation") };
        assert_eq!((&*listed.id, &*listed.workspace, &*listed.title), (log.id(), Path::new("/project"), "一"));
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&log.path).unwrap()) & 0o777, 0o600);
    }
}
