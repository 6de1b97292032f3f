//! Asks a client for the folder that it works in.

#![expect(deprecated, reason = "MCP is retiring roots, and today's clients still send them")]

use std::path::PathBuf;
use std::time::Duration;

use rmcp::model::{InputRequest, InputRequiredResult, InputResponses, ListRootsRequest, ListRootsResult};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServiceError};

use super::conversation::no_workspace;
use super::handler::is_stateless;
use crate::Error;

const KEY: &str = "roots";
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) enum Root {
    /// `None` if the client has no roots.
    Known(Option<PathBuf>),
    /// The client is to get this, and will repeat its request with the answer.
    Ask(InputRequiredResult),
}

/// Asks for every request, so that no call overtakes the news that the user has opened another project.
pub(super) async fn find(context: &RequestContext<RoleServer>, answers: Option<InputResponses>) -> Result<Root, Error> {
    if context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none()) {
        return Ok(Root::Known(None));
    }
    let answer: ListRootsResult = if is_stateless(context) {
        let Some(answer) = answers.and_then(|mut answers| answers.remove(KEY)) else {
            let question = InputRequest::ListRoots(ListRootsRequest::default());
            return Ok(Root::Ask(InputRequiredResult::from_input_requests([(KEY.to_owned(), question)].into())));
        };
        serde_json::from_value(answer)
            .map_err(|error| no_workspace(format!("the client's roots are invalid ({error})")))?
    } else {
        match tokio::time::timeout(PATIENCE, context.peer.list_roots()).await {
            Ok(Ok(answer)) => answer,
            // Some clients declare roots and have none to give.
            Ok(Err(ServiceError::McpError(_))) => return Ok(Root::Known(None)),
            _ => return Err(no_workspace("the client did not name its roots when asked")),
        }
    };
    let Some(first) = answer.roots.first() else { return Ok(Root::Known(None)) };
    let mut paths = answer.roots.iter().filter_map(|root| {
        // Cursor sends a plain path.
        Some(PathBuf::from(&root.uri))
            .filter(|path| path.is_absolute())
            .or_else(|| super::results::file_path(&root.uri))
    });
    match paths.find(|path| path.is_dir()) {
        Some(folder) => Ok(Root::Known(Some(folder))),
        None => Err(no_workspace(format!("the client's root {:?} is not a folder on this machine", first.uri))),
    }
}
