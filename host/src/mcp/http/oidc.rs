//! Clients whose tokens an OpenID Connect provider has signed.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Limited};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{AlgorithmParameters, Jwk, PublicKeyUse};
use jsonwebtoken::{DecodingKey, Validation};
use parking_lot::RwLock;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::error::root_cause;
use crate::{Error, tls};

const MAX_DOCUMENT_BYTES: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(10);
/// Anyone can send a token with an unknown key, and must not make us flood the provider.
const LEAST_PAUSE: Duration = Duration::from_secs(5);
/// How long a key that the provider has withdrawn is still believed.
const KEYS_LAST: Duration = Duration::from_secs(10 * 60);
const CLOCK_SKEW_SECONDS: u64 = 30;

/// An OpenID Connect provider, whose users are clients of an [`Http`](super::Http) server.
pub struct Issuer {
    pub(super) name: String,
    pub(super) audience: String,
    pub(super) workspaces: PathBuf,
    keys_url: String,
    keys: RwLock<Vec<(Option<String>, DecodingKey)>>,
    /// When the keys were last asked for. Held meanwhile.
    asked: tokio::sync::Mutex<Instant>,
}

#[derive(Deserialize)]
struct Claims {
    sub: String,
    /// The library would pass over one that is no number.
    #[serde(rename = "nbf")]
    _not_before: Option<f64>,
}

impl Issuer {
    /// Fetches the keys of the provider at `url`. It accepts the tokens that it issues for `audience`. Each subject's
    /// workspace is made in `workspaces`, and named by the SHA-256 of the subject, in hex.
    ///
    /// # Errors
    /// [`Error::Network`] if the provider cannot be reached, and [`Error::Invalid`] if a setting or its answer is wrong.
    pub async fn discover(url: &str, audience: &str, workspaces: impl AsRef<Path>) -> Result<Self, Error> {
        let named = workspaces.as_ref();
        let workspaces = named.canonicalize().ok().filter(|real| real.is_dir());
        let workspaces = workspaces
            .ok_or_else(|| Error::Invalid(format!("{} is not a folder; create it first", named.display())))?;
        let document = fetch(&format!("{}/.well-known/openid-configuration", url.trim_end_matches('/'))).await?;
        let (Some(name), Some(keys_url)) = (document["issuer"].as_str(), document["jwks_uri"].as_str()) else {
            return Err(Error::Invalid(format!("{url} names no issuer or no jwks_uri; check the address")));
        };
        if name.trim_end_matches('/') != url.trim_end_matches('/') {
            return Err(Error::Invalid(format!("{url} says that the issuer is {name:?}; give that address")));
        }
        let (keys, asked) = (RwLock::new(fetch_keys(keys_url).await?), Instant::now().into());
        Ok(Self { name: name.into(), audience: audience.into(), workspaces, keys_url: keys_url.into(), keys, asked })
    }

    /// The name of the workspace of the token's subject, or why the token is no good.
    pub(super) async fn verify(&self, token: &str) -> Result<String, &'static str> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| "is not known")?;
        if !self.keys.read().iter().any(|(id, _)| *id == header.kid) {
            self.refresh_after(LEAST_PAUSE).await;
        }
        // The token may choose among the algorithms of its key's kind, and no key is a shared secret.
        let mut rules = Validation::new(header.alg);
        rules.set_issuer(&[&self.name]);
        rules.set_audience(&[&self.audience]);
        rules.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        (rules.validate_nbf, rules.leeway) = (true, CLOCK_SKEW_SECONDS);
        for (_, key) in self.keys.read().iter().filter(|(id, _)| header.kid.is_none() || *id == header.kid) {
            // The claims are looked at only once the signature holds.
            return match jsonwebtoken::decode::<Claims>(token, key, &rules).map_err(|error| error.into_kind()) {
                Ok(token) if token.claims.sub.is_empty() => Err("has no subject"),
                Ok(token) => Ok(Sha256::digest(token.claims.sub).iter().map(|byte| format!("{byte:02x}")).collect()),
                Err(ErrorKind::ExpiredSignature) => Err("has expired"),
                Err(ErrorKind::ImmatureSignature) => Err("is not valid yet"),
                Err(ErrorKind::InvalidAudience) => Err("is for another audience"),
                Err(ErrorKind::InvalidIssuer) => Err("names another issuer"),
                Err(ErrorKind::MissingRequiredClaim(_) | ErrorKind::Json(_)) => {
                    Err("lacks a proper iss, aud, sub or exp")
                }
                Err(_) => continue,
            };
        }
        Err("is not signed with a key of the provider's")
    }

    pub(super) async fn refresh_if_old(&self) {
        self.refresh_after(KEYS_LAST).await;
    }

    /// While the provider is down, the keys that we have stay good.
    async fn refresh_after(&self, pause: Duration) {
        let mut asked = self.asked.lock().await;
        if asked.elapsed() < pause {
            return;
        }
        *asked = Instant::now();
        match fetch_keys(&self.keys_url).await {
            Ok(keys) => *self.keys.write() = keys,
            Err(error) => tracing::warn!("going on with the provider's earlier keys: {error}"),
        }
        *asked = Instant::now();
    }
}

async fn fetch_keys(url: &str) -> Result<Vec<(Option<String>, DecodingKey)>, Error> {
    let document = fetch(url).await?;
    // One of a kind that we do not know must not spoil the others.
    let all = document["keys"].as_array().into_iter().flatten().filter_map(|key| Jwk::deserialize(key).ok());
    let signs = |key: &Jwk| {
        let is_secret = matches!(key.algorithm, AlgorithmParameters::OctetKey(_));
        !is_secret && key.common.public_key_use.as_ref().is_none_or(|purpose| *purpose == PublicKeyUse::Signature)
    };
    let usable =
        all.filter(signs).filter_map(|key| Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok()?)));
    Some(Vec::from_iter(usable))
        .filter(|keys| !keys.is_empty())
        .ok_or_else(|| Error::Invalid(format!("{url} has no RSA, ECDSA or Ed25519 key for signatures")))
}

async fn fetch(address: &str) -> Result<Value, Error> {
    let url = Url::parse(address).ok().filter(|url| url.scheme() == "https" || tls::is_loopback(url));
    let url =
        url.ok_or_else(|| Error::Invalid(format!("{address:?} cannot be trusted for keys; give an https URL")))?;
    let client = tls::client_builder().timeout(PATIENCE).redirect(reqwest::redirect::Policy::none());
    let client = if tls::is_loopback(&url) { client.no_proxy() } else { client };
    let read = async {
        let response = http::Response::from(client.build()?.get(url).send().await?.error_for_status()?);
        let body = Limited::new(response.into_body(), MAX_DOCUMENT_BYTES).collect().await?;
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>(serde_json::from_slice(&body.to_bytes())?)
    };
    read.await.map_err(|cause| {
        let message = format!("cannot read {address}: {}", root_cause(&*cause));
        Error::Network { message, cause }
    })
}
