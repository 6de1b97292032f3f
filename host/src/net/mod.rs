//! The one way out to the network: HTTP requests to granted hosts.
//!
//! `exchange` makes one request: `route` decides where it may go, `secrets` fills in placeholders, `connect` reaches
//! the checked addresses and no others, and `scrub` cleans the answer. `redirect` repeats all that for each hop.
//! Confined programs come in through `proxy`.

mod addresses;
#[cfg(target_os = "linux")]
mod certificates;
mod connect;
mod contacts;
mod exchange;
mod fault;
#[cfg(target_os = "linux")]
mod proxy;
mod redirect;
mod request;
mod response;
mod route;
mod scrub;
mod secrets;

#[cfg(target_os = "linux")]
pub(crate) use self::certificates::Authority;
pub(crate) use self::connect::Network;
pub use self::connect::Resolver;
pub(crate) use self::contacts::Contacts;
pub(crate) use self::exchange::Caller;
pub(crate) use self::exchange::send;
pub(crate) use self::fault::Fault;
#[cfg(target_os = "linux")]
pub(crate) use self::proxy::serve;
pub(crate) use self::redirect::follow;
pub(crate) use self::request::Request;
pub(crate) use self::response::Response;
