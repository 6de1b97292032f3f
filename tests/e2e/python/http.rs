//! What HTTP libraries offer beyond one request. The rules of the network are tested in `network`.

use super::script;
use crate::network::Server;
use crate::support::World;

#[test]
fn urllib_requests_and_httpx_work_as_they_do_natively() {
    let server = Server::start();
    let flags = format!("--timeout 3m --allow-net {} --env SERVER={}", server.address, server.url(""));
    script(&World::new(), &flags, include_str!("http_clients.py")).ok().says("\nOK\n");
    assert!(server.take().iter().any(|request| request.contains("filename=\"a.txt\"")));
}

#[test]
fn a_granted_host_program_gets_its_input_and_gives_its_output() {
    let source = "import subprocess
print(subprocess.run(['git', 'hash-object', '--stdin'], input='a', text=True, capture_output=True).stdout[:8])";
    let world = World::new();
    script(&world, "", source).exits(1).says("FileNotFoundError").says("--with host:git");
    script(&world, "--allow-run git", source).ok().prints("2e65efe2\n");
}
