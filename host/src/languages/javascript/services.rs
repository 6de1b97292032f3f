//! What the JavaScript guest asks of the host. A script can forge any of these requests, so each is checked here.

use jiff::Timestamp;
use jiff::tz::{TimeZone, TimeZoneDatabase};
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

/// A time zone's offset in seconds at a moment, and then its abbreviation.
fn zone_at(name: &str, seconds: i64) -> Option<String> {
    let name = name.trim_start_matches(':');
    let zone = TimeZoneDatabase::bundled().get(name).or_else(|_| TimeZone::posix(name)).ok()?;
    let moment = Timestamp::from_second(seconds.clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second())).ok()?;
    let found = zone.to_offset_info(moment);
    Some(format!("{} {}", found.offset().seconds(), found.abbreviation()))
}

/// Answers with text, mostly a guest path. That is empty for what is not there or may not be loaded.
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
        "command" => packages::command(context, call, &String::from_utf8_lossy(payload)).await?.unwrap_or_default(),
        "zone" => {
            let (zone, seconds): (String, i64) = serde_json::from_slice(payload).map_err(|_| unknown())?;
            zone_at(&zone, seconds).unwrap_or_default()
        }
        _ => return Err(unknown()),
    };
    Ok(path.into_bytes())
}
