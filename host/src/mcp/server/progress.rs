//! Turns a session's events into the progress notifications of the request that caused them.

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::mpsc;

use crate::{Event, LogLevel};

/// Clients give up on a request that stays silent, and a first call may have to compile an interpreter.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Progress must grow with every notification, also with one that counts nothing.
const NUDGE: f64 = 1.0 / 1024.0;
const MAX_WAITING: usize = 256;
const MAX_MESSAGE_CHARS: usize = 500;

struct Step {
    done: u64,
    total: Option<u64>,
    message: String,
}

tokio::task_local! {
    /// A session's calls may overlap, but each has a task of its own.
    static STEPS: mpsc::Sender<Step>;
}

/// A session's listener. Steps that come faster than the client reads them are dropped.
pub(super) fn report(event: &Event) {
    let (done, total, message) = match event {
        Event::Progress { done, total, message, .. } => (*done, *total, message),
        Event::Status { message } => (0, None, message),
        Event::Log { level, message, .. } if *level > LogLevel::Debug => (0, None, message),
        _ => return,
    };
    let message = message.chars().take(MAX_MESSAGE_CHARS).collect();
    let _ = STEPS.try_with(|steps| steps.try_send(Step { done, total, message }));
}

/// Does `work`, and tells the client how it goes if it asked.
pub(super) async fn during<T>(context: &RequestContext<RoleServer>, work: impl Future<Output = T>) -> T {
    let Some(token) = context.meta.get_progress_token() else { return work.await };
    let (sender, mut steps) = mpsc::channel::<Step>(MAX_WAITING);
    let forward = async {
        let mut last = ProgressNotificationParam::new(token, 0.0);
        while let Some(step) = tokio::time::timeout(HEARTBEAT, steps.recv()).await.transpose() {
            last.progress = (last.progress + NUDGE).max(last.progress.next_up());
            if let Ok(step) = step {
                last.progress = last.progress.max(step.done as f64);
                last.total = step.total.map(|total| total as f64).or(last.total);
                last.message = Some(step.message);
            }
            last.total = last.total.filter(|total| *total >= last.progress);
            if context.peer.notify_progress(last.clone()).await.is_err() {
                return;
            }
        }
    };
    tokio::join!(STEPS.scope(sender, work), forward).0
}
