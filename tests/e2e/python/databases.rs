//! SQLite, beside native programs that use the same file, and the other native parts of the standard library.

use std::process::{Command, Stdio};

use super::script;
use crate::support::{Output, World};

fn native(world: &World, args: &[&str]) -> Command {
    let mut command = Command::new("python3");
    command.current_dir(world.path("work")).args(args).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn query(world: &World, statements: &str) -> Output {
    let source = "import sqlite3, sys
database = sqlite3.connect('d.db', isolation_level=None)
print([row for text in sys.argv[1].split(';') for row in database.execute(text)])";
    Output::from(native(world, &["-c", source, statements]).output().unwrap()).ok()
}

#[test]
fn guests_and_native_writers_lose_no_row_in_either_kind_of_journal() {
    for mode in ["wal", "delete"] {
        let world = World::new();
        world.write("work/writers.py", include_str!("native/writers.py"));
        query(&world, &format!("pragma journal_mode = {mode}; create table t(n integer primary key, filling)"));
        let guest = || world.command(&["sh", "--timeout", "10m", "-c", "python3 writers.py 150"]).spawn().unwrap();
        let (mut guests, mut natives) = ([guest(), guest()], 0);
        while guests.iter_mut().any(|guest| guest.try_wait().unwrap().is_none()) {
            Output::from(native(&world, &["writers.py", "20"]).output().unwrap()).ok();
            natives += 20;
        }
        guests.into_iter().for_each(|guest| drop(Output::from(guest.wait_with_output().unwrap()).ok()));
        let expected = format!("[('ok',), ({},)]\n", 300 + natives);
        query(&world, "pragma integrity_check; select count(*) from t").prints(&expected);
    }
}

#[test]
fn a_database_that_is_left_open_is_closed_as_natively() {
    let world = World::new();
    let source = "import sqlite3
one, other = sqlite3.connect('d.db'), sqlite3.connect('d.db')
one.executescript('pragma journal_mode = wal; create table t(x); insert into t values (1), (2)')
unfinished = other.execute('select x from t')
print(unfinished.fetchone())
one.execute('insert into t values (3)')";
    script(&world, "", source).ok().prints("(1,)\n");
    assert_eq!(world.path("work").read_dir().unwrap().count(), 1);
    query(&world, "select x from t").prints("[(1,), (2,)]\n");
}

#[test]
fn sqlite_and_the_other_native_modules_answer_as_a_native_python_does() {
    let world = World::new();
    let source = "import bz2, getpass, hashlib, lzma, os, pwd, sqlite3, tarfile
database = sqlite3.connect(':memory:')
database.executescript('''create virtual table words using fts5(x); insert into words values ('red fox');
    create virtual table boxes using rtree(id, low, high); insert into boxes values (7, 1, 3)''')
print(database.execute('''select x, id, datetime(4102444800, 'unixepoch', 'localtime'), json_extract('[5]', '$[0]')
    from words, boxes where words match 'fox' and low < 2''').fetchall())
print(bz2.compress(b'a' * 99).hex(), lzma.decompress(lzma.compress(b'a' * 9)))
print(hashlib.scrypt(b'key', salt=b'salt', n=1024, r=8, p=2).hex(), hashlib.pbkdf2_hmac('sha1', b'a', b'b', 9).hex())
with tarfile.open('a.tar.xz', 'w:xz') as archive:
    archive.addfile(tarfile.TarInfo('empty'))
print(tarfile.open('a.tar.xz').getnames(), pwd.getpwuid(os.getuid()).pw_uid == os.getuid())";
    let expected = Output::from(native(&world, &["-c", source]).env("TZ", "CST-8").output().unwrap()).ok();
    script(&world, "--env TZ=Asia/Shanghai", source).ok().prints(&expected.stdout);
}

#[test]
fn a_rollback_loses_nothing_that_a_program_with_the_database_open_commits_later() {
    let application = "import sqlite3, subprocess, sys
database = sqlite3.connect('d.db', isolation_level=None)
database.executescript(f'pragma journal_mode = {sys.argv[1]}; create table t(x); insert into t values (1)')
guest = subprocess.run(sys.argv[2:], capture_output=True, text=True)
print(guest.returncode, guest.stdout.strip(), 'has the database open' in guest.stderr)
other = 'import sqlite3; sqlite3.connect(\"d.db\", isolation_level=None).execute(\"insert into t values (2)\")'
subprocess.run([sys.executable, '-c', other], check=True)
database.execute('insert into t values (3)')
database.close()";
    for (mode, flag, statement, told, rows) in [
        ("wal", "", "select * from t", "137 [(1,)] False", "1,2,3"),
        ("wal", "--read-only", "select * from t", "137 [(1,)] False", "1,2,3"),
        ("wal", "", "insert into t values (9)", "137 [] True", "1,9,2,3"),
        ("delete", "", "insert into t values (9)", "137 [] False", "1,2,3"),
    ] {
        let world = World::new();
        let source = format!(
            "import sqlite3\ndatabase = sqlite3.connect('d.db', isolation_level=None)
print(database.execute({statement:?}).fetchall())\nbytearray(1 << 30)"
        );
        let guest = super::command(&world, flag, &source);
        let mut application = native(&world, &["-c", application, mode]);
        application.arg(guest.get_program()).args(guest.get_args());
        application.envs(guest.get_envs().map(|(name, value)| (name, value.unwrap())));
        Output::from(application.output().unwrap()).ok().prints(&format!("{told}\n"));
        query(&world, "select group_concat(x) from t").prints(&format!("[('{rows}',)]\n"));
    }
}
