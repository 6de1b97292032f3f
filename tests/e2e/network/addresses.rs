//! Names that lead to this machine. The unit tests of `route` cover the other local ranges, without connecting.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
use wasm_skill::{Grants, Host, Io, Outcome, Resolver};

use super::{APIS, Server, world};
use crate::support::World;

/// Gives the answers in turn, and notes the names.
#[derive(Clone, Default)]
struct Names {
    answers: Vec<Vec<IpAddr>>,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Resolver for Names {
    fn resolve(&self, name: String) -> BoxFuture<'_, io::Result<Vec<IpAddr>>> {
        let mut asked = self.asked.lock().unwrap();
        let answer = self.answers[asked.len() % self.answers.len()].clone();
        asked.push(name);
        Box::pin(async { Ok(answer) })
    }
}

fn host(world: &World, answers: &[&[IpAddr]]) -> (Host, Names) {
    let names = Names { answers: answers.iter().map(|answer| answer.to_vec()).collect(), ..Names::default() };
    (world.host_builder().resolver(names.clone()).concurrent_calls(2).build().unwrap(), names)
}

async fn get(world: &World, host: &Host, granted: &str, api: &str, url: &str) -> Outcome {
    let grants = granted.split(' ').try_fold(Grants::new(), Grants::allow_net).unwrap();
    let session = host.session(world.policy().grant(grants)).build().unwrap();
    let args = [api, "GET", url].map(String::from);
    let outcome = session.exec(&session.skill("probe").unwrap(), "outside.wasm", &args, Io::capture()).await.unwrap();
    assert!(outcome.stderr.starts_with(b"probe started"));
    outcome
}

#[tokio::test]
async fn a_name_that_leads_to_loopback_needs_a_grant_of_the_address() {
    let (world, server) = (world(), Server::start());
    let (host, _) = host(&world, &[&[server.address.ip()]]);
    let url = server.url_as("api.example.test", "/hello");
    for api in APIS {
        for granted in ["api.example.test", "*", "*.example.test 127.0.0.1:1", "*.example.test localhost:1"] {
            let refusals = get(&world, &host, granted, api, &url).await.effects.refusals;
            assert_eq!(refusals[0].flag, Some(format!("--allow-net {}", server.address)), "{granted}");
        }
        assert!(server.take().is_empty());
        for granted in ["api.example.test 127.0.0.1", "*.example.test localhost"] {
            assert!(get(&world, &host, granted, api, &url).await.success());
            server.got(&["host: api.example.test:"]);
        }
    }
    assert!(!get(&world, &host, "*", "sdk", &server.url("/hello")).await.success());
    assert!(server.take().is_empty());
}

#[tokio::test]
async fn a_name_is_looked_up_only_once_it_is_granted() {
    let (world, server) = (world(), Server::start());
    let (host, names) = host(&world, &[&[]]);
    let url = server.url_as("data.example.test", "/hello");
    assert_eq!(get(&world, &host, "example.test", "sdk", &url).await.effects.refusals.len(), 1);
    assert!(names.asked.lock().unwrap().is_empty());
    let outcome = get(&world, &host, "*.example.test", "sdk", &url).await;
    assert!(String::from_utf8_lossy(&outcome.stderr).contains("cannot resolve data.example.test"));
    assert_eq!(*names.asked.lock().unwrap(), ["data.example.test"]);
}

/// Linux answers at every address in 127.0.0.0/8.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_connection_goes_only_to_an_address_that_was_checked() {
    let (world, hidden) = (world(), Server::start());
    let open = Server::listen((Ipv4Addr::new(127, 0, 0, 2), hidden.address.port()).into(), None);
    let (to_hidden, to_open) = (hidden.address.ip(), open.address.ip());
    let (host, names) = host(&world, &[&[to_hidden], &[to_open], &[to_hidden, to_open], &[to_open], &[to_hidden]]);
    // A call with wider grants leaves a connection open, which the later ones must not get.
    assert!(get(&world, &host, "api.test localhost", "sdk", &open.url_as("api.test", "/hello")).await.success());
    hidden.got(&[]);
    for (path, succeeds) in [("/hello", true), ("/hello", true), ("/redirect/302?/hello", false)] {
        let outcome = get(&world, &host, "api.test 127.0.0.2", "sdk", &open.url_as("api.test", path)).await;
        assert_eq!(outcome.success(), succeeds);
        open.got(&[path]);
    }
    assert!(hidden.take().is_empty());
    assert_eq!(names.asked.lock().unwrap().len(), 5);
}
