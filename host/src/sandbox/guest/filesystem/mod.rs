//! `wasi:filesystem` over our own [`Files`](crate::files::Files).
//!
//! The bindings are wasmtime-wasi's, whose handles are just numbers. What the table holds under those numbers is
//! ours, and the table checks its type on every use.

mod convert;
mod descriptor;
mod preopens;

use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::{self, DirectoryEntry, DirectoryEntryStream, ErrorCode};
use wasmtime_wasi::p2::{FsError, FsResult};

pub(super) use self::convert::reason;
use super::Guest;
use crate::files::{FileError, Kind};
use crate::policy::Share;

/// A folder's entries that the guest has not read yet.
struct Listing {
    entries: std::vec::IntoIter<(String, Kind)>,
    _memory: Share,
}

/// The same handle, under the type that the table or the bindings know it by.
fn cast<From: 'static, To: 'static>(resource: &Resource<From>) -> Resource<To> {
    Resource::new_own(resource.rep())
}

impl types::Host for Guest {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(&mut self, error: Resource<wasmtime::Error>) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref::<FileError>().map(convert::error_code))
    }
}

impl types::HostDirectoryEntryStream for Guest {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let listing: &mut Listing = self.table.get_mut(&cast(&stream))?;
        Ok(listing.entries.next().map(|(name, kind)| DirectoryEntry { type_: kind.into(), name }))
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete::<Listing>(cast(&stream))?;
        Ok(())
    }
}
