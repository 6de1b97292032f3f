//! Hosts and secrets, through the host's own curl. Every address here is that of a server of the test's.

use super::*;
use crate::network::Server;

#[test]
fn it_reaches_a_host_only_with_the_grant_and_only_through_the_proxy() {
    let (world, server, other) = (World::new(), Server::start(), Server::start());
    let curl =
        |flags: &str, rest: &str| sh(&world, &format!("--with host:curl {flags}"), &format!("set -f; curl -sS {rest}"));
    let (url, granted) = (server.url("/hello"), format!("--allow-net {}", server.address));
    curl(&granted, &url).ok().prints("Hello\n");
    server.got(&["GET /hello"]);
    assert!(world.run(&["log"]).stdout.contains(&format!("contacted {}", server.address)));

    curl("", &url).exits(7);
    curl(&granted, &format!("--noproxy * {url}")).exits(7);
    curl(&format!("--allow-net {}", other.address), &url).prints("").says(&granted);
    curl(&format!("--allow-net {}", other.address), &format!("--proxytunnel {url}")).prints("").says(&granted);
    curl(&format!("{granted} --dry-run"), &url).prints("").says("a dry run cannot preview that");
    assert!(server.take().is_empty());

    curl(&granted, &format!("-L {}", server.url(&format!("/redirect/302?{}", other.url("/hello"))))).prints("");
    assert!(other.take().is_empty());
    curl(&granted, &format!("--proxytunnel -H Host:elsewhere -d text {}", server.url("/echo")))
        .ok()
        .shows("text")
        .never_shows("elsewhere");
}

#[test]
fn it_uses_a_secret_over_tls_without_seeing_it() {
    let world = World::new();
    let server = Server::with_tls(&world);
    let source =
        format!("system qq(env; curl -sS -H 'Key: $ENV{{KEY}}' {}) and die", server.url_as("localhost", "/echo"));
    let run = |trusted: &str| {
        let mut command = perl_command(&world, "--allow-net localhost --secret KEY@localhost", &source);
        Output::from(
            command.env("KEY", "hunter2").env("SSL_CERT_FILE", trusted).env_remove("SSL_CERT_DIR").output().unwrap(),
        )
    };
    run(&world.at("cert.pem")).ok().shows("key: wasm-skill-secret-KEY-placeholder").never_shows("hunter2");
    server.got(&["key: hunter2"]);
    run("/etc/ssl/certs/ca-certificates.crt").says("certificate");
    assert!(server.take().is_empty());
}

#[test]
fn a_refused_loopback_address_names_its_grant() {
    let (world, server) = (World::new(), Server::start());
    let script = format!("git ls-remote {}", server.url("/repository"));
    sh(&world, "--with host:git", &script).exits(128).says(&format!("--allow-net {}", server.address));
    assert!(server.take().is_empty());
}
