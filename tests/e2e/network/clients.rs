//! The same rules, through the clients that scripts use.

use super::secrets::{PLACEHOLDER, VALUE};
use super::{Server, allow, shows};
use crate::support::{Output, World};

/// `client` is the script, and then any argument that comes before the method and the URL.
fn obeys_the_rules(client: &str) {
    let world = World::new();
    let curl =
        r#"echo script started >&2; [ $1 = POST ] && data=--data=café; curl -sSL ${data/=/ } -H "X-Key: $KEY" "$2""#;
    world.skill("web", &[("clients.py", include_str!("clients.py")), ("curl.sh", curl)]);
    let (secure, plain) = (Server::with_tls(&world), Server::start());
    let send = |flags: &str, method: &str, url: &str| {
        let line = format!("exec {flags} web {client} {method} {url}");
        let mut command = world.command(&line.split_whitespace().collect::<Vec<_>>());
        // The installer of packages needs the machine's own certificates.
        if url.starts_with("https") {
            command.env("SSL_CERT_FILE", world.path("cert.pem"));
        }
        let output = command.env("KEY", VALUE).env_remove("WASM_SKILL_PROXY").output().unwrap();
        Output::from(output).says("script started").never_shows("hunter2")
    };
    assert_ne!(send("", "GET", &plain.url("/hello")).says(&allow(&plain)).code, Some(0));

    let host = format!("localhost:{}", secure.address.port());
    let flags = format!("--allow-net {host} --secret KEY@{host}");
    shows(send(&flags, "POST", &secure.url_as("localhost", "/gzip")).ok(), &[PLACEHOLDER, "café"]);
    secure.got(&["POST /gzip", &format!("x-key: {VALUE}"), "\r\n\r\ncafé"]);

    let away = secure.url_as("localhost", &format!("/redirect/302?{}", plain.url("/hello")));
    assert_ne!(send(&flags, "GET", &away).says(&allow(&plain)).code, Some(0));
    assert!(plain.take().is_empty());
    shows(send(&format!("{flags} {}", allow(&plain)), "GET", &away).ok(), &["Hello"]);
    assert!(!plain.got(&["GET /hello"]).contains("hunter2"));
}

#[test]
fn urllib() {
    obeys_the_rules("clients.py urllib");
}

#[test]
fn requests() {
    obeys_the_rules("clients.py requests");
}

#[test]
fn httpx() {
    obeys_the_rules("clients.py httpx");
}

#[test]
fn curl() {
    obeys_the_rules("curl.sh");
}
