//! A command that only starts an interpreter gets no shell, and nobody can tell.

use super::world;

const SHOW: &str = "import os, sys
print(sys.argv[1:], sorted(os.environ.items()), os.getcwd(), sys.stdin.read())
sys.exit(3)";

#[test]
fn it_runs_as_it_would_in_the_shell() {
    let world = world(&[("scripts/show.py", SHOW)]);
    for (command, status) in [
        (r#"python3 scripts/show.py a=b 'c d'"e 'f" '' "" --x=%,+@ "#, 3),
        (r#"python scripts/show.py '$HOME \ * #' "a#b ~ * ; &""#, 3),
        (r#"python3 scripts/show.py "$HOME" \a ~ {1,2} "\"" # comment"#, 3),
        ("python3 missing.py", 2),
        ("node -e 'process.exit(4)'", 4),
    ] {
        let run = |command: &str| world.run_with_stdin(&["sh", "demo", "-c", command], "input").exits(status);
        let (plain, in_shell) = (run(command), run(&format!(":\n{command}")));
        assert_eq!((plain.stdout, plain.stderr), (in_shell.stdout, in_shell.stderr), "{command}");
    }
}

#[tokio::test]
async fn it_takes_no_memory_for_a_shell() {
    let world = world(&[]);
    let session = world.session();
    let memory = async |command| session.shell(None, command, wasm_skill::Io::capture()).await.unwrap().memory;
    assert!(memory("node -e 0").await + (8 << 20) < memory(":; node -e 0").await);
}
