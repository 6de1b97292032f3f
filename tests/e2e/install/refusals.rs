//! Sources and lock files that must not be believed. Each refusal leaves the project as it was.

use std::fs::{self, File};
use std::io::Write;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{NOTES, commit, hello, published, run, url};
use crate::support::{Output, World};

/// Adds an archive with a good skill, and whatever `more` puts in.
pub fn add_archive(world: &World, more: impl FnOnce(&mut ZipWriter<File>)) -> Output {
    let mut zip = ZipWriter::new(File::create(world.path("notes.skill")).unwrap());
    put(&mut zip, "notes/SKILL.md", "---\nname: notes\ndescription: Notes.\n---\n");
    put(&mut zip, "notes\\hello.sh", "echo zipped\n");
    more(&mut zip);
    zip.finish().unwrap();
    run(world, &["add", "../notes.skill"])
}

pub fn put(zip: &mut ZipWriter<File>, name: &str, content: &str) {
    zip.start_file(name, SimpleFileOptions::default()).unwrap();
    zip.write_all(content.as_bytes()).unwrap();
}

#[track_caller]
pub fn assert_untouched(world: &World) {
    assert_eq!(fs::read_dir(world.path("work")).unwrap().count(), 0);
}

#[test]
fn a_faulty_manifest_is_named_as_the_source_has_it() {
    let world = World::new();
    let refused = add_archive(&world, |zip| put(zip, "notes/skill.toml", "hosts = 3\n"));
    refused.exits(2).says("notes.skill: notes/skill.toml: ").never_shows("scratch");
    assert_untouched(&world);
}

#[test]
fn an_archive_installs_without_what_tools_left_in_it() {
    let world = World::new();
    let litter = ["__MACOSX/notes/SKILL.md", "notes/.DS_Store", "notes/.GIT/config"];
    add_archive(&world, |zip| litter.iter().for_each(|name| put(zip, name, "x"))).ok().never_shows("skipped");
    assert_eq!(hello(&world), "zipped\n");
    assert_eq!(fs::read_dir(world.path(NOTES)).unwrap().count(), 2);
}

#[test]
fn an_archive_cannot_reach_out_of_its_folder() {
    let world = World::new();
    world.write("home/secret", "private");
    for name in ["../escaped", "notes/../../escaped", "notes\\..\\..\\escaped", &world.at("escaped"), "C:\\escaped"] {
        add_archive(&world, |zip| put(zip, name, "x")).exits(126).says("leads out of it");
    }
    assert_untouched(&world);
    for (target, cause) in
        [(&*world.at("home/secret"), "leads out"), ("../../home", "leads out"), ("link", "circle"), (".", "circle")]
    {
        let link =
            |zip: &mut ZipWriter<File>| zip.add_symlink("notes/link", target, SimpleFileOptions::default()).unwrap();
        add_archive(&world, link).ok().says("left out the link").says(cause);
        assert!(world.has("work/.agents/skills/notes/SKILL.md") && !world.has("work/.agents/skills/notes/link"));
    }
    assert!(!world.has("escaped"));
}

#[test]
fn an_archive_cannot_expand_past_the_limit_whatever_size_it_claims() {
    let world = World::new();
    let links = |zip: &mut ZipWriter<File>| {
        put(zip, "notes/data/zeros", &"0".repeat(8 << 20));
        (0..64).for_each(|copy| zip.shallow_copy_file("notes/data/zeros", &format!("notes/{copy}")).unwrap());
    };
    add_archive(&world, links).exits(126).says("expands past 50000 files or 512");

    add_archive(&world, |zip| put(zip, "notes/big", &"0".repeat(0x123456))).ok();
    run(&world, &["remove", "notes"]).ok();
    let mut bytes = fs::read(world.path("notes.skill")).unwrap();
    while let Some(at) = bytes.windows(4).position(|size| size == 0x123456_u32.to_le_bytes()) {
        bytes[at + 2] = 0;
    }
    world.write("notes.skill", &bytes);
    assert_ne!(run(&world, &["add", "../notes.skill"]).says("notes/big").code, Some(0));
    world.write("notes.skill", &bytes[..bytes.len() / 2]);
    run(&world, &["add", "../notes.skill"]).exits(2).says("not a whole zip archive");
    assert_untouched(&world);
}

#[test]
fn a_bad_source_names_its_cause() {
    let world = published();
    let url = url(&world);
    run(&world, &["add", &url, "--ref", "absent"]).exits(127).says("cannot fetch absent");
    run(&world, &["add", &url, "--ref=--upload-pack=x"]).exits(2).says("not a branch");
    run(&world, &["add", &url, "--skill", "note"]).exits(127).says("has no skill note");
    run(&world, &["add", &url, "--subfolder", "absent"]).exits(127).says("holds no skill");
    run(&world, &["add", "../absent"]).exits(127).says("no file or folder");
    run(&world, &["add", "http://me:hunter2@127.0.0.1:1/r.git"]).exits(2).says("credentials").never_shows("hunter2");
    world.write("skills/other/skill.toml", "host = []");
    commit(&world);
    run(&world, &["add", &url]).exits(2).says("unknown field `host`");
    assert_untouched(&world);
}

#[test]
fn a_lock_file_is_not_trusted() {
    let world = published();
    run(&world, &["add", &url(&world), "--skill", "notes"]).ok();
    let lock = world.read("work/wasm-skill.lock");
    fs::remove_dir_all(world.path("work/.agents")).unwrap();
    for (from, to, cause) in [
        ("digest = \"", "digest = \"0", "not what the lock file pins"),
        ("skills.notes", "skills.'../../notes'", "not a plain folder name"),
        (&url(&world), &format!("ext::touch {}", world.at("ran")), "not allowed"),
        ("subfolder = \"", "subfolder = \"../", "leads out"),
        ("version = 1", "version = 3", "upgrade wasm-skill"),
        ("digest", "<<<<<<< HEAD\ndigest", "restore it from version control"),
    ] {
        world.write("work/wasm-skill.lock", lock.replace(from, to));
        assert_ne!(run(&world, &["add"]).says(cause).code, Some(0));
        assert!(!world.has("work/.agents") && !world.has("ran"));
    }
}

#[cfg(unix)]
#[test]
fn an_install_that_fails_at_the_last_step_puts_everything_back() {
    let world = published();
    run(&world, &["add", "../skills/notes"]).ok();
    let lock = world.read("work/wasm-skill.lock");
    world.write("skills/notes/hello.sh", "echo two\n");
    // The staged skills fit under this limit on the size of files, and the new lock file does not.
    let padded = format!("{lock}\n[skills.{0}]\npath = '{0}'\ndigest = '{1}'\n", "pad", "0".repeat(4096));
    world.write("work/wasm-skill.lock", &padded);
    let mut limited = std::process::Command::new("bash");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 2; exec \"$0\" update notes", env!("CARGO_BIN_EXE_wasm-skill")]);
    limited.current_dir(world.path("work")).env("WASM_SKILL_HOME", world.path("state"));
    Output::from(limited.output().unwrap()).exits(125).says("cannot write").says("wasm-skill.lock");
    assert_eq!((hello(&world), world.read("work/wasm-skill.lock")), ("one\n".into(), padded));
    assert_eq!(fs::read_dir(world.path("work/.agents")).unwrap().count(), 1);
}
