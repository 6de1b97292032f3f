//! One operation, from its start to its last message.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;

use crate::caller::{CALLER, Caller};
use crate::failure::{Failure, Result};
use crate::objects::{Process, Subject};
use crate::operations::{self, Operation};

/// An operation that runs on the host's own threads. Dropping this cancels it.
pub struct Request(Arc<Caller>);

impl Request {
    /// Starts `operation` on the object `handle`. `sink` gets each message, on any thread, and must not block for long.
    pub fn start(handle: u64, operation: &[u8], sink: impl Fn(String) + Send + Sync + 'static) -> Self {
        let caller = Arc::new(Caller::new(Arc::new(sink)));
        let operation = serde_json::from_slice::<Operation>(operation).map_err(unreadable);
        match Process::current().and_then(|process| Ok((process, operation?))) {
            Ok((process, operation)) => {
                // Found now, so that the binding may close it as soon as this returns.
                let work = operations::run(Subject::find(process, handle), operation, caller.clone());
                process.runtime.spawn(see_through(caller.clone(), Box::pin(work)));
            }
            Err(failure) => caller.finish(Err(failure)),
        }
        Self(caller)
    }

    /// Answers the question `id` with JSON.
    pub fn answer(&self, id: u32, answer: &[u8]) {
        self.0.answer(id, serde_json::from_slice(answer).unwrap_or_default());
    }

    /// The last message still comes, after any rollback. An undo, an apply or an installation that has begun finishes.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether its work is over, so that only the last message can still be on its way.
    pub fn has_ended(&self) -> bool {
        !self.0.is_waiting()
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.cancel();
    }
}

async fn see_through(caller: Arc<Caller>, work: impl Future<Output = Result>) {
    let result = CALLER.scope(caller.clone(), AssertUnwindSafe(work).catch_unwind()).await;
    caller.finish(result.unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::host(format_args!("the host has a bug, please report it: {}", cause.unwrap_or("it panicked"))))
    }));
}

/// A position would be one in JSON that the user never saw.
fn unreadable(error: serde_json::Error) -> Failure {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    match cause.contains("hex escape") {
        true => Failure::invalid("bad argument: a string holds half of a surrogate pair; pass well-formed Unicode"),
        false => Failure::invalid(format_args!("bad argument: {cause}")),
    }
}

/// A request whose messages wait until a thread asks for them.
pub struct QueuedRequest {
    /// For answering and cancelling.
    pub request: Request,
    messages: Mutex<mpsc::Receiver<String>>,
}

impl QueuedRequest {
    /// As [`Request::start`].
    pub fn start(handle: u64, operation: &[u8]) -> Self {
        let (sender, receiver) = mpsc::channel();
        let request = Request::start(handle, operation, move |message| drop(sender.send(message)));
        Self { request, messages: Mutex::new(receiver) }
    }

    /// The next message, unless none comes in that time.
    pub fn next(&self, timeout: Duration) -> Option<String> {
        self.messages.lock().recv_timeout(timeout).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_the_last_message() {
        let (sender, receiver) = mpsc::channel();
        let caller = Arc::new(Caller::new(Arc::new(move |message| sender.send(message).unwrap())));
        see_through(caller, async { panic!("on purpose") }).await;
        let messages: Vec<_> = receiver.iter().collect();
        assert!(matches!(&messages[..], [only] if only.contains(r#""kind":"host""#) && only.contains("on purpose")));
    }

    #[test]
    fn nonsense_and_unknown_objects_are_errors() {
        for (operation, cause) in [("{", "bad argument"), (r#"{"checkpoints": {}}"#, "has been closed")] {
            let message = QueuedRequest::start(0, operation.as_bytes()).next(Duration::from_secs(600)).unwrap();
            assert!(message.contains(r#""kind":"invalid""#) && message.contains(cause), "{message}");
        }
    }
}
