//! Stdin is read only on demand, and output leaves at once.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::world;
use crate::support::Output;

#[test]
fn an_open_stdin_that_nothing_asks_for_holds_nothing_up() {
    let script = "set -e; seq 3 >f; echo 'echo child' >c.sh; x=$(cat f); g() { grep -c . f; }; g | cat
        for tool in cat head tail sort uniq wc 'cut -c1' 'sed 1d' 'awk 1' 'jq .' 'grep 1' 'rg 1' nl tac rev paste od \
            base64 sha256sum 'diff f' 'cmp f' 'comm f' 'join f' ls stat column fold xxd shuf 'gzip -c' split; do
            $tool f >/dev/null
        done
        jq -n 1; awk 'BEGIN { print 2 }'; bash c.sh; ./c.sh; source c.sh; (eval 'env true'); timeout 9 true
        find f -exec true {} +; while read -r _; do :; done <f; true & wait; cat <(echo done)";
    let world = world(&[("run.sh", script)]);
    let mut child = world.command(&["exec", "demo", "run.sh"]).stdin(Stdio::piped()).spawn().unwrap();
    let _held_open = child.stdin.take();
    Output::from(child.wait_with_output().unwrap()).ok().prints("3\n1\n2\nchild\nchild\nchild\ndone\n");
}

#[test]
fn a_script_can_hold_a_conversation() {
    let world = world(&[("run.sh", "echo ready; while read -r line; do echo \"got $line\"; done; exit 3")]);
    let mut child = world.command(&["exec", "demo", "run.sh"]).stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    assert_eq!(lines.next().unwrap().unwrap(), "ready");
    for word in ["one", "two"] {
        writeln!(input, "{word}").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), format!("got {word}"));
    }
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn commands_take_stdin_in_turn() {
    let world = world(&[("scripts/one.sh", "read -r line; echo \"child $line\"")]);
    let command = "read -r a; echo \"shell $a\"; scripts/one.sh; rest=$(cat | tr a-z A-Z); echo $rest; cat";
    world.run_with_stdin(&["sh", "demo", "-c", command], "a\nb\nc\nd\n").ok().prints("shell a\nchild b\nC D\n");
    world.run_with_stdin(&["sh", "demo", "-c", "od -An -tx1"], b"\xff\0\x80").ok().prints(" ff 00 80\n");
}

#[test]
fn output_from_before_a_limit_is_not_lost() {
    let world = world(&[("run.sh", "f() { echo early; while :; do :; done; }; if true; then f; fi")]);
    world.run(&["exec", "--timeout", "3s", "demo", "run.sh"]).exits(124).prints("early\n");
}
