//! What a confined program uses counts against its call.

use super::*;

#[test]
fn each_limit_stops_it_and_rolls_its_changes_back() {
    let hold = "my $x = 'x'; $x x= 40 << 20";
    for (source, tight, enough, status, remedy) in [
        (
            format!("fork or last for 1..3; {hold}; sleep 3; 1 while CORE::wait > 0"),
            "--max-memory 120MiB",
            "",
            137,
            "--max-memory",
        ),
        ("put 'big', 'x' x (3 << 20)".into(), "--max-write 2MiB", "", 126, "--max-write"),
        ("put '/tmp/big', 'x' x (3 << 20)".into(), "--max-write 2MiB", "", 126, "--max-write"),
        ("print 'x' x 5000".into(), "--max-output 2KiB", "", 126, "--max-output"),
        ("open $f{$_}, '<', 'a' for 1..300".into(), "", "--max-open-files 400", 126, "--max-open-files"),
        ("sleep 6".into(), "--timeout 4s", "", 124, "--timeout"),
    ] {
        let world = World::new();
        world.write("work/a", "old");
        let source = format!("put 'a'; {source}");
        perl(&world, tight, &source).exits(status).says(remedy);
        assert_eq!((world.read("work/a").as_str(), world.has("work/big")), ("old", false), "{source}");
        perl(&world, enough, &source).ok();
        assert_eq!(world.read("work/a"), "new");
    }
}

#[test]
fn too_many_processes_stop_it() {
    let world = World::new();
    let source = |count: u32, seconds: u32| format!("for (1..{count}) {{ fork or exec 'sleep', 600 }} sleep {seconds}");
    perl(&world, "", &source(530, 600)).exits(126).says("512 processes");
    perl(&world, "", &source(50, 1)).ok();
}

#[test]
fn shared_memory_is_the_only_other_place_to_write_and_it_is_small() {
    let source = "print eval { put $_->[0], 'x' x $_->[1]; 1 } // 0 for ['/dev/shm/a', 1000], ['/dev/shm/b', 70 << 20], ['/dev/a', 1], ['/a', 1]";
    perl(&World::new(), "", source).ok().prints("1000");
}

#[test]
fn what_forks_share_counts_once() {
    let source = "my $x = 'x'; $x x= 40 << 20; fork or last for 1..5; sleep 1; 1 while CORE::wait > 0";
    perl(&World::new(), "--max-memory 120MiB", source).ok();
}
