//! Git changes history, and nothing that it obeys.

use super::*;

fn repository() -> World {
    let world = World::new();
    let settings = "[user]\nname = A \\\"B\\\" C\nemail = a@example.com\n[http]\nextraHeader = hunter2\n[init]\ndefaultBranch = main\n";
    world.write("home/.gitconfig", settings).write("home/.config/git/ignore", "*.swp\n");
    world.write("work/a", "one\n").write("work/c", "same\n");
    natively(&world, "git init -q; git add -A; git commit -qm first; git pack-refs --all");
    world
}

fn with_git(world: &World, flags: &str, script: &str) -> Output {
    let mut command = sh_command(world, &format!("--with host:git {flags}"), script);
    command.env("HOME", world.path("home")).env_remove("XDG_CONFIG_HOME").env_remove("GIT_CONFIG_GLOBAL");
    command.output().unwrap().into()
}

#[test]
fn everyday_commands_work_under_the_user_s_name_and_are_undone() {
    let world = repository();
    let before = snapshot(&world);
    let script = "set -e; echo two >> a; echo new > b; touch x.swp; git status --short; git diff --stat | tail -1
        git checkout -qb work; git add -A; git commit -qm second; git branch other; git tag v1
        echo three >> a; git stash -q; cat a; git stash pop -q; git checkout -q -- a
        git checkout -q main; git merge -q work; git log --format='%an %s'; git config -l";
    let expected = " M a\n?? b\n 1 file changed, 1 insertion(+)\none\ntwo\nA \"B\" C second\nA \"B\" C first\n";
    with_git(&world, "", script).ok().shows(expected).never_shows("hunter2").never_shows("refused to write");
    assert_eq!(natively(&world, "git fsck --no-dangling; git status --short; git ls-files"), "a\nb\nc\n");
    world.run(&["undo"]).ok();
    assert_eq!(snapshot(&world), before);
}

#[test]
fn nothing_that_git_obeys_can_be_changed() {
    let world = repository();
    natively(&world, "git config core.hooksPath .git/logs/hooks; mkdir .git/logs/hooks");
    let before = snapshot(&world);
    for source in [
        "system 'git config core.pager evil' and die",
        "system 'git config --global core.pager evil' and die",
        "put '.git/config'",
        "put '.git/hooks/pre-commit'",
        "put '.git/logs/hooks/pre-commit'",
        "put '.git/info/attributes'",
        "put '.git/commondir'",
        "put '.git/objects/info/alternates'",
        "mkdir '.git/rebase-merge'",
        "mkdir '.git/sequencer'",
        "rename '.git/index', '.git/config'",
        "rename '.git/objects', 'objects'",
        "rename '.git', 'moved'",
        "link '.git/config', 'copy'",
        "symlink '../../a', '.git/refs/link'",
        "system 'git init -q nested' and die",
    ] {
        assert_ne!(perl(&world, "--with host:git", source).code, Some(0), "{source}");
        assert_eq!(snapshot(&world).replace("./nested d 755 \n", ""), before, "{source}");
    }
    perl(&world, "", "put '.git/refs/heads/new'").says("other tools trust or execute it");
    with_git(&world, "", "echo text > .git/refs/heads/new").exits(1);
    with_git(&world, "--read-only", "git branch new").exits(128);
    perl(&world, "--with host:git", "put '.git/refs/heads/new'").ok();
}

#[test]
fn a_linked_work_tree_and_a_submodule_take_commits() {
    let world = repository();
    natively(
        &world,
        "git clone -q . ../origin; git -c protocol.file.allow=always submodule add -q ../origin lib/sub; git worktree add -q tree",
    );
    let script =
        "set -e; for d in lib/sub tree; do (cd $d; echo 2 >> a; git commit -qam more; git log -1 --format=%s); done";
    with_git(&world, "", script).ok().prints("more\nmore\n");
    with_git(&world, "", "git -C lib/sub config a.b c").says("refused to write");
}

#[test]
fn undo_never_breaks_history_that_was_built_on_since() {
    let commit = "echo two >> a; git commit -qam second";
    for (since, is_undone) in [
        ("touch c; git status", true),
        ("git branch later", false),
        ("git commit-graph write --reachable", false),
        ("git commit -q --allow-empty -m third", false),
        ("echo new > b; git add b", false),
    ] {
        let world = repository();
        with_git(&world, "", commit).ok().says("of git's own files");
        natively(&world, since);
        let undone = world.run(&["undo"]);
        natively(&world, "git fsck --no-dangling");
        if !is_undone {
            assert_eq!(undone.exits(1).stderr.matches("git has been used here since").count(), 1, "{since}");
            assert!(natively(&world, "git log --format=%s").contains("second"));
            world.run(&["undo", "--force"]).ok();
        }
        assert_eq!(natively(&world, "git fsck --no-dangling; git log --format=%s; cat a"), "first\none\n", "{since}");
    }
}

#[test]
fn a_tracked_credential_is_neither_read_nor_taken_for_deleted() {
    let world = repository();
    natively(&world, "echo kept > .env; git add -A; git commit -qm second");
    perl(&world, "--with host:git", "show '.env'").prints("").says("may hold credentials");
    with_git(&world, "", "git status --short").ok().prints("").never_shows("git's own files");
    with_git(&world, "", "echo two >> a; git add -A; git commit -qam third").ok();
    assert_eq!(natively(&world, "git ls-files; git status --short"), ".env\na\nc\n");
}

#[test]
fn a_commit_is_previewed_and_applied() {
    let world = repository();
    let before = snapshot(&world);
    with_git(&world, "--dry-run", "git checkout -qb work; echo two >> a; git commit -qam second").ok();
    assert_eq!(snapshot(&world), before);
    world.run(&["apply"]).ok();
    assert_eq!(natively(&world, "git fsck; git status --short; git log --format=%s work"), "second\nfirst\n");
    world.run(&["undo"]).ok();
    assert_eq!(snapshot(&world), before);
}

#[test]
fn in_a_subfolder_the_rest_of_the_tree_is_not_taken_for_deleted() {
    let world = repository();
    natively(&world, "mkdir sub; echo one > sub/b; git add -A; git commit -qm second");
    let commit = "echo two >> b; git commit -qam third";
    with_git(&world, "--workspace @/work/sub", commit).exits(128).says("as --workspace").never_shows("--allow-read");
    with_git(&world, "--workspace @/work/sub --allow-write @/work/.git", commit);
    assert_eq!(natively(&world, "git ls-tree -r --name-only HEAD"), "a\nc\nsub/b\n");
}
