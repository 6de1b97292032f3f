//! Sizes and times.

use super::{APIS, Server, allow, run, world};

#[test]
fn a_silent_server_holds_neither_a_request_nor_a_call_past_its_time() {
    let (world, server) = (world(), Server::start());
    for (api, error) in APIS.into_iter().zip(["timed out", "ConnectionReadTimeout"]) {
        let get = format!("{api} GET {}", server.url("/silent"));
        run(&world, &allow(&server), &format!("{get} timeout=50")).exits(1).says(error);
        run(&world, &format!("{} --timeout 2s", allow(&server)), &get).exits(124);
    }
}

#[test]
fn an_answer_is_bounded_by_its_decoded_size() {
    let (world, server) = (world(), Server::start());
    let get = |api: &str, path: &str| {
        run(&world, &format!("{} --max-memory 8MiB", allow(&server)), &format!("{api} GET {}", server.url(path)))
    };
    for path in ["/zeros/9", "/huge"] {
        get("sdk", path).exits(137).says("--max-memory");
        get("wasi", path).exits(1).says("exceeds limit");
    }
    for api in APIS {
        assert_eq!(get(api, "/zeros/1").ok().stdout.matches('\0').count(), 1 << 20);
    }
}

#[test]
fn open_requests_count_as_open_files() {
    let (world, server) = (world(), Server::start());
    let (flags, url) = (format!("{} --max-open-files 8", allow(&server)), server.url("/hello"));
    run(&world, &flags, &format!("wasi-many 9 {url}")).exits(1).says("ConnectionLimitReached");
    run(&world, &flags, &format!("wasi-many 6 {url} ; wasi-many 6 {url}")).ok();
}
