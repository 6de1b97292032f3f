//! The file layer on a real disk, with no Wasm.

mod faults;
mod journal;
mod model;
mod script;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::journal::{Author, Journal, Label, Series, Undone, new_id};
use super::preview::{DryRun, Previews, Terms, Turn};
use super::{Closing, Files, Layout, Ledger, Protection, View};
use crate::Error;
use crate::event::Events;
use crate::files::Effects;
use crate::policy::Budget;
use crate::policy::{Access, Grants, Limits, Policy};
use crate::programs::Programs;

/// Each path's type and mode, and its content or target.
type Snapshot = BTreeMap<PathBuf, (u32, Vec<u8>)>;

/// Large enough to be kept in part, or apart.
const LARGE: usize = 70_000;

struct Bench {
    work: PathBuf,
    state: PathBuf,
    journal: Arc<Journal>,
    limits: Limits,
    _root: TempDir,
}

impl Bench {
    /// With files of several sizes and modes, nested and empty folders, and a link.
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let [work, state] = ["work", "state"].map(|name| root.path().canonicalize().unwrap().join(name));
        let journal = Arc::new(Journal::new(&state));
        let bench = Self { work, state, journal, limits: Limits::default(), _root: root };
        bench.write("a", "first").write("b", "0123456789".repeat(LARGE / 10));
        bench.write("d/a", "third").write("d/e/b", "abcdefg".repeat(LARGE / 7));
        fs::create_dir(bench.work.join("e")).unwrap();
        symlink("a", bench.work.join("l")).unwrap();
        for (path, mode) in [("b", 0o755), ("d/a", 0o600), ("d/e", 0o750)] {
            fs::set_permissions(bench.work.join(path), fs::Permissions::from_mode(mode)).unwrap();
        }
        bench
    }

    /// As the user.
    fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.work.join(path).parent().unwrap()).unwrap();
        fs::write(self.work.join(path), content).unwrap();
        self
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.work.join(path)).unwrap()
    }

    fn snapshot(&self) -> Snapshot {
        snapshot(&self.work)
    }

    fn call(&self) -> Files {
        self.call_in(&new_id(), None)
    }

    fn dry_call(&self, dry_run: &DryRun) -> Files {
        let terms = Terms { action: "a test".into(), writable: Vec::new(), max_write: 0 };
        self.call_in(&new_id(), Some(dry_run.join(&Previews::new(&self.state), &self.work, terms).unwrap()))
    }

    fn call_in(&self, id: &str, turn: Option<Turn>) -> Files {
        let layout = Layout {
            policy: &Policy::new(&self.work),
            workspace_access: Access::Write,
            grants: &Grants::new(),
            own_folder: None,
            other_folders: &[],
            protection: Arc::new(Protection::new(&self.work, &[], &[], std::iter::empty())),
            scratch: Arc::default(),
            data: None,
        };
        let label = Label {
            client: None,
            is_of_replica: false,
            journal: self.journal.clone(),
            workspace: self.work.clone(),
            call: id.into(),
            action: "a test".into(),
            run: None,
            author: Author::Guest(Programs::new(&self.state).watch(vec![self.work.clone()])),
        };
        Files::new(View::new(layout).unwrap(), Arc::new(Ledger::new(Arc::new(Budget::new(self.limits)), label, turn)))
    }

    /// Runs a call in which each step must work.
    #[track_caller]
    fn run(&self, steps: &str) -> Effects {
        let files = self.call();
        script::must(&files, steps);
        files.ledger.close(Closing::Succeeded)
    }

    /// Like [`Bench::run`], in a new dry run.
    #[track_caller]
    fn rehearse(&self, steps: &str) -> Effects {
        let files = self.dry_call(&DryRun::default());
        script::must(&files, steps);
        files.ledger.close(Closing::Succeeded)
    }

    /// Whether the last dry run was applied.
    fn apply(&self) -> Result<bool, Error> {
        let mut stored = Previews::new(&self.state).find(&self.work, None).next().unwrap()?;
        let _lock = stored.lock(&self.journal, &self.work)?;
        if !stored.outdated_paths()?.is_empty() {
            return Ok(false);
        }
        let files = self.call_in(&stored.id.clone(), None);
        let taken = stored.take_steps(&files);
        let effects = files.ledger.close(if taken.is_ok() { Closing::Succeeded } else { Closing::Stopped });
        if effects.conflicts.is_empty() {
            stored.conclude(taken.is_ok())?;
        }
        taken.map(|()| true)
    }

    fn reverse(&self, series: Series, force: bool) -> Result<Undone, Error> {
        Ok(self.journal.reverse(&self.work, series, None, force, &Events::default())?.0)
    }

    #[track_caller]
    fn undo(&self) -> Undone {
        let undone = self.reverse(Series::Done, false).unwrap();
        assert_eq!(undone.conflicts, []);
        undone
    }

    /// Until the series is empty.
    #[track_caller]
    fn reverse_all(&self, series: Series, context: &str) {
        loop {
            match self.reverse(series, false) {
                Ok(undone) => assert_eq!(undone.conflicts, [], "{context}"),
                Err(Error::NotFound(_)) => return,
                Err(error) => panic!("{context}: {error}"),
            }
        }
    }

    fn journal_bytes(&self) -> usize {
        snapshot(&self.state.join("journal")).values().map(|(_, content)| content.len()).sum()
    }

    #[track_caller]
    fn assert_is(&self, expected: &Snapshot, context: &str) {
        let found = self.snapshot();
        let paths = found.keys().chain(expected.keys());
        let different: Vec<_> = paths.filter(|path| found.get(*path) != expected.get(*path)).collect();
        assert!(different.is_empty(), "{different:?} differ: {context}");
    }
}

fn snapshot(root: &Path) -> Snapshot {
    let describe = |entry: walkdir::DirEntry| {
        let metadata = entry.path().symlink_metadata().unwrap();
        let content = match entry.path().read_link() {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) if metadata.is_dir() => Vec::new(),
            Err(_) => fs::read(entry.path()).unwrap(),
        };
        (entry.path().strip_prefix(root).unwrap().into(), (metadata.permissions().mode(), content))
    };
    walkdir::WalkDir::new(root).min_depth(1).into_iter().flatten().map(describe).collect()
}
