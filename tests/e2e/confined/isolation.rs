//! Processes, sockets, descriptors and the environment.

use std::io::{BufRead, BufReader, Read};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use super::*;

#[test]
fn it_gets_the_script_s_environment_and_none_of_the_host_s() {
    let world = World::new();
    let source = "show $_ for '/proc/self/environ', '/proc/1/cmdline'; eval { show '/proc/1/environ' }";
    let run = |flags| Output::from(perl_command(&world, flags, source).env("CANARY", "hunter2").output().unwrap()).ok();
    run("").shows("HOME=/home/wasm-skill").never_shows("hunter2");
    run("--allow-env CANARY").shows("CANARY=hunter2");
}

#[test]
fn it_sees_and_signals_no_other_process() {
    let source = format!(
        "print CORE::kill(0, {}), ' ', scalar(grep /\\d$/, glob '/proc/*'), ' ', CORE::kill(0, $$)",
        std::process::id()
    );
    perl(&World::new(), "", &source).ok().prints("0 2 1");
}

#[test]
fn it_reaches_its_own_sockets_and_none_of_the_user_s() {
    let world = World::new();
    let _listener = UnixListener::bind(world.path("work/socket")).unwrap();
    let name = format!("wasm-skill-test-{}", std::process::id());
    let address = SocketAddr::from_abstract_name(&name).unwrap();
    let _unnamed = UnixListener::bind_addr(&address).unwrap();
    let source = format!(
        "use IO::Socket::UNIX; my $own = IO::Socket::UNIX->new(Local => '/tmp/own', Listen => 1);
         print IO::Socket::UNIX->new(Peer => $_) ? 'yes ' : 'no ' for 'socket', qq(\\0{name}), '/tmp/own'"
    );
    perl(&world, "", &source).ok().prints("no no yes ");
    world.write("work/try.pl", source);
    assert!(natively(&world, "sed -i 's|/tmp/own|own|g' try.pl; perl try.pl").starts_with("yes yes"));
}

#[test]
fn it_gets_no_descriptor_that_the_host_has() {
    let world = World::new();
    world.write("input", "line\n").write("other", "kept");
    world.write(
        "work/try.pl",
        "print <STDIN>; open F, '>', '/proc/self/fd/0'; print F 'x'; print -e '/proc/self/fd/7' ? 1 : 0",
    );
    let line = format!(
        "WASM_SKILL_HOME={} WASM_SKILL_CACHE={} {} sh --with host:perl -c 'perl try.pl' < ../input 7< ../other",
        world.at("state"),
        world.cache.display(),
        env!("CARGO_BIN_EXE_wasm-skill"),
    );
    assert_eq!(natively(&world, &line), "line\n0");
    assert_eq!(world.read("input"), "line\n");
}

#[test]
fn it_has_no_privilege_and_no_way_to_more() {
    let source = format!(
        "open my $f, '<', '/proc/self/status'; print grep /^(CapEff|NoNewPrivs)/, <$f>;
         print syscall({}, 0, -4, 0), ' ', syscall({}, 0x10000000), ' ', syscall({}) > 0",
        libc::SYS_keyctl,
        libc::SYS_unshare,
        libc::SYS_getpid,
    );
    perl(&World::new(), "", &source).ok().prints("CapEff:\t0000000000000000\nNoNewPrivs:\t1\n-1 -1 1");
}

/// Starts a program whose child leaves its session, and returns only when both are gone.
fn outlived_by_nothing(flags: &str, rest: &str, kills_host: bool) -> Option<i32> {
    let world = World::new();
    let mark = format!("confined-{}", fastrand::u64(..));
    let (start, end) = mark.split_at(4);
    let source = format!(
        "use POSIX 'setsid'; pipe my $r, my $w; $0 = '{start}' . '{end}';
         if (!fork) {{ setsid; close $_ for STDOUT, STDERR, $w; sleep 600 }} close $w; <$r>; print qq(ready\\n); {rest}"
    );
    let is_running = || {
        let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
        processes.any(|it| std::fs::read(it.path().join("cmdline")).is_ok_and(|line| line.starts_with(mark.as_bytes())))
    };
    let mut host = perl_command(&world, flags, &source).spawn().unwrap();
    let (mut stdout, mut line) = (BufReader::new(host.stdout.take().unwrap()), String::new());
    stdout.read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n");
    if kills_host {
        assert!(is_running());
        host.kill().unwrap();
    }
    stdout.read_to_string(&mut line).unwrap();
    let status = host.wait().unwrap();
    let has_gone = |_| !is_running() || (std::thread::sleep(std::time::Duration::from_millis(50)), false).1;
    assert!((0..600).any(has_gone));
    assert!(!std::fs::read_to_string("/proc/self/mounts").unwrap().contains(&format!("-mount-{}-", host.id())));
    status.code()
}

#[test]
fn nothing_of_it_outlives_the_call_or_the_host() {
    assert_eq!(outlived_by_nothing("", "", false), Some(0));
    assert_eq!(outlived_by_nothing("--timeout 5s", "sleep 600", false), Some(124));
    assert_eq!(outlived_by_nothing("", "sleep 600", true), None);
}

#[test]
fn without_confinement_it_does_not_run() {
    let world = World::new();
    natively(&world, "mkdir ../bin; ln -s $(command -v perl) $(command -v fusermount3) ../bin");
    let run = || Output::from(perl_command(&world, "", "put 'a'").env("PATH", world.path("bin")).output().unwrap());
    run().exits(126).never_shows("perl started\n").says("apt install bubblewrap");
    natively(
        &world,
        "printf '#!/bin/sh\\necho bwrap: No permissions >&2; exit 1' > ../bin/bwrap; chmod +x ../bin/bwrap",
    );
    run().exits(126).says("No permissions").says("/etc/apparmor.d/bwrap");
    assert!(!world.has("work/a"));
    natively(&world, "ln -sf $(command -v bwrap) ../bin");
    run().ok();
}
