//! Values that the server gets and the guest does not.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{APIS, Server, allow, command, finish, run, shows, world};
use crate::support::{Output, World};

pub const VALUE: &str = "hunter2/+=";
pub const IN_QUERY: &str = "hunter2%2F%2B%3D";
pub const PLACEHOLDER: &str = "wasm-skill-secret-KEY-placeholder";

pub fn grant(server: &Server) -> String {
    format!("{} --secret KEY@{}", allow(server), server.address)
}

#[track_caller]
fn with_key(world: &World, flags: &str, steps: &str) -> Output {
    let mut command = command(world, flags, steps);
    finish(command.env("KEY", VALUE).env("SSL_CERT_FILE", world.path("cert.pem"))).never_shows("hunter2")
}

#[test]
fn a_secret_reaches_its_host_and_its_echo_is_scrubbed() {
    let (world, server) = (world(), Server::start());
    for api in APIS {
        for path in ["/echo", "/gzip", "/drip"] {
            let steps = format!("env KEY ; {api} GET {}?key=$KEY x-key:<$KEY>", server.url(path));
            let output = with_key(&world, &grant(&server), &steps).ok();
            shows(output, &[&format!("?key={PLACEHOLDER} HTTP"), &format!("x-key: <{PLACEHOLDER}>")]);
            server.got(&[&format!("?key={IN_QUERY} "), &format!("x-key: <{VALUE}>")]);
        }
    }
    with_key(&world, &allow(&server), "env KEY").exits(1);
}

#[test]
fn basic_credentials_carry_a_secret_over_https() {
    let world = world();
    let server = Server::with_tls(&world);
    let flags = format!("--allow-net localhost:{} --secret KEY@localhost", server.address.port());
    let output = with_key(&world, &flags, &format!("sdk GET {}", server.url_as("me:$KEY@localhost", "/echo"))).ok();
    let [sent, written] = [VALUE, PLACEHOLDER].map(|key| BASE64_STANDARD.encode(format!("me:{key}")));
    server.got(&[&format!("authorization: Basic {sent}")]);
    shows(output, &[&written]).never_shows(&sent);
}

#[test]
fn another_host_gets_only_the_placeholder() {
    let (world, own, other) = (world(), Server::start(), Server::start());
    let (flags, away) = (format!("{} {}", grant(&own), allow(&other)), other.url("/hello?key=$KEY"));
    // The redirect repeats the value in its Location.
    for url in [own.url(&format!("/redirect/307?{away}")), away] {
        let output = with_key(&world, &flags, &format!("sdk GET {url} x-key:$KEY")).ok();
        output.says(&format!("refused to send the secret KEY to {}", other.address));
        assert!(!other.got(&[&format!("?key={PLACEHOLDER}"), &format!("x-key: {PLACEHOLDER}")]).contains("hunter2"));
    }
    own.got(&[IN_QUERY, VALUE]);
}

#[test]
fn a_body_or_a_path_gets_only_the_placeholder() {
    let (world, server) = (world(), Server::start());
    let steps = format!("sdk POST {} body=$KEY", server.url("/echo/$KEY"));
    with_key(&world, &grant(&server), &steps).ok().says("never into the path or the body");
    assert!(!server.got(&[PLACEHOLDER]).contains("hunter2"));
}

#[test]
fn a_failure_shows_no_secret_and_no_unchecked_answer() {
    let (world, server) = (world(), Server::start());
    let get = |path: &str| format!("sdk GET {}?key=$KEY", server.url(path));
    with_key(&world, &grant(&server), &get("/cut")).exits(1);
    with_key(&world, &grant(&server), &get("/brotli")).exits(1).says("cannot be checked").never_shows("opaque");
    shows(run(&world, &allow(&server), &get("/brotli")).ok(), &["opaque"]);

    let mut broken = command(&world, &grant(&server), &format!("{} x-key:$KEY", get("/echo")));
    finish(broken.env("KEY", "hunter2\nmore")).exits(1).says("holds a line break").never_shows("hunter2");
}
