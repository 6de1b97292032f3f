//! What the JavaScript guest asks of the host. A script can forge any of these requests, so each is checked here.

use serde::Deserialize;

use super::packages;
use crate::Error;
use crate::languages::registry::Answer;
use crate::languages::{Context, imports, locate, noted};
use crate::sandbox::Call;

const MAX_REQUEST_BYTES: usize = 16 << 10;

/// The path of a script, as a command line has it.
#[derive(Deserialize)]
struct Script {
    cwd: String,
    given: String,
}

/// A file or folder that an import has led to.
#[derive(Deserialize)]
struct Found {
    path: String,
    /// The guest folder of the file that wants it.
    importer: String,
    /// Whether it was found by a name, and not by a relative path.
    searched: bool,
}

/// Answers with a guest path, which is empty for one that may not be loaded.
pub(super) async fn answer(context: &Context, call: &Call, topic: &str, payload: &[u8]) -> Answer {
    let unknown = || Error::Invalid("the host has no such service for JavaScript".into());
    let path = match topic {
        _ if payload.len() > MAX_REQUEST_BYTES => return Err(Error::Invalid("the path is too long".into())),
        "locate" => {
            let Script { cwd, given } = serde_json::from_slice(payload).map_err(|_| unknown())?;
            locate::script(call, &cwd, &given)
        }
        "may-load" => {
            let Found { path, importer, searched } = serde_json::from_slice(payload).map_err(|_| unknown())?;
            let may_load = if searched { imports::may_load_found } else { imports::may_load_relative };
            if !may_load(call, &path, &importer) {
                imports::note_passed_over(call, &path);
                return Ok(Vec::new());
            }
            path
        }
        "package" => {
            let missing = serde_json::from_slice(payload).map_err(|_| unknown())?;
            packages::supply(context, call, &missing).await.map_err(|error| noted(call, error))?
        }
        _ => return Err(unknown()),
    };
    Ok(path.into_bytes())
}
