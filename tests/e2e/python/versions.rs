//! Which versions a script gets, and for which Python they are chosen.

use super::index::{cached, script, use_index, wheel, world};
use crate::support::{Output, World};

const GRANTS: &str = "--with outer --with inner --with picky";

/// `outer` takes any `inner`, and `picky` takes only the oldest.
fn published() -> World {
    let world = world();
    for version in ["1.0", "2.0", "3.0"] {
        wheel(&world, "inner", version, "inner", &[]);
    }
    wheel(&world, "outer", "1.0", "outer", &["inner"]);
    wheel(&world, "picky", "1.0", "picky", &["inner<2"]);
    world
}

fn sh(world: &World, flags: &str, line: &str) -> Output {
    let mut command = world.command(&["sh"]);
    command.args(flags.split_whitespace()).args(["-c", line]);
    use_index(world, &mut command).output().unwrap().into()
}

#[test]
fn declared_and_granted_versions_bind_in_any_order() {
    let world = published();
    world.skill("py", &[("requirements.txt", "outer\ninner<3\nnever-published==1\nnumpy==1")]);
    for imports in ["import outer, inner", "import inner, outer", "__import__('outer'); inner = __import__('inner')"] {
        script(&world, GRANTS, &format!("{imports}; print(inner.VERSION)")).ok().prints("2.0\n");
    }
    let source = "import outer, inner; print(inner.VERSION)";
    script(&world, "--with outer", source).ok().prints("2.0\n").never_shows("never-published");
    script(&world, "--with outer --with inner!=2.0", source).ok().prints("1.0\n");
    script(&world, "--with outer --with inner==3.0", source).ok().prints("3.0\n").says("outranks the declared inner<3");
}

#[test]
fn what_a_script_imports_is_resolved_together() {
    let world = published();
    world.skill("py", &[("requirements.txt", "outer\npicky"), ("scripts/helper.py", "import picky")]);
    script(&world, GRANTS, "import outer, helper, inner; print(inner.VERSION)").ok().prints("1.0\n");
    sh(&world, GRANTS, "python3 -c 'import outer, picky, inner; print(inner.VERSION)'").ok().prints("1.0\n");
    let late = "import outer, inner\ndef later():\n    import picky\nlater(); print(inner.VERSION)";
    script(&world, GRANTS, late).ok().prints("1.0\n");

    let computed = |first: &str, second: &str| {
        script(&world, GRANTS, &format!("for name in {first:?}, {second:?}, 'inner': print(__import__(name).VERSION)"))
    };
    computed("picky", "outer").ok().prints("1.0\n1.0\n1.0\n");
    computed("outer", "picky").exits(1).says("does not fit the packages that the script has imported");
}

#[test]
fn an_import_that_is_never_reached_fails_nothing() {
    let world = published();
    world.skill("py", &[("requirements.txt", "outer\nabsent\nungranted")]);
    let source = "import outer, sys\nprint('ran')\nif len(sys.argv) > 1: import absent, ungranted";
    script(&world, "--with outer --with absent", source).ok().prints("ran\n").never_shows("ungranted");
}

#[test]
fn headers_uv_and_pip_bind_each_other_and_children() {
    let world = published();
    let show = "import outer, inner; print(inner.VERSION)";
    let child = format!("import subprocess, sys\nsubprocess.run([sys.executable, '-c', {show:?}], env={{}})");
    let header =
        |dependencies: &str, body: &str| format!("# /// script\n# dependencies = {dependencies}\n# ///\n{body}");
    script(&world, GRANTS, &header("['inner==2.0']", &child)).ok().prints("2.0\n");

    world.write("work/a.py", header("['outer']", show)).write("work/b.py", show).write("work/c.sh", "python3 b.py");
    for line in [
        "uv run --with inner==1.0 a.py",
        "uv run --with inner==1.0 bash c.sh",
        "pip install -q inner==1.0; pip install -q outer; python3 b.py",
        "pip install -q inner==2.0 outer; pip install -q inner==1.0; python3 b.py",
        "pip install -q outer; pip install -q picky; python3 b.py",
    ] {
        sh(&world, GRANTS, line).ok().prints("1.0\n");
    }
    sh(&world, "--with inner==2.0", "pip install inner==1.0").exits(1).says("another version of it is granted");
    world.skill("py", &[("requirements.txt", "inner==2.0")]);
    script(&world, GRANTS, &header("['outer']", show)).ok().prints("2.0\n");
}

#[test]
fn markers_are_read_for_the_guest() {
    let world = published();
    let needs = [
        "inner==1.0; python_version >= '3.14' and sys_platform == 'wasi'",
        "never-published; python_version < '3.14' or sys_platform == 'linux'",
        "outer; extra == 'more' and python_full_version == '3.14.*'",
    ];
    wheel(&world, "tool", "1.0", "tool", &needs);
    let source = "# /// script
# dependencies = ['tool[more]', 'ungranted; python_full_version == \"3.10.*\"']
# ///
import inner, outer, os, platform, sys
print(inner.VERSION, outer.VERSION, platform.python_version(), sys.platform, os.name, platform.machine())";
    script(&world, "--with tool", source).ok().prints("1.0 1.0 3.14.0 wasi posix wasm32\n");
}

#[test]
fn a_set_of_the_first_format_is_not_reused() {
    let world = published();
    let hash = blake3::hash(b"1 cp314\ninner").to_hex();
    world.write(&format!("cache/python/packages/inner-{}/inner.py", &hash[..24]), "VERSION = 'stale'");
    script(&world, GRANTS, "import inner; print(inner.VERSION)").ok().prints("3.0\n");
    assert_eq!(cached(&world, "python/packages").len(), 2);
}

#[test]
fn a_later_grant_of_a_version_replaces_an_earlier_one() {
    let world = published();
    let source = "import inner; print(inner.VERSION)";
    world.skill("py", &[("scripts/main.py", source)]);
    for grant in ["pypi:inner==1.0", " PyPI:Inner == 2.0"] {
        world.run(&["grant", "py", "--yes", "--with", grant]).ok();
    }
    script(&world, "", source).ok().prints("2.0\n");
}

#[test]
fn a_declaration_that_is_passed_over_is_named() {
    let world = published();
    world.skill("py", &[("pyproject.toml", "[project]\ndependencies = ['inner==1.0'")]);
    script(&world, GRANTS, "import inner").ok().says("pyproject.toml is not valid TOML");
}
