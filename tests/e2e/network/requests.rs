//! Grants, redirects, and what goes over the wire.

use super::{APIS, Server, allow, command, finish, run, shows, world};

#[test]
fn a_request_needs_a_grant_of_its_host_and_port() {
    let (world, server, other) = (world(), Server::start(), Server::start());
    for api in APIS {
        let steps = format!("{api} POST {} x-note:hi body=text", server.url("/echo?a=1"));
        for flags in [String::new(), allow(&other)] {
            run(&world, &flags, &steps).exits(1).says(&format!("pass {}", allow(&server)));
        }
        assert!(server.take().is_empty());
        shows(run(&world, &allow(&server), &steps).ok(), &["status 200", "< x-target: /echo?a=1", "\r\n\r\ntext"]);
        server.got(&["POST /echo?a=1 HTTP/1.1", "x-note: hi", "content-length: 4"]);
    }
}

#[test]
fn a_grant_opens_no_socket_and_no_tunnel() {
    let (world, server) = (world(), Server::start());
    run(&world, &allow(&server), &format!("connect {}", server.address)).exits(1).says("denied");
    for api in APIS {
        let steps = format!("{api} CONNECT {}", server.url("/"));
        run(&world, &allow(&server), &steps).exits(1).says("does not send CONNECT");
    }
    assert!(server.take().is_empty());
}

#[test]
fn each_redirect_is_checked_and_credentials_stay_with_their_origin() {
    let (world, first, second) = (world(), Server::start(), Server::start());
    let post = |status, to: &str| {
        format!("sdk POST {} authorization:mine cookie:mine body=text", first.url(&format!("/redirect/{status}?{to}")))
    };
    let (away, both) = (second.url("/echo"), format!("{} {}", allow(&first), allow(&second)));
    run(&world, &allow(&first), &post(307, &away)).exits(1).says(&format!("pass {}", allow(&second)));
    shows(run(&world, &both, &format!("{} stay", post(302, &away))).ok(), &["status 302"]);
    shows(run(&world, &both, &post(302, &away).replace("sdk", "wasi")).ok(), &["status 302"]);
    assert!(second.take().is_empty());

    shows(run(&world, &both, &post(307, &away)).ok(), &[&format!("from {away}")]);
    assert!(!second.got(&["POST /echo", "text"]).contains("mine"));
    let at_home = shows(run(&world, &both, &post(303, "/echo")).ok(), &["GET /echo", "authorization: mine"]);
    at_home.never_shows("text");
    run(&world, &both, &post(302, "file:///notes.txt")).exits(1).says("only http and https");
    run(&world, &both, &format!("sdk GET {}", first.url("/loop"))).exits(1).says("more than 10 redirects");
}

#[test]
fn the_host_frames_the_request_and_decodes_the_answer() {
    let (world, server) = (world(), Server::start());
    let forged = "host:other.test content-length:1 transfer-encoding:chunked accept-encoding:br upgrade:websocket";
    let output = run(&world, &allow(&server), &format!("sdk PUT {} {forged} body=text", server.url("/gzip"))).ok();
    let output = shows(output, &[&format!("host: {}", server.address), "content-length: 4\r", "encoding: gzip"]);
    ["other.test", "chunked", "websocket", "< content-encoding"]
        .into_iter()
        .fold(output, |it, text| it.never_shows(text));
    for api in APIS {
        let steps = format!("{api} HEAD {} ; {api} POST {}", server.url("/hello"), server.url("/gzip"));
        shows(run(&world, &allow(&server), &steps).ok(), &["< content-length: 6", "content-length: 0\r"]);
    }
}

#[test]
fn https_checks_the_certificate_and_its_name() {
    let world = world();
    let server = Server::with_tls(&world);
    let get = |name: &str, trusted: &str| {
        let flags = format!("--allow-net {name}:{}", server.address.port());
        let mut command = command(&world, &flags, &format!("sdk GET {}", server.url_as(name, "/hello")));
        finish(command.env("SSL_CERT_FILE", world.path(trusted)))
    };
    let stranger = crate::support::World::new();
    Server::with_tls(&stranger);
    get("localhost", &stranger.at("cert.pem")).exits(1).says("invalid peer certificate");
    get("127.0.0.1", "cert.pem").exits(1).says("not valid for name");
    assert!(server.take().is_empty());
    shows(get("localhost", "cert.pem").ok(), &["Hello"]);
}

#[test]
fn proxy_variables_do_not_divert_a_checked_request() {
    let (world, server, proxy) = (world(), Server::start(), Server::start());
    let mut command = command(&world, &allow(&server), &format!("sdk GET {}", server.url("/hello")));
    command.envs(["HTTP_PROXY", "ALL_PROXY", "WASM_SKILL_PROXY"].map(|name| (name, proxy.url(""))));
    shows(finish(command.env("NO_PROXY", "")).ok(), &["Hello"]);
    assert!(proxy.take().is_empty());
}

#[test]
fn a_bad_request_or_answer_is_an_error_that_names_the_cause() {
    let (world, server) = (world(), Server::start());
    let url = server.url("/hello");
    for (steps, cause) in [
        ("sdk GET hello".into(), "is not a URL"),
        (format!("sdk GET {url} a:b\r\nc:d"), "a character that HTTP does not allow"),
        (format!("sdk GET {url} a:{}", "b".repeat(70_000)), "64 KiB"),
        (format!("wasi {} {url}", "A".repeat(100)), "bad method"),
        (format!("sdk GET {}", server.url("/cut")), "failed: end of file"),
    ] {
        run(&world, &allow(&server), &steps).exits(1).says(cause);
    }
    server.got(&["/cut"]);
}
