//! File locks, between guests and against native programs.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use wasm_skill::Io;

use crate::support::{Output, World, guest};

/// Takes the lock that the arguments name: `flock|lockf SH|EX try|wait|hold [LENGTH START]`. It runs natively too.
const LOCKER: &str = "
import fcntl, sys
kind, mode, how, *extent = sys.argv[1:]
file = open('data', 'r+')
operation = getattr(fcntl, 'LOCK_' + mode) | (fcntl.LOCK_NB if how == 'try' else 0)
if how == 'wait':
    print('waiting', flush=True)
try:
    getattr(fcntl, kind)(file, operation, *map(int, extent))
except BlockingIOError:
    print('busy')
    sys.exit()
print('held', flush=True)
if how == 'hold':
    sys.stdin.read()
if how == 'wait':
    print(file.read())
";

fn world() -> World {
    let world = World::new();
    world.write("work/data", "original").write("work/locker.py", LOCKER);
    world
}

fn native(world: &World, line: &str) -> Command {
    let mut command = Command::new("bash");
    command.args(["-c", line]).current_dir(world.path("work"));
    command
}

fn sandboxed(world: &World, line: &str) -> Command {
    world.command(&["sh", "-c", line])
}

fn output(mut command: Command) -> Output {
    command.output().unwrap().into()
}

/// A program that has printed its first line.
struct Running(Child);

impl Running {
    #[track_caller]
    fn until(first_line: &str, mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::with_capacity(1, child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        if line.trim_end() != first_line {
            panic!("{line}{}", Self(child).finish());
        }
        Self(child)
    }

    /// Closes its stdin, and waits for it.
    fn finish(self) -> Output {
        self.0.wait_with_output().unwrap().into()
    }
}

type Place = fn(&World, &str) -> Command;
const BOTH_WAYS: [(Place, Place); 3] = [(native, sandboxed), (sandboxed, native), (sandboxed, sandboxed)];

#[test]
fn python_shares_whole_file_locks_with_native_flock() {
    let world = world();
    for (holder, other) in BOTH_WAYS {
        let held = Running::until("held", holder(&world, "python3 locker.py flock SH hold"));
        let line = "python3 locker.py flock EX try; python3 locker.py flock SH try; flock -n data true; echo $?";
        output(other(&world, line)).prints("busy\nheld\n1\n");
        held.finish().ok();
        output(other(&world, line)).prints("held\nheld\n0\n");
    }
}

#[test]
fn python_shares_ranges_with_native_fcntl() {
    let world = world();
    for (holder, other) in BOTH_WAYS {
        let held = Running::until("held", holder(&world, "python3 locker.py lockf EX hold 10 100"));
        let line = "for extent in '1 109' '1 110' '-1 100' '0 0'; do python3 locker.py lockf SH try $extent; done";
        output(other(&world, line)).prints("busy\nheld\nheld\nbusy\n");
        let test = "python3 -c \"import fcntl, struct
asked = struct.pack('hhqqi', fcntl.F_RDLCK, 0, 0, 0, 0)
print(*struct.unpack('hhqqi', fcntl.fcntl(open('data'), fcntl.F_GETLK, asked))[:4])\"";
        output(other(&world, test)).prints("1 0 100 10\n");
        held.finish().ok();
        output(other(&world, test)).prints("2 0 0 0\n");
    }
}

#[test]
fn a_guest_s_range_keeps_native_sqlite_out() {
    let world = world();
    world.write("work/data", "");
    let write = "python3 -c \"import sqlite3; sqlite3.connect('data', timeout=0).execute('create table t(a)')\"";
    let held = Running::until("held", sandboxed(&world, "python3 locker.py lockf EX hold 512 1073741824"));
    output(native(&world, write)).exits(1).says("database is locked");
    held.finish().ok();
    output(native(&world, write)).ok();
}

#[test]
fn the_shell_shares_locks_with_native_flock_in_every_form() {
    let world = world();
    for line in [
        "flock data -c 'echo held; cat'",
        "exec 9>>data; flock 9; echo held; cat",
        "exec {fd}<data; flock -x $fd; echo held; cat",
        "name=data; exec 200<>\"$name\"; flock -w 30 200; echo held; cat",
    ] {
        for (holder, other) in &BOTH_WAYS[..2] {
            let held = Running::until("held", holder(&world, line));
            let tries = "flock -n data echo in; echo $?; flock -s -w 0.05 -E 7 data echo in; echo $?";
            output(other(&world, tries)).prints("1\n7\n");
            held.finish().ok();
            output(other(&world, tries)).prints("in\n0\nin\n0\n");
        }
    }
}

#[test]
fn the_shell_s_locks_last_as_long_as_in_bash() {
    let world = world();
    let line = r#"
        look() { if flock -n data true; then echo "$1 free"; else echo "$1 busy"; fi; }
        { flock 9; look group; } 9<data; look after-group
        (exec 9<>data; flock 9; look subshell); look after-subshell
        hold() { flock 7; look function; }; hold 7>>data; look after-function
        exec 9>>data; (flock 9); look inherited
        exec 8>&9 9>&-; look copied
        flock -u 8; look unlocked
        flock -sn 8; flock -sn data echo shared; exec 8>&-; look closed
        flock 8 2>/dev/null; echo "unopened $?"
        flock data -c 'exit 3'; echo "status $?"
        echo piped | flock data cat
        echo 0 >count
        for job in 1 2 3 4; do (flock 9; n=$(cat count); sleep 0.02; echo $((n + 1)) >count) 9>count.lock & done
        wait; cat count"#;
    let expected = output(native(&world, line)).ok().shows("group busy\nafter-group free").shows("piped\n4\n");
    output(sandboxed(&world, line)).ok().prints(&expected.stdout);
}

#[test]
fn a_wait_ends_when_the_lock_is_free_or_the_time_is_up() {
    let world = world();
    for kind in ["flock", "lockf"] {
        let held = Running::until("held", native(&world, &format!("python3 locker.py {kind} EX hold")));
        let line = format!("python3 locker.py {kind} SH wait");
        let waiter = Running::until("waiting", sandboxed(&world, &line));
        world.run(&["sh", "--timeout", "3s", "-c", &line]).exits(124).never_shows("held");
        world.write("work/data", kind);
        held.finish().ok();
        waiter.finish().ok().prints(&format!("held\n{kind}\n"));
    }
}

#[test]
fn a_stopped_call_keeps_its_locks_until_it_is_rolled_back() {
    let world = world();
    let line = "exec 9<data; flock 9; mkdir many; touch many/{1..300}; echo half >data; echo held; cat; yes";
    let held = Running::until("held", world.command(&["sh", "--max-output", "1000", "-c", line]));
    let waiter = Running::until("waiting", native(&world, "echo waiting; flock data -c 'ls; cat data'"));
    held.finish().says("output");
    waiter.finish().ok().prints("data\nlocker.py\noriginal");
}

#[test]
fn locks_end_with_their_file_their_guest_or_a_killed_host() {
    let world = world();
    let closing = "python3 -c \"import fcntl, os
for lock in fcntl.flock, fcntl.lockf:
    with open('data', 'r+') as file:
        lock(file, fcntl.LOCK_EX)
        open('data').close()
        os.system(f'python3 locker.py {lock.__name__} EX try')
    os.system(f'python3 locker.py {lock.__name__} EX try')
fcntl.flock(os.open('data', os.O_RDONLY), fcntl.LOCK_EX)
os._exit(0)\"; flock -n data echo free";
    output(sandboxed(&world, closing)).ok().prints("busy\nheld\nbusy\nheld\nfree\n");

    let mut held = Running::until("held", sandboxed(&world, "python3 locker.py flock EX hold"));
    held.0.kill().unwrap();
    held.finish();
    output(native(&world, "flock -n data true")).ok();
}

#[tokio::test]
async fn calls_on_one_thread_exclude_each_other_and_a_cancelled_one_lets_go() {
    let world = world();
    let session = world.session();
    let add = "python3 -c \"import fcntl, time
for _ in range(10):
    with open('count', 'r+') as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        count = int(file.read())
        time.sleep(0.005)
        file.seek(0)
        file.write(str(count + 1))\"";
    world.write("work/count", "0");
    let run = async |line| session.shell(None, line, Io::capture()).await.unwrap();
    tokio::join!(run(add), run(add), run(add));
    assert_eq!(world.read("work/count"), "30");

    let has_locked = async {
        while !world.has("work/locked") {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        _ = run("exec 9<data; flock 9; touch locked; sleep 600") => panic!("it ended by itself"),
        () = has_locked => {}
    }
    run("flock data -c 'ls >listing'").await;
    assert!(!world.read("work/listing").contains("locked"));
}

#[test]
fn a_lock_needs_the_file_s_grant_and_stays_within_limits() {
    let world = world();
    world.write("private/file", "");
    let line = format!("echo started; flock {} echo in", world.at("private/file"));
    world.run(&["sh", "-c", &line]).exits(66).prints("started\n");
    world.run(&["sh", "--allow-read", &world.at("private"), "-c", &line]).ok().prints("started\nin\n");

    let python = |source: &str| output(sandboxed(&world, &format!("python3 -c \"import fcntl, os\n{source}\"")));
    python("fcntl.lockf(open('data'), fcntl.LOCK_EX)").exits(1).says("open for writing");
    python("fcntl.flock(os.open('.', os.O_RDONLY), fcntl.LOCK_EX)").exits(1).says("only regular files");
    python("fcntl.lockf(open('data'), fcntl.LOCK_SH, 1, 2**63)").exits(1).says("OSError");
    let ranges = "f = open('data')\nfor n in range(5000): fcntl.lockf(f, fcntl.LOCK_SH, 1, n * STEP)";
    python(&ranges.replace("STEP", "1")).ok();
    python(&ranges.replace("STEP", "2")).exits(1).says("512 separate locks");
    let many = "for n in {10..300}; do eval \"exec $n<data\"; flock -s $n; done";
    output(sandboxed(&world, many)).says("--max-open-files");
}

#[test]
fn the_sdk_locks_and_tests() {
    let world = world();
    world.skill("tour", &[]).write("skills/tour/scripts/tour.wasm", fs::read(guest("guest_sdk_tour")).unwrap());
    let lock = || world.run(&["exec", "tour", "lock", "--path", "data"]).ok().json();
    let whole = Running::until("held", native(&world, "flock data -c 'echo held; cat'"));
    let range = Running::until("held", native(&world, "python3 locker.py lockf SH hold 4 2"));
    assert_eq!(lock(), "false false Some((Shared, 2, 4))");
    whole.finish().ok();
    range.finish().ok();
    assert_eq!(lock(), "true true None");
}
