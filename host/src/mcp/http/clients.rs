//! Who may connect: the holders of listed tokens, and the users of a provider.

use std::collections::HashMap;
use std::sync::Arc;

use http::{HeaderMap, StatusCode, header};
use tokio::sync::Mutex;

use super::list::{Key, Source, key};
use super::tenant::{Bounds, Crowd, Tenant};
use super::{Issuer, Rejection};
use crate::Error;
use crate::mcp::server::{Identity, Running};
use crate::sandbox::blocking;

pub(super) struct Clients {
    running: Arc<Running>,
    pub issuer: Option<Issuer>,
    crowd: Crowd,
    state: Mutex<State>,
}

struct State {
    source: Source,
    /// Those who have connected, by their token or their subject.
    tenants: HashMap<Key, Arc<Tenant>>,
    /// What was last said about a file that cannot be used.
    complaint: String,
}

impl Clients {
    pub fn new(source: Source, issuer: Option<Issuer>, running: Arc<Running>, bounds: Bounds) -> Result<Self, Error> {
        issuer.iter().try_for_each(|issuer| source.check_apart_from(&issuer.workspaces))?;
        let state = Mutex::new(State { source, tenants: HashMap::new(), complaint: String::new() });
        Ok(Self { running, issuer, crowd: Crowd::new(bounds), state })
    }

    pub async fn authenticate(&self, headers: &HeaderMap) -> Result<Arc<Tenant>, Rejection> {
        let unknown = || (StatusCode::UNAUTHORIZED, "send a valid token, as `Authorization: Bearer TOKEN`".to_owned());
        let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, token) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(unknown)?;
        let key = key(token.trim()).map_err(|_| unknown())?;

        let mut state = self.state.lock().await;
        state.refresh(self.issuer.as_ref()).await?;
        if let Some(workspace) = state.source.workspaces.get(&key).cloned() {
            return Ok(self.tenant(&mut state, key, workspace));
        }
        drop(state);

        let issuer = self.issuer.as_ref().ok_or_else(unknown)?;
        let subject = issuer.verify(token.trim()).await;
        let subject =
            subject.map_err(|fault| (StatusCode::UNAUTHORIZED, format!("this token {fault}; get a new one")))?;
        let workspace = issuer.workspaces.join(&subject);
        if !workspace.is_dir() {
            std::fs::create_dir_all(&workspace).map_err(|error| {
                tracing::warn!("cannot make the workspace {}: {error}", workspace.display());
                (StatusCode::SERVICE_UNAVAILABLE, "the server cannot make your workspace; see its log".to_owned())
            })?;
        }
        // No listed token holds a space, so none can have this key.
        let key = blake3::hash(format!("{} {subject}", issuer.name).as_bytes());
        Ok(self.tenant(&mut *self.state.lock().await, key, Some(workspace)))
    }

    /// Keeps memory from growing with each client that has ever come.
    pub async fn forget_idle(&self) {
        let idle: Vec<_> = self.state.lock().await.tenants.extract_if(|_, tenant| tenant.tidy()).collect();
        idle.iter().for_each(|(_, tenant)| tenant.revoke.cancel());
    }

    fn tenant(&self, state: &mut State, key: Key, workspace: Option<std::path::PathBuf>) -> Arc<Tenant> {
        let name = || format!("client {:.32}", blake3::keyed_hash(key.as_bytes(), b"data owner").to_hex());
        let new = || Arc::new(Tenant::new(&self.running, Identity { name: name(), workspace }, self.crowd.clone()));
        let tenant = state.tenants.entry(key).or_insert_with(new);
        tenant.note_use();
        tenant.clone()
    }
}

impl State {
    /// While the file is broken nobody gets in, as the change may have been meant to withdraw a token.
    async fn refresh(&mut self, issuer: Option<&Issuer>) -> Result<(), Rejection> {
        let Some(path) = self.source.changed_file() else { return Ok(()) };
        let check =
            |source: Source| issuer.iter().try_for_each(|it| source.check_apart_from(&it.workspaces)).map(|()| source);
        match blocking(move || Source::file(&path)).await.and_then(check) {
            Ok(source) => {
                let changed = |key: &Key, _: &mut _| source.workspaces.get(key) != self.source.workspaces.get(key);
                self.tenants.extract_if(changed).for_each(|(_, tenant)| tenant.revoke.cancel());
                (self.source, self.complaint) = (source, String::new());
                Ok(())
            }
            Err(error) => {
                if std::mem::replace(&mut self.complaint, error.to_string()) != self.complaint {
                    tracing::warn!("refusing all requests: {error}");
                }
                Err((StatusCode::SERVICE_UNAVAILABLE, "the server cannot use its list of clients; see its log".into()))
            }
        }
    }
}
