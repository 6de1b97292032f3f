//! Sources that would put too much on the disk.

use std::fs::File;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::refusals::{add_archive, assert_untouched, put};
use super::{NOTES, commit, git, published, run, url};
use crate::support::World;

const TOO_MANY: &str = "counting folders as files";

/// Each lies in 101 folders of its own.
fn deep_files(count: usize, name: &str) -> impl Iterator<Item = String> {
    (0..count).map(move |index| format!("{index}/{}{name}", "a/".repeat(100)))
}

fn link(zip: &mut ZipWriter<File>, name: &str, target: &str) {
    zip.add_symlink(name, target, SimpleFileOptions::default()).unwrap();
}

#[test]
fn folders_count_and_the_refusal_comes_before_any_skill_is_unpacked() {
    let world = World::new();
    let with = |count| {
        add_archive(&world, |zip| {
            // Unpacking this skill, which comes first, would fail.
            put(zip, "early/SKILL.md", "---\nname: early\ndescription: Early.\n---\n");
            put(zip, "early/both", "");
            put(zip, "early/both/file", "");
            deep_files(count, "f").for_each(|path| put(zip, &format!("notes/{path}"), ""));
        })
    };
    with(500).exits(126).says(TOO_MANY);
    with(480).says("cannot unpack \"early/both/file\"");
    assert_untouched(&world);
}

#[test]
fn folders_count_in_the_search_for_skills() {
    let world = World::new();
    let refused = add_archive(&world, |zip| deep_files(500, "SKILL.md").for_each(|path| put(zip, &path, "")));
    refused.exits(126).says(TOO_MANY).says("--subfolder");
    assert_untouched(&world);
    run(&world, &["add", "../notes.skill", "--subfolder", "notes"]).ok();
}

#[cfg(unix)]
#[test]
fn folders_that_links_multiply_count_in_a_repository_and_in_a_folder() {
    let world = published();
    for path in deep_files(5, "f") {
        world.write(&format!("skills/shared/{path}"), "");
    }
    for index in 0..100 {
        std::os::unix::fs::symlink("../shared", world.path(&format!("skills/notes/{index}"))).unwrap();
    }
    commit(&world);
    for source in [url(&world), world.at("skills")] {
        run(&world, &["add", &source]).exits(126).says(TOO_MANY);
        assert_untouched(&world);
    }
    run(&world, &["add", &url(&world), "--skill", "other"]).ok();
}

#[test]
fn a_path_may_not_be_too_deep_or_too_long() {
    let world = World::new();
    for (path, cause) in [
        ("a/".repeat(200) + "f", "more than 128 folders deep"),
        ("a/".repeat(30_000) + "SKILL.md", "longer than 1024 bytes"),
        ("a".repeat(256), "name longer than 255 bytes"),
    ] {
        add_archive(&world, |zip| put(zip, &format!("notes/{path}"), "")).exits(126).says(cause);
    }
    let half = "a/".repeat(100);
    let through_link = |zip: &mut ZipWriter<File>| {
        put(zip, &format!("shared/{half}f"), "");
        link(zip, &format!("notes/{half}link"), &format!("{}shared", "../".repeat(101)));
    };
    add_archive(&world, through_link).exits(126).says("more than 128 folders deep");
    assert_untouched(&world);
}

#[test]
fn each_link_of_a_chain_is_read_once() {
    let world = World::new();
    let padding = "./".repeat(2000);
    // Followed anew for each link to its start, this chain would pass the limit on targets.
    let chain = |zip: &mut ZipWriter<File>| {
        put(zip, "chain/15", "end");
        (0..15).for_each(|index| link(zip, &format!("chain/{index}"), &format!("{padding}{}", index + 1)));
        (0..200).for_each(|index| link(zip, &format!("notes/{index}"), "../chain/0"));
    };
    add_archive(&world, chain).ok();
    assert_eq!(world.read(&format!("{NOTES}/199")), "end");
    let long = |zip: &mut ZipWriter<File>| {
        (0..2200).for_each(|index| link(zip, &format!("notes/{index}"), &format!("{padding}hello.sh")));
    };
    add_archive(&world, long).exits(126).says("targets come to more than 8 MiB");
}

#[test]
fn git_is_stopped_in_a_listing_without_end() {
    let world = published();
    let tree = |entry: &str| {
        let name = "n".repeat(200);
        world.write("entries", (0..100).map(|index| format!("{entry}\t{name}{index}\n")).collect::<String>());
        let mut mktree = std::process::Command::new("git");
        mktree.arg("mktree").current_dir(world.path("skills")).stdin(File::open(world.path("entries")).unwrap());
        String::from_utf8(mktree.output().unwrap().stdout).unwrap().trim().to_owned()
    };
    // Six small trees list 10^12 submodules, none of which is a file.
    let mut top = tree(&format!("160000 commit {}", git(&world, &["rev-parse", "HEAD"])));
    for _ in 0..5 {
        top = tree(&format!("040000 tree {top}"));
    }
    git(&world, &["branch", "endless", &git(&world, &["commit-tree", "-m", "Endless", &top])]);
    run(&world, &["add", &url(&world), "--ref", "endless"]).exits(126).says("listing of it passes 256 MiB");
    assert_untouched(&world);
}
