//! The one way out to the network: HTTP requests to granted hosts.

mod connect;

pub(crate) use self::connect::Network;
pub use self::connect::Resolver;
