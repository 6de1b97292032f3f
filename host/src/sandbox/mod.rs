//! The engine, and the capabilities that a guest is given.

pub(crate) mod interface;
