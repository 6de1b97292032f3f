//! Real programs, for a user who is not root.

use super::*;

#[test]
fn an_ordinary_user_commits_runs_java_and_undoes_both() {
    let world = World::with_probe();
    let java = "import java.nio.file.*; class A { public static void main(String[] a) throws Exception {
        Files.writeString(Path.of(\"made\"), \"java\\n\"); } }";
    world.skill("s", &[("scripts/A.java", java)]).write("work/a", "text");
    natively(&world, "git init -q");
    let before = snapshot(&world);
    // The device gets the mode that distributions give it, for this test alone.
    let script = "chown -R 65534:65534 .; mount -t tmpfs -o dev tmpfs $root/home
        mknod -m 666 $root/home/fuse c 10 229; mount --bind $root/home/fuse /dev/fuse
        printf '[user]\\nname = N\\nemail = n@example.com' > $root/theirs/.gitconfig
        as_nobody exec --with host:java s scripts/A.java; cat made
        as_nobody sh --with host:git -c 'git add -A; git commit -qm first; git log --format=%an'
        as_nobody undo >&2; as_nobody undo >&2";
    crate::undo::users::as_root(&world, script).ok().prints("java\nN\n");
    assert_eq!(snapshot(&world), before);
}

#[test]
fn cargo_tests_a_crate() {
    let world = World::new();
    world
        .write("work/Cargo.toml", "[package]\nname = 'a'\nedition = '2024'")
        .write("work/src/lib.rs", "#[test] fn adds() { assert_eq!(1 + 1, 2); }");
    let before = snapshot(&world);
    sh(&world, "--with host:cargo --timeout 5m", "cargo test").ok().shows("test adds ... ok").never_shows("refused");
    world.run(&["undo"]).ok();
    assert_eq!(snapshot(&world), before);
}
