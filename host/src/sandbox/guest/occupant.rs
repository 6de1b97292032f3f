//! What a store holds. The guest can leave it, so that its call need not wait for the store to be cleaned.

use std::ops::{Deref, DerefMut};

use wasmtime_wasi::{WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use super::Guest;

pub(crate) struct Occupant(Option<Guest>);

const HAS_LEFT: &str = "nothing runs in a store that its guest has left";

impl Occupant {
    pub(in crate::sandbox) fn new(guest: Guest) -> Self {
        Self(Some(guest))
    }

    /// Closes all that the guest holds. The store must then only be dropped.
    pub(in crate::sandbox) fn leave(&mut self) {
        self.0 = None;
    }
}

impl Deref for Occupant {
    type Target = Guest;

    fn deref(&self) -> &Guest {
        self.0.as_ref().expect(HAS_LEFT)
    }
}

impl DerefMut for Occupant {
    fn deref_mut(&mut self) -> &mut Guest {
        self.0.as_mut().expect(HAS_LEFT)
    }
}

impl WasiView for Occupant {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        (**self).ctx()
    }
}

impl WasiHttpView for Occupant {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        (**self).http()
    }
}
