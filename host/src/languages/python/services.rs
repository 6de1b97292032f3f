//! What the Python guest asks of the host. A script can forge any of these requests, so each is checked here.

use std::sync::Arc;

use super::bytecode;
use super::needs::Need;
use super::packages::Request;
use crate::Error;
use crate::files::pace::paced;
use crate::languages::registry::{Answer, no_service};
use crate::languages::{Context, imports, noted};
use crate::packages::pypi::Pypi;
use crate::sandbox::Call;

const MAX_REQUEST_BYTES: usize = 4 << 20;

/// A request for packages gets the folder to add to `sys.path`, or nothing.
pub(crate) async fn answer(context: &Context, call: &Arc<Call>, topic: &str, payload: Vec<u8>) -> Answer {
    if topic == "bytecode" {
        return bytecode::of_source(context, call, payload).await;
    }
    if topic == "package-bytecode" {
        return bytecode::of_package_file(context, call, &String::from_utf8_lossy(&payload)).await;
    }
    if payload.len() > MAX_REQUEST_BYTES {
        return Err(Error::Invalid("packages are not read from a file of more than 4 MiB".into()));
    }
    let text = String::from_utf8_lossy(&payload);
    match topic {
        "list" => {
            return Ok(list(call, text.into_owned())
                .await?
                .iter()
                .flat_map(|it| [it, "\0"])
                .collect::<String>()
                .into());
        }
        "search" => return search(call, text.into_owned()).await,
        "passed-over" => {
            imports::note_passed_over(call, &text);
            return Ok(Vec::new());
        }
        _ => {}
    }
    let wish = serde_json::from_str(&text).map_err(|_| no_service(topic))?;
    let request = Request::new(context.supply(&Pypi, call).await?, context, call, wish);
    let answer = match topic {
        "start" => request.start().await,
        "pip" => request.pip().await,
        "import" => request.import().await,
        _ => Err(no_service(topic)),
    };
    answer.map(String::into_bytes).map_err(|error| noted(call, error))
}

/// How far `folder` is trusted. On further lines, its entries that are named like modules of the standard library.
async fn search(call: &Arc<Call>, folder: String) -> Answer {
    let verdict = match imports::is_guarded(call) {
        false => "unguarded",
        true if imports::is_shared(call, &folder) => "shared",
        true => "trusted",
    };
    let entries = list(call, folder).await.unwrap_or_default();
    let names = entries.iter().map(String::as_str);
    let namesakes = names.filter(|name| name.starts_with('_') || Need::is_standard(name.trim_end_matches(".py")));
    Ok(Vec::from_iter([verdict].into_iter().chain(namesakes)).join("\n").into_bytes())
}

async fn list(call: &Arc<Call>, folder: String) -> Result<Vec<String>, Error> {
    let (call, listed) = (call.clone(), folder.clone());
    let entries = paced(move || call.files.list(&listed)).await.map_err(|error| error.about("list", &folder))?;
    Ok(entries.into_iter().map(|(name, _)| name).collect())
}
