//! A package index and a cache of one test's own.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::Once;

use crate::support::{Output, World};

/// A world whose cache holds the interpreter and no packages.
pub fn world() -> World {
    static INSTALLED: Once = Once::new();
    let mut world = World::new();
    INSTALLED.call_once(|| drop(world.run(&["runtime", "install", "python"]).ok()));
    let shared = std::mem::take(&mut world.cache);
    world.cache = world.path("cache");
    fs::create_dir_all(world.path("cache/python")).unwrap();
    fs::create_dir(world.path("index")).unwrap();
    for part in ["compiled", "python/interpreters"] {
        symlink(shared.join(part), world.cache.join(part)).unwrap();
    }
    world
}

/// Points pip and uv at the folder `index`, and at nothing else.
pub fn use_index<'a>(world: &World, command: &'a mut Command) -> &'a mut Command {
    command.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", world.path("index"));
    command.env("UV_OFFLINE", "1").env("UV_FIND_LINKS", world.path("index"))
}

pub fn script(world: &World, flags: &str, source: &str) -> Output {
    use_index(world, &mut super::command(world, flags, source)).output().unwrap().into()
}

/// Publishes a wheel with one module, in which `VERSION` is set. It has an extra called `more`.
pub fn wheel(world: &World, name: &str, version: &str, module: &str, requires: &[&str]) {
    wheel_with(world, name, version, module, requires, "");
}

/// Like [`wheel`], with more `source` in the module.
pub fn wheel_with(world: &World, name: &str, version: &str, module: &str, requires: &[&str], source: &str) {
    let info = format!("{name}-{version}.dist-info");
    let requires: String = requires.iter().map(|needed| format!("Requires-Dist: {needed}\n")).collect();
    let requires = requires + "Provides-Extra: more\n";
    let files = [
        (
            format!("{module}.py"),
            format!("VERSION = {version:?}\n# {}\n{source}", "long enough to be cached ".repeat(20)),
        ),
        (format!("{info}/METADATA"), format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}")),
        (format!("{info}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".into()),
        (format!("{info}/RECORD"), String::new()),
    ];
    archive(world, &format!("{name}-{version}-py3-none-any.whl"), &files);
}

/// Publishes `NAME-1.0.zip`, whose build makes the file `built`.
pub fn source_package(world: &World, name: &str) {
    let build = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']";
    let files = [
        (format!("{name}-1.0/pyproject.toml"), build.to_owned()),
        (format!("{name}-1.0/backend.py"), format!("open({:?}, 'w')", world.at("built"))),
    ];
    archive(world, &format!("{name}-1.0.zip"), &files);
}

fn archive(world: &World, name: &str, files: &[(String, String)]) {
    let mut zip = zip::ZipWriter::new(File::create(world.path("index").join(name)).unwrap());
    for (name, content) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
}

/// The names in a folder of the cache, but for lock files.
pub fn cached(world: &World, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(world.cache.join(folder)).into_iter().flatten();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| !name.ends_with(".lock")).collect()
}
