//! Symbolic and hard links get a guest nothing more.
#![cfg(unix)]

use std::os::unix::fs::symlink;

use crate::files::{KINDS, world};

#[test]
fn a_link_that_leads_out_is_followed_only_with_a_grant() {
    let world = world();
    symlink("../outside", world.path("work/relative")).unwrap();
    symlink(world.path("outside/secret.txt"), world.path("work/absolute")).unwrap();
    symlink("../../outside/secret.txt", world.path("skills/probe/shipped")).unwrap();
    for kind in KINDS {
        for path in ["relative/secret.txt", "absolute", "@/skills/probe/shipped"] {
            world.probe_as(kind, "", &format!("read {path}")).exits(1).never_shows("TOP SECRET").says("--allow-read");
            let steps = format!("read {path} ; write {path} x");
            world.probe_as(kind, "--allow-read ../outside", &steps).exits(1).prints("TOP SECRET");
        }
    }
}

#[test]
fn a_link_to_something_protected_does_not_open_it() {
    let world = world();
    world.write("work/.env", "TOP SECRET").write("work/.git/config", "x");
    symlink(".env", world.path("work/settings")).unwrap();
    symlink(".git", world.path("work/repo")).unwrap();
    world.probe("", "read settings").exits(1).never_shows("TOP SECRET");
    world.probe("", "write repo/config y").exits(1).says("other tools trust");
    world.probe("--allow-read .env --allow-write .git", "read settings ; write repo/config y").ok();
}

#[test]
fn the_target_of_a_protected_link_is_protected_too() {
    let world = world();
    world.write("work/config/production", "TOP SECRET").write("work/editor/tasks.json", "x");
    symlink("config/production", world.path("work/.env")).unwrap();
    symlink("editor", world.path("work/.vscode")).unwrap();
    for step in ["read config/production", "read .env", "write editor/tasks.json y", "mv config other"] {
        world.probe("", step).exits(1).never_shows("TOP SECRET").says("refused");
    }
    world.probe("--allow-read .env", "read .env").ok().prints("TOP SECRET");
}

#[test]
fn a_guest_makes_links_inside_its_grant_only() {
    for kind in KINDS {
        let world = world();
        world
            .probe_as(kind, "", "mkdir a ; symlink ../notes.txt a/ok ; symlink . here ; read a/ok")
            .ok()
            .prints("notes");
        for target in ["../outside/secret.txt", "..", "here/..", "later/../..", ".git/hooks", ".env", "skills"] {
            world.probe_as(kind, "--allow-read ../outside", &format!("symlink {target} bad")).exits(1).says("refused");
        }
        assert!(!world.has("work/bad"));
    }
}

#[test]
fn moving_a_link_cannot_make_it_point_out() {
    let world = world();
    world.probe("", "mkdir a/b ; symlink ../../notes.txt a/b/up ; symlink x a/b/near").ok();
    for step in ["mv a/b/up up", "mv a/b b", "link a/b/up up"] {
        world.probe("", step).exits(1).says("probe failed");
    }
    world.probe("", "mv a c ; read c/b/up").ok().prints("notes");
}

#[test]
fn a_loop_of_links_is_an_error() {
    let world = world();
    symlink("b", world.path("work/a")).unwrap();
    symlink("a", world.path("work/b")).unwrap();
    world.probe("", "read a").exits(1).says("probe failed");
}

#[test]
fn a_hard_link_needs_a_writable_source() {
    let world = world();
    world.write("work/.git/config", "x");
    for kind in KINDS {
        for source in ["../outside/secret.txt", ".git/config", "@/skills/probe/asset.txt"] {
            world.probe_as(kind, "--allow-read ../outside", &format!("link {source} mine")).exits(1).says("refused");
        }
        world.probe_as(kind, "", "link notes.txt mine ; read mine ; rm mine").ok().prints("notes");
    }
}

#[test]
fn changing_a_hard_link_leaves_its_other_names_alone() {
    for step in ["write shared x", "append shared x", "truncate shared 1", "chmod 777 shared", "touch shared"] {
        let world = world();
        let secret = world.path("outside/secret.txt");
        std::fs::hard_link(&secret, world.path("work/shared")).unwrap();
        let state = || secret.metadata().map(|found| (found.permissions(), found.modified().unwrap())).unwrap();
        let before = state();
        world.probe("", step).ok();
        assert_eq!((world.read("outside/secret.txt").as_str(), state()), ("TOP SECRET", before), "{step}");
    }
}

#[test]
fn a_grant_works_under_the_name_that_the_user_gave() {
    let world = world();
    symlink("outside", world.path("shortcut")).unwrap();
    world.probe("--allow-read @/shortcut", "read @/shortcut/secret.txt").ok().prints("TOP SECRET");
}
