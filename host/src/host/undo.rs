//! Seeing, undoing and redoing what calls have changed in a session's workspace.

use std::time::SystemTime;

use super::Session;
use super::abridge::Abridger;
use crate::Error;
use crate::files::Comparison;
use crate::files::journal::Series;
use crate::files::journal::{Checkpoint, Run, Undone};
use crate::sandbox::{CallRecord, blocking};

/// How many calls an undo names that it does not cover.
const MAX_UNCOVERED: usize = 5;

impl Session {
    /// Makes the calls that begin while the result lives one checkpoint. `action` says what they are for.
    ///
    /// While several runs live, a call joins the last that its own task began. [`Run::scope`] leaves no doubt.
    pub fn begin_run(&self, action: &str) -> Run {
        let run = Run::new(&Abridger::new(&self.0.policy.grants).text(action));
        self.0.runs.add(&run);
        run
    }

    /// The calls and runs in this workspace that can be undone, newest first. Those of other sessions count too.
    pub async fn checkpoints(&self) -> Result<Vec<Checkpoint>, Error> {
        let session = self.clone();
        blocking(move || session.host().0.journal.checkpoints(session.workspace())).await
    }

    /// How files differ from what they were before the call or run whose id starts with `id`, or before the last one.
    /// Of a dry run, this is what applying it would change.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if there is none.
    pub async fn changes(&self, id: Option<&str>) -> Result<Comparison, Error> {
        let (session, id) = (self.clone(), id.map(str::to_owned));
        blocking(move || {
            let (journal, workspace) = (&session.host().0.journal, session.workspace());
            let last_change = journal.last_change(workspace)?;
            match session.dry_run(id.as_deref())? {
                Some(stored) if !stored.is_applied() && (id.is_some() || Some(stored.time) > last_change) => {
                    stored.compare(workspace)
                }
                _ => journal.compare(workspace, id.as_deref()),
            }
        })
        .await
    }

    /// Restores what the call or run whose id starts with `id` changed, or what the last one did. It first waits for
    /// calls that are writing in this workspace. Dropping the future does not stop it.
    ///
    /// A path that has been edited since is left alone. With `force` it is restored too, after a copy is set aside.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if there is nothing to undo.
    pub async fn undo(&self, id: Option<&str>, force: bool) -> Result<Undone, Error> {
        let (session, id) = (self.clone(), id.map(str::to_owned));
        blocking(move || match session.reverse(Series::Done, id.as_deref(), force) {
            Ok((mut undone, began)) => {
                undone.warnings.extend(session.uncovered(Some(&undone.id), began));
                Ok(undone)
            }
            Err(Error::NotFound(nothing)) => {
                let mut uncovered = session.uncovered(None, SystemTime::UNIX_EPOCH);
                uncovered.retain(|line| id.as_ref().is_none_or(|id| line.contains(id)));
                Err(Error::NotFound(Vec::from_iter([nothing].into_iter().chain(uncovered.pop())).join("; ")))
            }
            Err(error) => Err(error),
        })
        .await
    }

    /// Reverses the undo of the call or run whose id starts with `id`, or the last undo. The call can then be undone
    /// again. Edits since are treated as [`Session::undo`] treats them.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if there is nothing to redo.
    pub async fn redo(&self, id: Option<&str>, force: bool) -> Result<Undone, Error> {
        let (session, id) = (self.clone(), id.map(str::to_owned));
        blocking(move || Ok(session.reverse(Series::Undone, id.as_deref(), force)?.0)).await
    }

    fn reverse(&self, series: Series, id: Option<&str>, force: bool) -> Result<(Undone, SystemTime), Error> {
        self.host().0.journal.reverse(self.workspace(), series, id, force, &self.0.events)
    }

    /// A line for each call of the unit `id`, and each since, that did what no undo takes back.
    fn uncovered(&self, id: Option<&str>, since: SystemTime) -> Vec<String> {
        let is_own = |record: &CallRecord| id.is_some_and(|id| record.id == id || record.run.as_deref() == Some(id));
        let is_later = |record: &CallRecord| humantime::parse_rfc3339(&record.time).is_ok_and(|time| time >= since);
        let records = self.host().log(MAX_UNCOVERED, |record| {
            record.workspace == self.workspace()
                && !(record.programs.is_empty() && record.hosts.is_empty())
                && (is_own(record) || is_later(record))
        });
        let describe = |record: CallRecord| {
            let whose = if is_own(&record) || id.is_none() { "call" } else { "later call" };
            let work = match (record.programs.first().and_then(|command| command.first()), record.hosts.first()) {
                (Some(program), _) => format!("ran {program} outside the sandbox"),
                (None, host) => format!("sent requests to {}", host.map_or("", String::as_str)),
            };
            format!("the {whose} {} {work}, and undo does not cover that", record.id)
        };
        let mut lines = match records {
            Ok(records) => records.into_iter().map(describe).collect(),
            Err(error) => vec![format!("cannot tell what undo does not cover: {error}")],
        };
        if let Ok(Some(stored)) = self.dry_run(None)
            && !stored.is_applied()
            && stored.time > since
        {
            lines.push(format!("the dry run {} has not been applied, so it has nothing to undo", stored.id));
        }
        lines
    }
}
