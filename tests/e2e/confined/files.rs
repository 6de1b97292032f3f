//! The file rules and undo, as guests have them.

use super::*;

/// Runs the guests' own tests again, with the same probe built as a native program.
#[test]
fn it_passes_the_tests_of_the_file_rules_that_guests_pass() {
    // A program sets its own modes, and needs a shell to start it, which would not fit in that test's memory.
    let for_guests = ["modes_survive_saving_by_rename", "remembered_names_count", "confined::", "tools::", "trust::"];
    let mut tests = Command::new(std::env::current_exe().unwrap());
    tests.args(["files::", "links::", "protected::"]).args(for_guests.into_iter().flat_map(|name| ["--skip", name]));
    let output = Output::from(tests.env(crate::support::PROBE_CONFINED, "1").output().unwrap()).ok();
    assert!(output.stdout.matches("... ok").count() > 40, "{output}");
}

#[test]
fn it_reads_only_what_the_call_may() {
    let world = World::new();
    world.write("outside/a", "kept").write("work/.env", "kept").write("work/deep/node_modules/x/.npmrc", "kept");
    world.write("work/vault", "kept");
    natively(&world, "ln -s ../outside/a out; ln -s ../vault deep/.env");
    for (path, granted) in [
        ("@/outside/a", "outside"),
        ("../outside/a", "outside"),
        ("out", "outside"),
        ("/proc/1/root@/outside/a", "outside"),
        (".env", "work/.env"),
        ("deep/node_modules/x/.npmrc", "work/deep/node_modules/x/.npmrc"),
        ("vault", "work/vault"),
    ] {
        let source = format!("show '{}'", path.replace("/proc/1/", "/proc/self/"));
        let refused = perl(&world, "", &source).never_shows("kept\n").prints("");
        refused.says(&format!("--allow-read {}", world.at(granted)));
        perl(&world, &format!("--allow-read @/{granted}"), &source).ok().prints("kept");
    }
}

#[test]
fn it_sees_no_state_of_ours_and_no_password_of_the_system() {
    let world = World::new();
    world.write("state/note", "kept").write("beside", "seen");
    let source = "show '@/beside'; print grep { -e } '@/state/note', '/etc/shadow', '/root/.', '/var/log'";
    perl(&world, "--allow-read @/", source).ok().prints("seen");
}

#[test]
fn a_refused_change_is_named_and_does_not_happen() {
    let world = World::new();
    world.write("outside/a", "old").write("work/.vscode/tasks.json", "old").write("work/a", "old");
    for (flags, source, grant) in [
        ("", "put '.vscode/tasks.json'", "work/.vscode/tasks.json"),
        ("", "put '.envrc'", "work/.envrc"),
        ("", "rename 'a', '.bashrc'", "work/.bashrc"),
        ("", "unlink '.vscode/tasks.json'", "work/.vscode/tasks.json"),
        ("--allow-read @/outside", "put '@/outside/a'", "outside/a"),
        ("--allow-read @/outside", "chmod 0777, '@/outside/a'", "outside/a"),
        ("--allow-read @/outside", "truncate '@/outside/a', 0", "outside/a"),
    ] {
        let before = (snapshot(&world), world.read("outside/a"));
        perl(&world, flags, &format!("eval {{ {source} }}")).ok().says(&format!("--allow-write {}", world.at(grant)));
        assert_eq!((snapshot(&world), world.read("outside/a")), before, "{source}");
        let folder = world.path(grant).parent().unwrap().to_owned();
        let grant = if source.starts_with("unlink") { folder } else { world.path(grant) };
        perl(&world, &format!("{flags} --allow-write {}", grant.display()), source).ok();
    }
    perl(&world, "--read-only", "put 'b'").says("read-only");
    perl(&world, "", "put '/usr/bin/planted'").says("Read-only file system");
    assert!(!world.has("work/b"));
}

#[test]
fn it_leaves_no_link_repository_or_skill_that_a_guest_could_not() {
    let world = World::new();
    world.write("outside/a", "kept").write("work/a", "text").write("work/d/.git/config", "");
    for (source, twin) in [
        ("symlink '../outside/a', 'x'", "symlink 'a', 'x'"),
        ("symlink 'd/.git/config', 'x'", "symlink 'd', 'y'"),
        ("link '@/outside/a', 'z'", "link 'a', 'z'"),
        ("rename 'd', 'e'", "mkdir 'e'; rename 'e', 'f'"),
        ("mkdir $_ for qw(r r/objects r/refs); put 'r/HEAD'", "put 'r/other'"),
        ("mkdir $_ for qw(k k/skills k/skills/s); put 'k/skills/s/SKILL.md'", "put 'k/skills/s/notes.md'"),
    ] {
        assert_ne!(perl(&world, "--allow-read @/outside", source).code, Some(0), "{source}");
        perl(&world, "--allow-read @/outside", twin).ok();
    }
    perl(&world, "", "chmod 06755, 'a'").ok();
    assert_eq!(natively(&world, "stat -c %a a"), "755\n");
}

const MANY_CHANGES: &str =
    "put 'a'; open my $f, '>>', 'log'; print $f 'more'; close $f; rename 'd', 'e'; unlink 'gone';
    chmod 0600, 'e/b'; mkdir 'n'; symlink '../a', 'n/l'; truncate 'e/b', 1; show 'n/l'";

fn furnished() -> World {
    let world = World::new();
    world.write("work/a", "old").write("work/log", "line").write("work/d/b", "deep").write("work/gone", "last");
    world
}

#[test]
fn its_changes_are_shown_logged_and_undone() {
    let world = furnished();
    let before = snapshot(&world);
    perl(&world, "", MANY_CHANGES).ok().prints("new");
    assert_eq!((world.read("work/log"), world.read("work/e/b")), ("linemore".into(), "d".into()));
    world.run(&["changes"]).ok().shows("+linemore");
    world.run(&["log"]).ok().shows("ran confined: /usr/bin/perl");
    world.run(&["undo"]).ok().never_shows("does not cover");
    assert_eq!(snapshot(&world), before);
}

#[test]
fn a_dry_run_changes_nothing_until_it_is_applied() {
    let (world, twin) = (furnished(), furnished());
    let before = snapshot(&world);
    perl(&world, "--dry-run", MANY_CHANGES).ok().prints("new");
    assert_eq!(snapshot(&world), before);
    world.run(&["apply"]).ok();
    perl(&twin, "", MANY_CHANGES).ok();
    assert_eq!(snapshot(&world), snapshot(&twin));
}

#[test]
fn guests_and_programs_see_each_other_s_writes_in_order() {
    let script = r#"for f in a /tmp/a ~/a; do
        echo 1 > $f; perl -e 'open F, ">>", $ARGV[0]; print F 2' $f; echo 3 >> $f; perl -pe '' $f
    done; export WORD=given; cd /tmp; perl -e 'print $ENV{WORD}, `pwd`'"#;
    for flags in ["", "--dry-run"] {
        sh(&World::new(), &format!("--with host:perl {flags}"), script).ok().prints("1\n23\n1\n23\n1\n23\ngiven/tmp\n");
    }
}

#[test]
fn it_meets_the_locks_of_programs_outside() {
    let world = furnished();
    let source = "open my $f, '+<', 'a'; print CORE::flock($f, 6) ? 'taken ' : 'busy ';
        print CORE::fcntl($f, 6, my $lock = pack 's s x4 q q i x4', 1, 0, 0, 0, 0) ? 'taken' : 'busy'";
    let held = std::fs::File::options().write(true).open(world.path("work/a")).unwrap();
    held.lock().unwrap();
    rustix::fs::fcntl_lock(&held, rustix::fs::FlockOperation::LockExclusive).unwrap();
    perl(&world, "", source).ok().prints("busy busy");
    drop(held);
    perl(&world, "", source).ok().prints("taken taken");
}

#[test]
fn a_deleted_file_that_is_open_still_works() {
    let source =
        "open my $f, '+>', 'x'; unlink 'x'; syswrite $f, 'abcdef'; truncate $f, 3; seek $f, 0, 0; print <$f>, -s $f";
    perl(&World::new(), "", source).ok().prints("abc3");
}

#[test]
fn a_workspace_in_the_system_s_folders_keeps_its_rules() {
    let script = "mount -t tmpfs tmpfs /usr/local/share; mkdir /usr/local/share/app; cd /usr/local/share/app
        echo kept > .env; echo seen > a
        skill sh --with host:perl -c \"perl -pe '' a .env; perl -e 'mkdir q(made)'\"; ls";
    crate::undo::users::as_root(&World::with_probe(), script).ok().prints("seen\na\nmade\n");
}

#[test]
fn hard_links_and_copies_lose_no_write() {
    let source =
        "open my $r, '<', 'a'; open my $w, '>', 'n'; syswrite $w, 1; link 'n', 'm'; syswrite $w, 2; unlink 'n';
        syswrite $w, 3; show 'm'; link 'a', 'b'; open my $more, '>>', 'a'; syswrite $more, 'er'; print <$r>";
    for flags in ["", "--dry-run"] {
        perl(&furnished(), flags, source).ok().prints("123older");
    }
}

#[test]
fn a_database_loses_no_commit_beside_a_native_writer() {
    let writer = "import sqlite3, sys, time
done = 0
while done < 40:
    try:
        db = sqlite3.connect('db', timeout=5); db.execute('insert into t values (1)'); db.commit(); done += 1
    except sqlite3.OperationalError as error:
        assert 'lock' in str(error), error
    db.close(); time.sleep(0.005)
    open('started', 'w')";
    for mode in ["wal", "delete"] {
        let world = World::new();
        world.write("work/writer.py", writer);
        let sql = |text| {
            natively(
                &world,
                &format!("python3 -c \"import sqlite3; print(*sqlite3.connect('db').execute('{text}').fetchall())\""),
            )
        };
        sql(format!("pragma journal_mode = {mode}"));
        sql("create table t (a)".into());
        let mut confined = sh_command(&world, "--with host:/usr/bin/python3", "python3 writer.py").spawn().unwrap();
        while !world.has("work/started") && confined.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        natively(&world, "/usr/bin/python3 writer.py");
        Output::from(confined.wait_with_output().unwrap()).ok();
        assert_eq!(sql("select count(*) from t".into()), "(80,)\n", "{mode}");
    }
}
