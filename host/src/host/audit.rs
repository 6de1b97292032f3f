//! Closing each call, however it ends: its changes stand or are rolled back, and it goes on record.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::Value;
use tokio::runtime::{Handle, RuntimeFlavor};
use tracing::field::Empty;

use super::abridge::Abridger;
use super::authority::Authority;
use super::{Session, log};
use crate::Error;
use crate::event::Event;
use crate::files::Effects;
use crate::files::journal::{Author, Label, new_id};
use crate::files::preview::Turn;
use crate::files::{Closing, Ledger};
use crate::net::Contacts;
use crate::policy::Budget;
use crate::policy::{Approvals, Grants, Need, flags, grant_command, needs_of};
use crate::sandbox::{CallRecord, Ending, Verdict, blocking};

const MAX_PATHS: usize = 1000;
const MAX_ACTION: usize = 200;
const QUICK_ROLLBACK_BYTES: u64 = 1 << 20;

/// What a call was asked to do.
pub(crate) struct Invocation {
    target: String,
    arguments: Value,
    /// The id that the call gets, where that is not a new one.
    id: Option<String>,
}

impl Invocation {
    /// Copies no more of `arguments` than a record holds, and no secret among `grants`.
    pub(super) fn new(target: &str, arguments: &Value, grants: &Grants) -> Self {
        let mut abridger = Abridger::new(grants);
        Self { target: abridger.text(target), arguments: abridger.value(arguments), id: None }
    }

    /// Makes it the applying of the dry run `id`, which is undone by that id and on its own.
    pub(super) fn of_dry_run(self, id: &str) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    pub(super) fn action(&self, authority: &Authority) -> String {
        if let (Some(_), Some(action)) = (&self.id, self.arguments.as_str()) {
            return action.into();
        }
        let skill = authority.approvals.skill.as_ref().map(|skill| &skill.name);
        let mut action =
            format!("{}{} {}", skill.map_or(String::new(), |name| format!("{name}: ")), self.target, self.arguments);
        action.truncate(action.floor_char_boundary(MAX_ACTION));
        action
    }
}

/// Watches one call. Dropped before [`Audit::close`], it takes the call as cancelled.
pub(super) struct Audit {
    session: Session,
    approvals: Arc<Approvals>,
    grants: Grants,
    /// Taken on closing.
    invocation: Option<Invocation>,
    started: SystemTime,
    pub ledger: Arc<Ledger>,
    pub contacts: Arc<Contacts>,
    pub span: tracing::Span,
}

impl Audit {
    pub fn begin(session: &Session, authority: &Authority, invocation: Invocation, dry_run: Option<Turn>) -> Self {
        let label = Label {
            journal: session.host().0.journal.clone(),
            workspace: session.workspace().into(),
            call: invocation.id.clone().unwrap_or_else(new_id),
            action: invocation.action(authority),
            run: session.0.runs.current().filter(|_| invocation.id.is_none()),
            author: Author::Guest(session.write_roots(&authority.grants)),
            client: session.sharing_client().map(|client| client.home.clone()),
            is_of_replica: session.0.policy.service.is_replica,
        };
        let skill = authority.approvals.skill.as_ref().map(|skill| skill.name.as_str());
        let span = tracing::info_span!("call", id = label.call, skill, target = invocation.target, exit_code = Empty);
        let budget = Arc::new(Budget::of_client(authority.limits, session.account()));
        let ledger = Arc::new(Ledger::new(budget, label, dry_run));
        authority.withheld.iter().for_each(|(refusal, is_known)| ledger.note(refusal, *is_known));
        Self {
            session: session.clone(),
            approvals: authority.approvals.clone(),
            grants: authority.grants.clone(),
            invocation: Some(invocation),
            started: SystemTime::now(),
            ledger,
            contacts: Arc::default(),
            span,
        }
    }

    pub fn close(mut self, result: Result<&Ending, &Error>) -> Effects {
        match result {
            Ok(ending @ Ending::Stopped(stop)) => self.record(ending.into(), stop.exit_code(), Some(stop.to_string())),
            Ok(ending) => self.record(ending.into(), ending.exit_code(), None),
            Err(Error::Stopped(stop)) => self.record(Verdict::Limit, stop.exit_code(), Some(stop.to_string())),
            Err(error) => self.record(Verdict::Error, error.exit_code(), Some(error.to_string())),
        }
    }

    /// Like [`Audit::close`], with any slow work on a thread that may block.
    pub async fn close_aside(self, result: Result<Ending, Error>) -> Result<(Ending, Effects), Error> {
        let is_slow = self.ledger.has_work_to_close();
        let close = move || {
            let effects = self.close(result.as_ref());
            Ok((result?, effects))
        };
        if is_slow { blocking(close).await } else { close() }
    }

    fn record(&mut self, outcome: Verdict, exit_code: u8, message: Option<String>) -> Effects {
        let Some(Invocation { target, arguments, .. }) = self.invocation.take() else { return Effects::default() };
        self.span.record("exit_code", exit_code);
        let Ledger { budget, label, .. } = &*self.ledger;
        let duration_us = budget.clock.spent().as_micros() as u64;
        let mut effects = self.ledger.close(match outcome {
            Verdict::Succeeded => Closing::Succeeded,
            Verdict::Failed => Closing::Failed,
            _ => Closing::Stopped,
        });
        let needs = needs_of(&effects.refusals);
        // `read_only` outranks a stored grant.
        let is_futile = self.session.0.policy.read_only && needs.iter().any(|need| matches!(need, Need::Write(_)));
        let lifting = self.approvals.skill.as_ref().zip(flags(&needs)).filter(|_| !is_futile);
        effects.grant_command = lifting.map(|(skill, flags)| grant_command(&skill.folder, &flags));
        let Effects { read, changes, rolled_back, conflicts, refusals, .. } = &effects;
        let (skill, mut abridger) = (self.approvals.skill.as_ref(), Abridger::new(&self.grants));
        let lengths = [read.len(), changes.len(), rolled_back.len(), conflicts.len()];
        let record = Box::new(CallRecord {
            version: log::VERSION,
            id: label.call.clone(),
            run: label.run.as_ref().map(|run| run.id.clone()),
            dry_run: effects.dry_run.clone(),
            time: humantime::format_rfc3339_millis(self.started).to_string(),
            workspace: label.workspace.clone(),
            skill: skill.map(|skill| skill.name.clone()),
            folder: skill.map(|skill| skill.folder.clone()),
            digest: skill.and_then(|skill| skill.digest.clone()),
            target,
            arguments,
            read: first(read),
            changes: first(changes),
            rolled_back: first(rolled_back),
            conflicts: first(conflicts),
            paths_left_out: lengths.iter().map(|length| length.saturating_sub(MAX_PATHS)).sum(),
            hosts: self.contacts.hosts(),
            message: message.map(|message| abridger.text(&message)),
            programs: self.contacts.programs().iter().map(|command| abridger.command(command)).collect(),
            confined: self.contacts.confined().iter().map(|command| abridger.command(command)).collect(),
            refusals: refusals.clone(),
            duration_us,
            memory: budget.memory.peak(),
            outcome,
            exit_code,
        });
        self.session.host().0.log.append(&record, label.is_of_replica);
        self.session.0.events.emit(&Event::Finished { record });
        effects
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        let is_slow = self.invocation.is_some() && self.ledger.budget.written.peak() > QUICK_ROLLBACK_BYTES;
        let mut cancel = || self.record(Verdict::Cancelled, crate::Stop::Cancelled.exit_code(), None);
        // Whoever drops a call may count on its rollback being done, so other tasks move away and this one waits.
        if is_slow && Handle::try_current().is_ok_and(|runtime| runtime.runtime_flavor() == RuntimeFlavor::MultiThread)
        {
            // Within a `LocalSet`, Tokio panics instead of running it.
            let _ = std::panic::catch_unwind(AssertUnwindSafe(|| tokio::task::block_in_place(&mut cancel)));
        }
        cancel();
    }
}

fn first<T: Clone>(items: &[T]) -> Vec<T> {
    items[..items.len().min(MAX_PATHS)].to_vec()
}
