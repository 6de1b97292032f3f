//! Why a request got no complete answer.

use crate::Error;
use crate::policy::Stop;
use crate::policy::{Endpoint, Refusal};

/// No message holds a URL, since a secret may have been put into its query.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(transparent)]
    Refused(Refusal),
    #[error(transparent)]
    Stopped(#[from] Stop),
    #[error("{0}")]
    Invalid(String),
    #[error("cannot resolve {0}: {1}")]
    Lookup(String, String),
    #[error("cannot connect to {0}: {1}")]
    Connect(Endpoint, String),
    #[error("the request to {0} failed: {1}")]
    Broken(Endpoint, String),
    #[error("the request timed out")]
    TimedOut,
}

impl Fault {
    pub(super) fn of(endpoint: &Endpoint, error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        if error.is_connect() { Self::Connect(endpoint.clone(), cause) } else { Self::Broken(endpoint.clone(), cause) }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused(refusal) => refusal.into(),
            Fault::Stopped(stop) => stop.into(),
            Fault::Invalid(message) => Self::Invalid(message),
            Fault::Lookup(..) => Self::NotFound(fault.to_string()),
            Fault::Connect(..) | Fault::Broken(..) | Fault::TimedOut => {
                Self::Network { message: fault.to_string(), cause: fault.into() }
            }
        }
    }
}
