//! Stopping a call and still learning what it did.

use tokio_util::sync::CancellationToken;

use crate::Error;
use crate::policy::Stop;

/// Stops the calls that it was given to with [`Io::cancel_with`](crate::Io::cancel_with). Clones share it.
///
/// Such a call is rolled back, and its [`Outcome`](crate::Outcome) ends with [`Stop::Cancelled`]. One that has not
/// started yet fails with that as an [`Error::Stopped`].
#[derive(Clone, Debug, Default)]
pub struct Cancel(CancellationToken);

impl Cancel {
    /// One that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops its calls, now and from now on. It does not wait for them.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

/// Runs `work`, unless or until `cancel` is used.
pub(crate) async fn unless_cancelled<T>(
    cancel: Option<&Cancel>,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    match cancel {
        Some(Cancel(token)) => token.run_until_cancelled(work).await.unwrap_or(Err(Stop::Cancelled.into())),
        None => work.await,
    }
}
