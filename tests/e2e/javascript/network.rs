//! `fetch` and `http` under the network grants.

use super::{command, script};
use crate::network::Server;
use crate::support::{Output, World};

fn allow(server: &Server) -> String {
    format!("--allow-net {}", server.address)
}

#[test]
fn requests_need_a_grant() {
    let (world, server) = (World::new(), Server::start());
    let url = server.url("/hello");
    for source in [
        format!("process.stdout.write(await (await fetch({url:?})).text())"),
        format!("require('http').get({url:?}, (response) => response.pipe(process.stdout))"),
    ] {
        script(&world, "", &source).exits(1).says("--allow-net");
        assert!(server.take().is_empty());
        script(&world, &allow(&server), &source).ok().prints("Hello\n");
        server.got(&["GET /hello "]);
    }
}

#[test]
fn a_redirect_needs_a_grant_too() {
    let (world, first, second) = (World::new(), Server::start(), Server::start());
    let url = first.url(&format!("/redirect/302?{}", second.url("/hello")));
    let source = format!(
        "console.log((await fetch({url:?}, {{ redirect: 'manual' }})).status);
        const {{ status, redirected, headers }} = await fetch({url:?});
        console.log(status, redirected, headers.get('Content-Type'));"
    );
    script(&world, &allow(&first), &source).exits(1).prints("302\n").says("--allow-net");
    assert!(second.take().is_empty());
    script(&world, &format!("{} {}", allow(&first), allow(&second)), &source).ok().prints("302\n200 true text/plain\n");
}

#[test]
fn a_secret_reaches_its_host_and_not_the_script() {
    let (world, server) = (World::new(), Server::start());
    let source = format!(
        "const body = new FormData(); body.append('file', new Blob(['é']), 'a.txt');
        const response = await fetch({:?}, {{ method: 'post', body, headers: {{ Authorization: `Bearer ${{process.env.KEY}}` }} }});
        console.log(process.env.KEY, await response.text());",
        server.url("/echo")
    );
    world.skill("js", &[("a.mjs", &source)]);
    let mut command = command(&world, &format!("{} --secret KEY@{}", allow(&server), server.address), "a.mjs");
    let output = Output::from(command.env("KEY", "hunter2").output().unwrap()).ok().never_shows("hunter2");
    assert!(output.stdout.contains("authorization: Bearer wasm-skill-secret"), "{output}");
    server.got(&[
        "POST /echo ",
        "authorization: Bearer hunter2",
        "multipart/form-data; boundary=",
        "filename=\"a.txt\"",
        "é\r\n",
    ]);
}

#[test]
fn a_request_can_time_out_in_each_usual_way() {
    let (world, server) = (World::new(), Server::start());
    let source = format!(
        "const url = {:?}, name = (error) => console.log(error.name);
        await fetch(url, {{ signal: AbortSignal.timeout(50) }}).catch(name);
        const controller = new AbortController();
        setTimeout(() => controller.abort(), 50);
        await fetch(url, {{ signal: controller.signal }}).catch(name);
        const request = (await import('http')).get(url, {{ timeout: 50 }});
        request.on('timeout', () => request.destroy(new RangeError())).on('error', name);",
        server.url("/silent")
    );
    script(&world, &allow(&server), &source).ok().prints("TimeoutError\nAbortError\nRangeError\n");
}
