//! Clients from an OpenID Connect provider on loopback.

use std::sync::Arc;

use axum::Json;
use axum::routing::get;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use parking_lot::Mutex;
use rcgen::KeyPair;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::tenants::{ONE, list};
use super::web::{Site, exchange};
use super::{NEW, OLD, Peer, wait_until};
use crate::support::World;

fn published(id: &str, key: &KeyPair) -> Value {
    let (x, y) = key.public_key_raw()[1..].split_at(32);
    json!({"kty": "EC", "crv": "P-256", "kid": id, "x": BASE64.encode(x), "y": BASE64.encode(y)})
}

fn signed(id: &str, key: &KeyPair, claims: &Value) -> String {
    let header = Header { kid: Some(id.into()), ..Header::new(Algorithm::ES256) };
    jsonwebtoken::encode(&header, claims, &EncodingKey::from_ec_der(&key.serialize_der())).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_token_that_the_provider_signed_for_us_gets_its_subject_s_workspace() {
    let [key, next_key] = [(); 2].map(|()| KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap());
    let secret = json!({"kty": "oct", "kid": "secret", "k": BASE64.encode("known to all")});
    let keys = Arc::new(Mutex::new(json!({"keys": [{"kty": "new"}, secret, published("first", &key)]})));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (issuer, own_keys) = (format!("http://{}", listener.local_addr().unwrap()), keys.clone());
    let settings = Json(json!({"issuer": issuer, "jwks_uri": format!("{issuer}/keys")}));
    let provider = axum::Router::new()
        .route("/.well-known/openid-configuration", get(async move || settings))
        .route("/keys", get(async move || Json(own_keys.lock().clone())));
    tokio::spawn(axum::serve(listener, provider).into_future());

    let world = World::new();
    list(&world, &[(ONE, "listed")]);
    world.write("users/keep", "");
    let (users, clients) = (world.at("users"), world.at("clients.json"));
    let flags = ["--oidc-issuer", &issuer, "--oidc-audience", "skills", "--workspaces", &users, "--clients", &clients];
    let site = Site::start(&world, &flags);
    let now = get_current_timestamp();
    let with = |claim: &str, value: Value| {
        let mut claims = json!({"iss": issuer, "aud": ["other", "skills"], "sub": "../one", "exp": now + 3600});
        claims[claim] = value;
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        claims
    };
    let good = with("iat", json!(now));

    let mut one = site.client(&signed("first", &key, &good), OLD);
    one.ok("bash", json!({"command": "echo mine | tee note /tmp/note"}));
    let folder: String = Sha256::digest("../one").iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(world.read(&format!("users/{folder}/note")), "mine\n");
    let renewed = format!("Bearer {}", signed("first", &key, &with("exp", json!(now + 7200))));
    one.with("authorization", &renewed).ok("read", json!({"path": "/tmp/note"}));
    site.client(&signed("first", &key, &with("sub", json!("two"))), NEW).fails("read", json!({"path": "note"}));
    assert_eq!(site.client(ONE, NEW).status(), 200);

    let wrong = [("exp", json!(now - 600)), ("nbf", json!(now + 600)), ("nbf", json!("soon")), ("sub", json!(""))];
    let others = ["iss", "aud"].map(|claim| (claim, json!("other")));
    let missing = ["iss", "aud", "exp", "sub"].map(|claim| (claim, Value::Null));
    let claims = wrong.into_iter().chain(others).chain(missing).map(|(claim, value)| with(claim, value));
    let mut bad: Vec<_> = claims.map(|claims| signed("first", &key, &claims)).collect();
    bad.push(signed("first", &next_key, &good));
    bad.push(format!("{}.{}.", BASE64.encode(r#"{"alg":"none"}"#), BASE64.encode(good.to_string())));
    for (id, secret) in [("secret", &b"known to all"[..]), ("first", key.public_key_raw())] {
        let header = Header { kid: Some(id.into()), ..Header::new(Algorithm::HS256) };
        bad.push(jsonwebtoken::encode(&header, &good, &EncodingKey::from_secret(secret)).unwrap());
    }
    for token in bad {
        assert_eq!(site.client(&token, NEW).status(), 401, "{token}");
    }

    *keys.lock() = json!({"keys": [published("next", &next_key)]});
    wait_until(|| site.client(&signed("next", &next_key, &good), NEW).status() == 200);
    assert_eq!(one.status(), 401);
    assert!(exchange(&site.address, "GET /.well-known/oauth-protected-resource/mcp", &[], "").text().contains(&issuer));

    let overlapping = flags.map(|flag| if flag == users { "../listed" } else { flag });
    world.run(&[&["mcp", "--listen", "0"], &overlapping[..]].concat()).exits(2).says("overlaps");
}
