//! Which run a call belongs to, when several are under way in one session.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::files::journal::{Run, RunState};

tokio::task_local! {
    static IN_SCOPE: Arc<RunState>;
}

impl Run {
    /// Makes the calls that `work` begins part of this run, whatever other runs its session has.
    pub async fn scope<T>(&self, work: impl Future<Output = T>) -> T {
        IN_SCOPE.scope(self.0.clone(), work).await
    }
}

/// The runs of a session, oldest first, each with the task that began it.
#[derive(Default)]
pub(super) struct Runs(Mutex<Vec<(Weak<RunState>, Option<tokio::task::Id>)>>);

impl Runs {
    pub fn add(&self, run: &Run) {
        let runs = &mut *self.0.lock();
        runs.retain(|(run, _)| run.strong_count() > 0);
        runs.push((Arc::downgrade(&run.0), tokio::task::try_id()));
    }

    /// The run in whose scope the caller is, or else the last that its task began, or else the last.
    pub fn current(&self) -> Option<Arc<RunState>> {
        let runs = self.0.lock();
        let live = || runs.iter().rev().filter_map(|(run, task)| Some((run.upgrade()?, *task)));
        let in_scope = live().find(|(run, _)| IN_SCOPE.try_with(|scoped| Arc::ptr_eq(scoped, run)).unwrap_or(false));
        let of_task = || live().find(|(_, task)| *task == tokio::task::try_id());
        Some(in_scope.or_else(of_task).or_else(|| live().next())?.0)
    }
}
