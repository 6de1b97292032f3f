use std::fs;

use super::*;

/// A project with the skills `pdf` and `other`, and a script of its own.
fn project() -> (tempfile::TempDir, Host) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join(".agents/skills");
    for (name, script) in [("pdf", "fill.py"), ("other", "run.sh")] {
        fs::create_dir_all(root.join(name).join("scripts")).unwrap();
        fs::write(root.join(name).join("SKILL.md"), format!("---\nname: {name}\ndescription: d\n---\n")).unwrap();
        fs::write(root.join(name).join("scripts").join(script), "").unwrap();
    }
    fs::write(folder.path().join("own.py"), "").unwrap();
    let host = Host::builder().skill_root(root).state_dir(folder.path()).cache_dir(folder.path()).build().unwrap();
    (folder, host)
}

/// `@D` is the folder of the skill `pdf`, and `@F` its script.
fn names((folder, host): &(tempfile::TempDir, Host), command: &str) -> Vec<String> {
    let command = command.replace("@F", "@D/scripts/fill.py").replace("@D", ".agents/skills/pdf");
    host.skills_run_by(&command, folder.path()).skills.iter().map(|skill| skill.name().into()).collect()
}

const RUNNING: &[&str] = &[
    "python3 @F 'in put.pdf' 汉",
    "./@F",
    "/usr/bin/python3.12 -u -W ignore \"$PWD/@F\"",
    "cd @D && python scripts/fill.py",
    "cd @D/scripts; python fill.py",
    "(cd @D && ./scripts/fill.py) > out",
    "cd @D && python -m scripts.fill",
    "pushd @D; popd; cd -; python scripts/fill.py",
    "uv run @F",
    "uv run --with pypdf --python 3.12 python @F",
    "uv run --directory @D scripts/fill.py",
    "poetry run python @F",
    "direnv exec . python @F",
    "flock /tmp/lock python @F",
    "cargo run --manifest-path @D/Cargo.toml",
    "bash -lc 'cd @D && python scripts/fill.py'",
    "sh -euc \"bash -c 'python @F'\"",
    "eval python @F",
    "cat in | python @F | head",
    "ls *.pdf | xargs -n 1 -I{} python @F {}",
    "find . -name '*.pdf' -exec python @F {} \\;",
    "A=1 env -u B C=2 timeout -k 1 5s nice -n 5 sudo -n python @F",
    "x=$(python @F)",
    "diff <(python @F) b",
    "D=@D; python \"$D/scripts/fill.py\"",
    "export D=@D\npython ${D}/scripts/fill.py",
    "R='python3 @F'; $R x",
    "$NO_SUCH_PYTHON @F",
    "for f in @D/scripts/*.py; do python \"$f\"; done",
    "if true; then python @F; fi &",
    "python $NO_SUCH_FOLDER/scripts/fill.py",
    "python {baseDir}/scripts/fill.py",
    "python scripts/fill.py",
    "python < @F",
    "cat @F | python -",
    "python -c \"$(cat @F)\"",
    "bash <<'END'\npython @F\nEND",
    "true && python - <<END\nimport sys; sys.path.insert(0, '@D/scripts')\nimport fill\nEND",
    "PYTHONPATH=@D/scripts python own.py",
    "PATH=@D/scripts:$PATH fill.py",
    "node -e \"require('./@D/scripts/x.js')\"",
    "npx tsx @D/scripts/x.ts",
    "source @D/scripts/x.sh",
    "cd @D && npm test",
    "make -C @D",
    "python -m pytest @D",
    "awk -f @D/scripts/x.awk in",
    "python @F 'unclosed",
];

#[test]
fn a_script_is_found_in_each_usual_spelling() {
    let project = project();
    let missed: Vec<_> = RUNNING.iter().filter(|command| names(&project, command) != ["pdf"]).collect();
    assert!(missed.is_empty(), "{missed:#?}");
    assert_eq!(names(&project, "python @F | sh .agents/skills/other/scripts/run.sh"), ["pdf", "other"]);
}

#[test]
fn other_commands_get_no_opinion() {
    let project = project();
    let others = [
        "",
        "cat @F",
        "sed -n 1,20p @F",
        "ls -la @D && git add @F",
        "git commit -m 'run python @F'",
        "echo python @F # python @F",
        "cat <<END\npython @F\nEND",
        "python own.py @F",
        "python -u own.py @F",
        "python -m py_compile @F",
        "cat @F | python own.py",
        "ls | xargs -0 grep x @F",
        "(cd @D && ls); python own.py",
        "cd @D && cd ../../.. && python own.py",
        "cd @D && cat SKILL.md",
        "command -v @F",
        "python -c \"import json; print(open('@D/SKILL.md').read())\"",
        "python missing/x.py",
        "npm test",
        "git checkout other && python scripts/fill.py",
        "pytest --ignore @D",
        "bash -n @D/scripts/x.sh",
        "cd @D && npm --version && python -m json.tool x.json",
        "docker run image python @F",
        "wasm-skill exec pdf scripts/fill.py",
        "wasm-skill sh pdf -c 'python @F'",
    ];
    let taken: Vec<_> = others.iter().filter(|command| !names(&project, command).is_empty()).collect();
    assert!(taken.is_empty(), "{taken:#?}");
}

#[cfg(unix)]
#[test]
fn links_into_and_out_of_a_skills_folder_are_followed() {
    let project = project();
    let path = |name: &str| project.0.path().join(name);
    fs::rename(path(".agents/skills/pdf"), path("checkout")).unwrap();
    std::os::unix::fs::symlink(path("checkout"), path(".agents/skills/pdf")).unwrap();
    std::os::unix::fs::symlink(path(".agents/skills/other/scripts/run.sh"), path("run")).unwrap();
    assert_eq!(names(&project, "python @F"), ["pdf"]);
    assert_eq!(names(&project, "python checkout/scripts/fill.py"), ["pdf"]);
    assert_eq!(names(&project, "./run"), ["other"]);
}

#[test]
fn fuzzed_and_deep_commands_end() {
    let project = project();
    crate::fuzz::text(3_000, RUNNING, |command| assert!(names(&project, command).len() <= 2));
    for piece in ["$(", "eval ", "env ", "env -a x ", "a=$a$a;", "cd x;", "bash -c ", "a|"] {
        let command = format!("python @F; a=1; {} x", piece.repeat(5_000));
        assert_eq!(names(&project, &command), ["pdf"], "{piece}");
    }
}

#[test]
fn an_unfinished_command_is_told_from_a_whole_one() {
    for text in ["if true; then", "echo 'a", "for i in 1; do\necho", "a |", "a &&", "cat <<E\nx", "f() {", "a \\"] {
        assert!(is_unfinished_command(text), "{text}");
    }
    for text in ["", "ls", "if true; then a; fi", "cat <<E\nx\nE", "echo \\\\", "# it's", ")"] {
        assert!(!is_unfinished_command(text), "{text}");
    }
}
