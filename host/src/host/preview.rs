//! Dry runs: beginning a call in one, and applying one.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::Session;
use super::audit::{Audit, Invocation};
use super::authority::Authority;
use crate::Error;
use crate::files::Change;
use crate::files::journal::Checkpoint;
use crate::files::preview::{Stored, Terms, Turn};
use crate::files::{Files, Layout, View};
use crate::policy::{Grants, Policy, Refusal};
use crate::sandbox::{Ending, blocking};
use crate::storage::real_path;

/// What came of applying a dry run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Applied {
    /// The id of the dry run, by which its changes can now be undone.
    pub id: String,
    /// What it was asked to do.
    pub action: String,
    /// What is different now, in order of the paths.
    pub changes: Vec<Change>,
    /// The paths that have changed since the dry run. If there is one, nothing was applied.
    pub outdated: Vec<PathBuf>,
}

impl Session {
    /// Whether this session's calls are a [dry run](Policy::dry_run).
    pub fn is_dry_run(&self) -> bool {
        self.0.policy.dry_run
    }

    /// The dry runs in this workspace that can be applied, newest first. [`Session::changes`] shows each in full.
    pub async fn dry_runs(&self) -> Result<Vec<Checkpoint>, Error> {
        let session = self.clone();
        blocking(move || {
            let mut checkpoints = Vec::new();
            for stored in session.host().0.previews.find(session.workspace(), None) {
                checkpoints.extend(Some(stored?.checkpoint()?).filter(|checkpoint| !checkpoint.changes.is_empty()));
            }
            Ok(checkpoints)
        })
        .await
    }

    /// Makes all the changes of the dry run whose id starts with `id`, or of the last one, or else none of them.
    ///
    /// They meet the same rules as a guest's, with the write grants and the write limit that the dry run had, and they
    /// can be undone. Dropping the future does not stop it.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if there is no such dry run, or it has been applied. After any error, nothing has changed.
    pub async fn apply(&self, id: Option<&str>) -> Result<Applied, Error> {
        if self.0.policy.read_only {
            return Err(Refusal::new("apply a dry run", "the workspace is read-only", None).into());
        }
        let (session, id) = (self.clone(), id.map(str::to_owned));
        blocking(move || {
            let (host, workspace) = (&session.host().0, session.workspace());
            let none = || {
                let which = id.as_ref().map_or(String::new(), |id| format!(" with the id {id}"));
                let workspace = workspace.display();
                Error::NotFound(format!("the workspace {workspace} has no dry run{which}; --dry-run makes one"))
            };
            let mut stored = session.dry_run(id.as_deref())?.ok_or_else(none)?;
            let _lock = stored.lock(&host.journal, workspace)?;
            if stored.is_applied() {
                return Err(Error::NotFound(format!("the dry run {} has been applied already", stored.id)));
            }
            let outdated = stored.outdated_paths()?;
            let changes = if outdated.is_empty() { session.apply_stored(&mut stored)? } else { Vec::new() };
            Ok(Applied { action: stored.action().into(), id: stored.id, changes, outdated })
        })
        .await
    }

    /// The dry run whose id starts with `id`, or the last one.
    pub(super) fn dry_run(&self, id: Option<&str>) -> Result<Option<Stored>, Error> {
        let mut found = self.host().0.previews.find(self.workspace(), id);
        let first = found.next().transpose()?;
        match id {
            Some(id) if found.next().is_some() => {
                Err(Error::Invalid(format!("several ids start with {id}; give more of it")))
            }
            _ => Ok(first),
        }
    }

    /// A call's turn in the session's dry run, if it is one.
    pub(super) async fn join_dry_run(
        &self,
        authority: &Authority,
        invocation: &Invocation,
    ) -> Result<Option<Turn>, Error> {
        if !self.is_dry_run() {
            return Ok(None);
        }
        let run = self.0.runs.current();
        let terms = Terms {
            action: run.map_or_else(|| invocation.action(authority), |run| run.action.clone()),
            writable: self.granted_for_writing(&authority.grants),
            max_write: authority.limits.written,
        };
        let session = self.clone();
        blocking(move || {
            let turn = session.0.dry_run.join(&session.host().0.previews, session.workspace(), terms);
            turn.map(Some).map_err(Error::io("begin a dry run in the state folder, WASM_SKILL_HOME"))
        })
        .await
    }

    fn apply_stored(&self, stored: &mut Stored) -> Result<Vec<Change>, Error> {
        let mut authority = self.own_authority();
        let (writable, max_write) = stored.allowance();
        // A grant was of a real path. One that has gone or become a link since is no longer that.
        let intact = writable.filter(|path| real_path(path) == **path && path.parent().is_none_or(|it| it.is_dir()));
        authority.grants = intact.fold(Grants::new(), Grants::allow_write);
        authority.limits.written = authority.limits.written.max(max_write);
        let mut view = View::new(Layout {
            policy: &Policy::new(self.workspace()),
            workspace_access: authority.workspace,
            grants: &authority.grants,
            own_folder: None,
            other_folders: &[],
            protection: self.protection(),
            scratch: self.0.scratch.clone(),
            data: None,
        })?;
        // Only a confined git can have left a step there.
        view.open_history();
        let invocation =
            Invocation::new("apply", &Value::from(stored.action()), &authority.grants).of_dry_run(&stored.id);
        let audit = Audit::begin(self, &authority, invocation, None);
        let taken = stored.take_steps(&Files::new(view, audit.ledger.clone()));
        let effects = audit.close(taken.as_ref().map(|()| &Ending::Exited(0)));
        if let Some(conflict) = effects.conflicts.first() {
            return Err(Error::Host(format!("the dry run could not be applied, and taking it back {conflict}")));
        }
        let concluded = stored.conclude(taken.is_ok());
        taken.and(concluded).map(|()| effects.changes)
    }
}
