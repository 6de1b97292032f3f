//! Interpreters that are part of the binary, as compressed components.

use std::io::Read;
use std::sync::Arc;

use super::Context;
use crate::Error;
use crate::sandbox::{Call, Process};

pub(super) async fn run(
    name: &'static str,
    compressed: &'static [u8],
    context: &Context,
    call: &Arc<Call>,
    process: Process,
) -> Result<u8, Error> {
    // Gzip ends with the content's checksum and length, which saves hashing megabytes on each start.
    let key = blake3::hash(&compressed[compressed.len().saturating_sub(1024)..]).to_hex();
    let events = call.events.clone();
    let unpack = move || {
        events.status(format!("compiling {name}, once"));
        let mut component = Vec::new();
        let unpacked = flate2::read::GzDecoder::new(compressed).read_to_end(&mut component);
        unpacked.map_err(Error::io(format!("unpack {name}")))?;
        Ok(component)
    };
    let interpreter = {
        let _pause = call.budget.clock.pause();
        context.shared.engine()?.load(name, &key, unpack).await?
    };
    interpreter.run_interpreter(call, process).await
}
