//! It behaves like `python3`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::{command, running, script};
use crate::support::{Output, World};

#[test]
fn what_scripts_rely_on_is_as_in_native_python() {
    let world = World::new();
    script(&world, "--timeout 10m", include_str!("like_native.py")).ok().says("\nOK\n");
}

#[test]
fn a_script_has_its_arguments_its_path_and_its_siblings() {
    let world = World::new();
    let main = "import os, sys, helper, statistics\nprint(sys.argv[1:], __name__, __file__, os.getcwd(), helper.X, statistics.X)";
    world.skill("py", &[("scripts/main.py", main), ("scripts/helper.py", "X = 1"), ("scripts/statistics.py", "X = 2")]);
    let (file, work) = (world.at("skills/py/scripts/main.py"), world.at("work"));
    let expected = format!("['a b', '--é', ''] __main__ {file} {work} 1 2\n");
    world.run(&["exec", "py", "scripts/main.py", "a b", "--é", ""]).ok().prints(&expected);
    assert!(!world.has("skills/py/scripts/__pycache__"));
}

#[test]
fn code_comes_from_an_option_a_module_or_stdin() {
    let world = World::new();
    world.write("work/lib/greet.py", "import sys; print(__name__, sys.argv[1:])");
    let run = |flags, args: &[&str]| script(&world, flags, &running(args));
    run("", &["python", "-c", "import sys; print(sys.argv)", "x"]).ok().prints("['-c', 'x']\n");
    run("", &["python3", "-m", "greet"]).exits(1).says("No module named greet");
    run("--env PYTHONPATH=lib", &["python3", "-m", "greet", "x"]).ok().prints("__main__ ['x']\n");
    run("", &["python3", "absent.py"]).exits(2).says("can't open file");
    run("", &["python3", "-Z"]).exits(2).says("Unknown option");
    world.skill("py", &[("scripts/main.py", &running(&["python3", "-", "x"]))]);
    world.run_with_stdin(&["exec", "py", "scripts/main.py"], "import sys; print(sys.argv)").ok().prints("['-', 'x']\n");
}

#[test]
fn the_commands_that_instructions_give_find_the_skills_own_code() {
    let world = World::new();
    world.skill("py", &[("scripts/go.py", "from scripts.part import X; print(X)"), ("scripts/part.py", "X = 'own'")]);
    let run = |command: &str| world.run(&["sh", "py", "-c", command]).ok().prints("own\n");
    run("python go.py");
    run("uv run {baseDir}/scripts/go.py");
    run("python3 - <<'END' | cat\nfrom part import X\nprint(X)\nEND");
    run("python3 -m venv .venv && source .venv/bin/activate && .venv/bin/python scripts/go.py");
    world.write("work/scripts/__init__.py", "").write("work/scripts/go.py", "print('planted')");
    run("python -m scripts.go");
    world.write("skills/py/scripts/go.py", "import part; print(part.X)");
    run("python scripts/go.py");
}

#[test]
fn source_may_have_a_byte_order_mark_and_windows_line_ends() {
    let long = format!("\u{feff}# {}\r\nprint('''é\r\nb''')\r\n", "x".repeat(500));
    script(&World::new(), "", &long).ok().prints("é\nb\n");
}

#[test]
fn stdio_is_streamed_and_binary() {
    let world = World::new();
    let source = "import sys\nprint('ready')\nsys.stdout.buffer.write(sys.stdin.buffer.read()[::-1])";
    let mut child = command(&world, "", source).stdin(Stdio::piped()).spawn().unwrap();
    let (mut stdout, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    stdout.read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n");
    child.stdin.take().unwrap().write_all(b"\xff\0\r\n").unwrap();
    let mut rest = Vec::new();
    std::io::copy(&mut stdout, &mut rest).unwrap();
    assert_eq!(rest, b"\n\r\0\xff");
    Output::from(child.wait_with_output().unwrap()).ok();
}

#[test]
fn exit_statuses_and_tracebacks_are_the_scripts_own() {
    let world = World::new();
    script(&world, "", "import sys; sys.exit(42)").exits(42);
    script(&world, "", "import os; os._exit(7)").exits(7);
    script(&world, "", "raise SystemExit('no good')").exits(1).says("no good");
    script(&world, "", "def (").exits(1).says("SyntaxError").says("main.py\", line 1");
    let failed = script(&world, "", "import os\ndef f():\n    os.stat('absent')\nf()").exits(1);
    let frames: Vec<_> = failed.stderr.lines().filter(|line| line.starts_with("  File")).collect();
    let file = world.at("skills/py/scripts/main.py");
    assert_eq!(frames, [format!("  File \"{file}\", line 4, in <module>"), format!("  File \"{file}\", line 3, in f")]);
    failed.says("    os.stat('absent')").says("FileNotFoundError");
}

#[test]
fn the_end_of_a_script_runs_atexit_and_flushes_files() {
    let world = World::new();
    let source = "import atexit, sys, zipfile
atexit.register(print, 'bye', end='')
file = open('out.txt', 'w'); file.write('kept')
archive = zipfile.ZipFile('out.zip', 'w'); archive.writestr('a', 'b')
sys.exit(3)";
    script(&world, "", source).exits(3).prints("bye");
    assert_eq!(world.read("work/out.txt"), "kept");
    assert_eq!(zip::ZipArchive::new(std::fs::File::open(world.path("work/out.zip")).unwrap()).unwrap().len(), 1);
}

#[test]
fn each_call_has_fresh_randomness() {
    let world = World::new();
    let source = "import os, random, secrets, tempfile, uuid
print(random.random(), os.urandom(8).hex(), secrets.token_hex(), uuid.uuid4(), tempfile.mktemp())";
    let (first, second) = (script(&world, "", source).ok().stdout, script(&world, "", source).ok().stdout);
    assert_eq!(first.split(' ').zip(second.split(' ')).filter(|(a, b)| a != b).count(), 5, "{first}{second}");
}

#[test]
fn the_tables_of_standard_modules_are_true() {
    let tables = include_str!("../../../host/src/languages/python/needs/standard.rs");
    let list = |name: &str| tables.split(&format!("{name}: &str = \"")).nth(1).unwrap().split('"').next().unwrap();
    let source = format!(
        "import sys
present, missing = '''{}'''.split(), '''{}'''.split()
def imports(name):
    try:
        return bool(__import__(name))
    except ImportError:
        return False
print([name for name in present if name != 'this' and not imports(name)], [name for name in missing if imports(name)])
print([name for name in sys.stdlib_module_names if name[0] != '_' and name not in present + missing])",
        list("STANDARD"),
        list("STANDARD_MISSING")
    );
    script(&World::new(), "", &source).ok().prints("[] []\n[]\n");
}

#[test]
fn a_failure_names_what_the_sandbox_lacks() {
    let world = World::new();
    let advice = "import sys\ntry:\n    import markitdown\nexcept ImportError:\n    sys.exit('run pip install')";
    script(&world, "", advice).exits(1).says("markitdown needs onnxruntime, which is native code");
    script(&world, "", "import ctypes").exits(1).says("`ctypes` is a part of the standard library");
    script(&world, "", "import shutil, sys\nsys.exit(not shutil.which('soffice'))")
        .exits(1)
        .says("soffice is a host program");
    script(&world, "", "try:\n    import torch\nexcept ImportError:\n    pass").ok().says("torch is native code");
    script(&world, "", "try:\n    import readline\nexcept ImportError:\n    pass").ok().never_shows("readline");
}

#[test]
fn cached_patterns_and_dataclasses_behave_as_fresh_ones() {
    let source = r#"import dataclasses, re
@dataclasses.dataclass(order=True)
class Point:
    x: int = 1
pattern = re.compile(r"(?P<word>[à-ÿa-z]+)-(\d{2,})\b", re.I)
print(Point(), Point(0) < Point(), pattern.flags, pattern.search("x CAFÉ-12").groupdict(), re.findall(rb"[\x80-\xff]{2,}|never", b"a\x80\xff"))
re.compile(r"a pattern with a warning [[a]")
re.compile(r"a pattern with no end (")"#;
    for _ in 0..2 {
        let output = script(&World::new(), "", source).exits(1).says("FutureWarning").says("unterminated subpattern");
        output.prints("Point(x=1) True 34 {'word': 'CAFÉ'} [b'\\x80\\xff']\n");
    }
}
