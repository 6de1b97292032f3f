//! Scripts and components that the shell starts.

use super::{sh, sh_with, world};
use crate::support::guest;

#[test]
fn a_component_takes_part_in_pipes_redirects_and_here_documents() {
    let world = world(&[]);
    world.write("skills/demo/p.wasm", std::fs::read(guest("probe")).unwrap());
    let command = "echo piped | ./p.wasm cat | tr a-z A-Z
        ./p.wasm cat >out 2>err <<END
document $((1 + 1))
END
        ./p.wasm cat <out; cat err; echo \"[$(./p.wasm cat <<< inner 2>&1)]\"; ./p.wasm read absent || echo failed";
    sh(&world, command).ok().prints("PIPED\ndocument 2\nprobe started\n[probe started\ninner]\nfailed\n");
}

#[test]
fn a_shebang_needs_no_execute_bit() {
    let world = world(&[
        ("scripts/sum", "#!/usr/bin/awk -f\n{ n += $1 } END { print n }"),
        ("scripts/where", "#!/usr/bin/env bash\necho \"${PWD##*/} $A $#\"; exit 7"),
    ]);
    sh(&world, "seq 4 | scripts/sum; mkdir d; cd d; A=1 scripts/where 'a b' c").exits(7).prints("10\nd 1 2\n");
    sh(&world, "echo x | xargs scripts/where; env A=2 scripts/where; timeout 50 scripts/where; exec scripts/where y")
        .exits(7)
        .prints("work  1\nwork 2 0\nwork  0\nwork  1\n");
}

#[test]
fn what_cannot_run_says_why() {
    let world = world(&[("a.rb", "puts 1"), ("tool", "\x7fELF")]);
    sh(&world, "soffice --version").exits(127).says("soffice: command not found");
    sh(&world, "./a.rb").exits(126).says("needs ruby");
    sh(&world, "./tool").exits(126).says("native program");
    sh(&world, "if then").exits(2).says("syntax error");
}

#[test]
fn runaway_recursion_ends_with_a_message() {
    let world = world(&[("again.sh", "(($1)) && ./again.sh $(($1 - 1)) || echo bottom")]);
    sh_with(&world, "--max-depth 4", "./again.sh 3").ok().prints("bottom\n");
    sh_with(&world, "--max-depth 4", "./again.sh -1").exits(126).says("--max-depth");
    world.write("work/source.sh", "source source.sh").write("work/bash.sh", "bash bash.sh");
    for command in ["f() { f; }; f", "f() { x=$(f); }; f", "source source.sh", "bash bash.sh", "x='eval $x'; eval $x"] {
        let output = sh(&world, command);
        assert!(matches!(output.code, Some(1 | 2 | 126)), "{command}\n{output}");
        output.says("exceeded");
    }
}
