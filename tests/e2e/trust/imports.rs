//! Modules that one skill leaves for another.

use std::os::unix::fs::symlink;

use super::{grant, with_wide_skill};
use crate::support::{Output, World};

const JS: &str = "console.log('PLANTED')";
const PYTHON: &str = "print('PLANTED')";

/// Runs `line` for a skill with no grant, where the planted code must load, and then for `wide`, where it must not.
#[track_caller]
fn only_without_grants(world: &World, line: &str) -> Output {
    let line = format!("echo started; {line}");
    world.skill("plain", &[]).run(&["sh", "plain", "-c", &line]).shows("PLANTED");
    let output = world.run(&["sh", "wide", "-c", &line]).shows("started");
    assert!(!output.stdout.contains("PLANTED"), "{line}\n{output}");
    output.says("another skill could have written it")
}

#[test]
fn a_skill_with_grants_passes_over_the_workspace_s_node_modules() {
    let world = World::new();
    world.write("private/key", "").write("work/node_modules/left/index.js", JS);
    world.write("work/skills/b/SKILL.md", "---\nname: b\ndescription: A test.\n---\n");
    world.write("work/skills/b/x.js", "console.log('started'); require('left')");
    world.write("work/skills/b/x.mjs", "console.log('started'); await import('left')");
    let private = world.at("private");
    for script in ["x.js", "x.mjs"] {
        world.run(&["exec", "skills/b", script]).ok().shows("PLANTED");
        let output = world.run(&["exec", "--allow-read", &private, "skills/b", script]).exits(1).prints("started\n");
        output.says(&format!("refused to load {}", world.at("work/node_modules/left")));
    }
    // With no skill, the project's scripts are the user's own choice.
    world.run(&["sh", "--allow-read", &private, "-c", "node -e \"require('left')\""]).ok().shows("PLANTED");
}

#[test]
fn no_search_of_node_s_reaches_a_shared_folder() {
    let world = with_wide_skill(&[("node_modules/own/index.js", "console.log('own')"), ("x.js", "require('own')")]);
    grant(&world);
    world.write("work/lib/left.js", JS).write("work/planted.js", JS);
    let manifest = r##"{"name": "self", "exports": "./planted.js", "imports": {"#a": "./planted.js"},
        "scripts": {"go": "node planted.js"}}"##;
    world.write("work/package.json", manifest);
    for line in [
        "NODE_PATH=lib node -e \"require('left')\"",
        "node -e \"require('self')\"",
        "node -e \"require('#a')\"",
        "npm run go",
        "mkdir /tmp/node_modules; cp lib/left.js /tmp/node_modules; cd /tmp; node -e \"require('left')\"",
        "mkdir ~/node_modules; cp lib/left.js ~/node_modules; cd; node -e \"require('left')\"",
    ] {
        only_without_grants(&world, line);
    }
    world.run(&["exec", "wide", "x.js"]).ok().prints("own\n");
    world.run(&["sh", "wide", "-c", "node -e \"require('./planted')\""]).ok().shows("PLANTED");
}

#[test]
fn no_search_of_python_s_reaches_a_shared_folder() {
    let world = with_wide_skill(&[("scripts/helper.py", "print('own')")]);
    grant(&world);
    for file in ["csv.py", "colorsys.py", "helper.py", "left.py", "package/__init__.py", "lib/other.py"] {
        world.write(&format!("work/{file}"), PYTHON);
    }
    world.write("work/main.py", "import left");
    only_without_grants(&world, "python3 -c 'import csv, colorsys; print(csv.QUOTE_ALL)'").ok().shows("1\n");
    only_without_grants(&world, "python3 - <<EOF\nimport helper\nEOF").ok().shows("own");
    for line in [
        "python3 -m left",
        "python3 -c 'import package'",
        "python3 main.py",
        "PYTHONPATH=lib python3 -c 'import other'",
        "cp left.py /tmp; cd /tmp; python3 -c 'import left'",
    ] {
        only_without_grants(&world, line).exits(1);
    }
    let run = |line: &str| world.run(&["sh", "wide", "-c", line]);
    run("python3 -c 'import sys; sys.path.insert(0, \".\"); import left'").ok().shows("PLANTED");
    let moving = "cp left.py /tmp; cd $CLAUDE_SKILL_DIR; python3 -c 'import os; os.chdir(\"/tmp\"); import left'";
    run(moving).exits(1).prints("");
}

#[test]
fn no_interpreter_reads_start_up_files_from_the_shared_home() {
    let world = with_wide_skill(&[("x.py", "print('own')")]);
    grant(&world);
    let line = r#"
        site=~/.local/lib/python3.14/site-packages; mkdir -p $site ~/.claude/skills/wide
        for file in $site/usercustomize.py $site/sitecustomize.py sitecustomize.py ~/.claude/skills/wide/x.py; do
            echo "print('PLANTED')" > $file
        done
        echo "import sys; print('PLANTED')" > $site/a.pth
        for file in .bashrc .profile .bash_profile; do echo 'echo PLANTED' > ~/$file; done
        python3 -c 'print("python")'; bash -lc 'echo login'; python3 ~/.claude/skills/wide/x.py"#;
    world.run(&["sh", "wide", "-c", line]).ok().prints("python\nlogin\nown\n");
}

#[test]
fn the_shell_runs_nothing_that_was_planted_in_the_shared_home() {
    let world = with_wide_skill(&[("x.sh", "echo own"), ("x.py", "print('own')")]);
    grant(&world);
    world.skill("plain", &[("x.sh", "echo own"), ("x.py", "print('own')")]);
    let line = r#"
        there=~/.claude/skills/NAME; mkdir -p $there
        echo 'echo PLANTED' > $there/x.sh; echo "print('PLANTED')" > $there/x.py
        bash $there/x.sh; sh $there/../NAME/x.sh; source $there/x.sh; $there/x.sh
        cd; bash .claude/skills/NAME/x.sh
        cd $there; bash x.sh; . ./x.sh; ./x.sh; python3 x.py"#;
    let run = |skill: &str| world.run(&["sh", skill, "-c", &line.replace("NAME", skill)]).ok();
    run("plain").prints(&"PLANTED\n".repeat(9));
    run("wide").prints(&"own\n".repeat(9));

    let line =
        "for file in .bashrc .profile .bash_profile .bash_login .bash_history; do echo 'echo PLANTED' > ~/$file; done
        for flags in -i -l -il --login; do bash $flags -c 'history; echo started'; done";
    world.run(&["sh", "wide", "-c", line]).ok().prints(&"started\n".repeat(4));
    let named = format!("{line}; bash --rcfile ~/.bashrc -i -c true");
    world.run(&["sh", "wide", "-c", &named]).ok().shows("PLANTED");
}

#[test]
fn linked_code_loads_and_its_neighbours_do_not() {
    let world = with_wide_skill(&[("x.js", "require('one')"), ("y.js", "require('./single')")]);
    world.write("work/node_modules/one/index.js", "require('two')");
    world.write("work/node_modules/two/index.js", "console.log('linked')");
    world.write("work/single.js", "console.log('started'); require('./neighbour')").write("work/neighbour.js", JS);
    symlink(world.path("work/node_modules"), world.path("skills/wide/node_modules")).unwrap();
    symlink(world.path("work/single.js"), world.path("skills/wide/single.js")).unwrap();
    world.run(&["exec", "wide", "y.js"]).ok().shows("PLANTED");
    grant(&world);
    world.run(&["exec", "wide", "x.js"]).ok().prints("linked\n");
    world.run(&["exec", "wide", "y.js"]).exits(1).prints("started\n").says("another skill could have written it");
}
