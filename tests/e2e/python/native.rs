//! Packages with native code, and the choice of the interpreter that holds them.

use super::index::{self, wheel};
use super::{command, script};
use crate::network::Server;
use crate::support::{Output, World};

/// The first import of a large package compiles it, on a machine that other tests keep busy.
const PATIENT: &str = "--timeout 15m";
const WHICH: &str = "from _wasm_skill import linked
print('data' if not linked.is_elsewhere('numpy') else 'other' if linked.has_packages() else 'plain')\n";

#[test]
fn documents_and_pictures_work() {
    let world = World::new();
    script(&world, PATIENT, include_str!("native/documents.py")).ok().says("\nOK\n").never_shows("refused");
    assert!(world.has("work/a.docx"));
}

#[test]
fn tables_and_charts_work() {
    let output = script(&World::new(), PATIENT, include_str!("native/data.py")).ok().says("\nOK\n");
    output.never_shows("refused").never_shows("fc-list").never_shows("cannot run");
}

#[test]
fn model_clients_send_a_secret_that_they_never_see() {
    let (world, server) = (World::new(), Server::start());
    let flags =
        format!("{PATIENT} --allow-net {0} --secret KEY@{0} --env SERVER={1}", server.address, server.url("/echo"));
    let mut command = command(&world, &flags, include_str!("native/clients.py"));
    Output::from(command.env("KEY", "real-key").output().unwrap()).ok().prints("False\n200\n200\n200\n");
    assert_eq!(server.take().iter().filter(|request| request.contains("real-key")).count(), 3);
}

#[test]
fn the_interpreter_is_found_however_the_import_is_reached_and_nothing_runs_twice() {
    let world = World::new();
    let uses = "import numpy; print(numpy.arange(4).sum())";
    world.write("work/pkg/__init__.py", "from . import inner").write("work/pkg/inner.py", uses);
    world.write("work/far/away/hidden.py", uses).write("work/pkg/__main__.py", "");
    let counted = "open('runs', 'a').write('x')";
    let commands = [
        format!("python3 - <<'END'\n{counted}\n{uses}\nEND"),
        format!("python3 -c \"{counted}; print(__import__('num' + 'py').arange(4).sum())\""),
        format!("python3 -c \"{counted}; import pkg\""),
        format!("python3 -c \"{counted}; import sys; sys.path.append('far/away'); import hidden\""),
        format!("python3 -c \"{counted}; import os; os.system('python3 -m pkg')\""),
    ];
    for command in &commands {
        world.run(&["sh", "--timeout", "15m", "-c", command]).ok().prints("6\n");
    }
    assert_eq!(world.read("work/runs").len(), commands.len());
}

#[test]
fn a_script_that_needs_no_native_package_gets_the_plain_interpreter() {
    let world = index::world();
    wheel(&world, "tool", "1.0", "tool", &[]);
    let source = format!("'''import numpy'''\nimport sqlite3, tool  # import pandas\n{WHICH}");
    index::script(&world, "--with tool", &source).ok().prints("plain\n");
}

#[test]
fn a_granted_package_gets_the_interpreter_for_what_it_needs_in_turn() {
    let world = index::world();
    wheel(&world, "tool", "1.0", "tool", &["numpy"]);
    wheel(&world, "numpy", "2.5.2", "numpy", &[]);
    index::script(&world, "--with tool", &format!("import tool\n{WHICH}")).ok().prints("data\n");
}

#[test]
fn a_version_that_cannot_be_had_is_replaced_within_its_major_version_only() {
    let world = World::new();
    let run = |declared: &str, flags: &str| {
        world.skill("py", &[("requirements.txt", declared)]);
        script(&world, flags, "from lxml import etree; print(etree.__version__)")
    };
    run("lxml>=4.9", "").ok().prints("6.1.3\n").never_shows("in the place of");
    script(&world, "", "import lxml.etree; exit(1)").exits(1).never_shows("no declared");
    run("lxml==6.0.0", "").ok().prints("6.1.3\n").says("using lxml==6.1.3 in the place of lxml==6.0.0");
    run("lxml==5.3.0", "").exits(1).says("another major version").says("--with 'pypi:lxml==6.1.3'");
    run("lxml==5.3.0", "--with pypi:lxml==6.1.3").ok().prints("6.1.3\n");
}

#[test]
fn random_numbers_are_fresh_in_each_call() {
    let source = "import numpy, sqlite3
from cryptography.hazmat.primitives.asymmetric import ed25519
print(numpy.random.rand(), numpy.random.default_rng().random())
print(*sqlite3.connect('').execute('select random()').fetchone())
print(ed25519.Ed25519PrivateKey.generate().private_bytes_raw().hex())";
    let [one, other] = [(); 2].map(|()| script(&World::new(), PATIENT, source).ok().stdout);
    assert_eq!(one.split_whitespace().zip(other.split_whitespace()).filter(|(a, b)| a != b).count(), 4);
}

#[test]
fn an_exported_flavour_brings_its_packages_to_a_machine_with_no_python() {
    let world = index::world();
    std::fs::remove_file(world.path("cache/python/interpreters")).unwrap();
    World::new().run(&["runtime", "export", "python-office", &world.at("bundle")]).ok();
    let without_python = |command: &mut std::process::Command| Output::from(command.env("PATH", "").output().unwrap());
    let install = |file| without_python(&mut world.command(&["runtime", "install", "python-office", "--from", file]));
    world.write("cut", &std::fs::read(world.path("bundle")).unwrap()[..1 << 20]);
    install("../cut").exits(2).says("is damaged");
    install("../bundle").ok();
    let source = "import docx, yaml; print(len(docx.Document().paragraphs))";
    without_python(&mut command(&world, PATIENT, source)).ok().prints("0\n");
    without_python(&mut command(&world, "--offline", "import yaml; print(yaml.safe_load('1'))")).ok().prints("1\n");
}
