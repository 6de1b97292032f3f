//! Command lines, standard streams and exit statuses.

use std::process::Stdio;

use super::{command, first_of, script, sh};
use crate::support::{Output, World};

#[test]
fn every_runner_reaches_a_skills_script() {
    let world = World::new();
    let source = "const words: string[] = process.argv.slice(2); console.log(words.join('|'))";
    world.skill(
        "js",
        &[("scripts/say.ts", source), ("scripts/say", &format!("#!/usr/bin/env -S npx tsx\n{}", "console.log(1)"))],
    );
    world.write("skills/js/package.json", r#"{"scripts": {"say": "tsx scripts/say.ts"}}"#);
    world.write("work/scripts/say.ts", "console.log('the workspace displaced it')");
    let runners = [
        "node",
        "node --experimental-strip-types",
        "node --import tsx",
        "bun",
        "bun run",
        "tsx",
        "npx tsx",
        "npx -y tsx@latest",
        "npx -y bun",
        "bunx tsx",
        "npx ts-node",
        "pnpm exec tsx",
        "",
    ];
    let lines = runners.map(|runner| format!("{runner} scripts/say.ts --flag 'a b'")).join("\n");
    sh(&world, &format!("{lines}\nnpm install >/dev/null && npm run say -- --flag 'a b'\nscripts/say"))
        .ok()
        .prints(&("--flag|a b\n".repeat(runners.len() + 1) + "1\n"));
}

#[test]
fn code_comes_from_options_and_from_stdin() {
    let world = World::new();
    world.skill("js", &[]).write("work/vars", "A=\"one two\" # note\n").write("work/bad.mjs", "import 'x'; let let");
    world.write("work/good.mjs", "import 'absent'; console.log('ran')");
    let lines = r#"node -p '[1 + 1, process.argv.slice(1)]' x
        node -e 'console.log(path.basename(process.cwd()))'
        node --input-type=module -e 'console.log(await 3)'
        echo 'console.log(process.argv[2])' | node - y
        node --env-file vars -p process.env.A
        node --check good.mjs && ! node --check bad.mjs && node --version | cut -c1-2"#;
    sh(&world, lines).ok().prints("[ 2, [ 'x' ] ]\nwork\n3\ny\none two\nv2\n");
    sh(&world, "node absent.js").exits(1).says("Cannot find module");
}

#[test]
fn stdin_is_read_in_each_usual_way() {
    let world = World::new();
    for source in [
        "process.stdout.write(require('fs').readFileSync(0))",
        "process.stdout.write(require('fs').readFileSync('/dev/stdin', 'utf8'))",
        "process.stdin.pipe(process.stdout)",
        "let all = ''; process.stdin.setEncoding('utf8').on('data', (s) => (all += s)).on('end', () => process.stdout.write(all))",
        "for await (const chunk of process.stdin) process.stdout.write(chunk)",
        "process.stdin.on('readable', () => { for (let c; (c = process.stdin.read()); ) process.stdout.write(c) })",
        "require('readline').createInterface({ input: process.stdin }).on('line', console.log)",
    ] {
        let input = format!("{}\nlast\n", "é".repeat(70_001));
        world.skill("js", &[("a.js", source)]);
        assert!(world.run_with_stdin(&["exec", "js", "a.js"], &input).ok().stdout == input, "{source}");
    }
}

#[test]
fn an_open_stdin_holds_up_neither_timers_nor_the_end() {
    let world = World::new();
    let source = "import { createInterface } from 'readline/promises';
        const lines = createInterface({ input: process.stdin, output: process.stdout });
        console.log(await lines.question('name? '));
        setTimeout(() => lines.close(), 5);";
    world.skill("js", &[("a.mjs", source)]);
    let mut child = command(&world, "", "a.mjs").stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::io::Write::write_all(&mut stdin, b"Ada\r\n").unwrap();
    Output::from(child.wait_with_output().unwrap()).ok().prints("name? Ada\n");
}

#[test]
fn exit_statuses_are_nodes() {
    for (source, status, stdout, stderr) in [
        ("try { process.exit(3) } finally { console.log('ran on') }", 3, "", ""),
        ("process.exitCode = 4; process.on('exit', console.log)", 4, "4\n", ""),
        ("setTimeout(() => null.x); setTimeout(console.log, 5, 'ran on')", 1, "", "TypeError: "),
        ("(async () => { throw new RangeError('why') })()", 1, "", "RangeError: why\n    at "),
        ("await 0; throw 'text'", 1, "", "text"),
        ("await new Promise(() => {})", 13, "", "unsettled top-level await"),
    ] {
        first_of(&[("a.js", source)]).exits(status).prints(stdout).says(stderr);
    }
}

#[test]
fn each_call_has_fresh_randomness() {
    let world = World::new();
    let draw = || script(&world, "", "console.log(Math.random(), require('crypto').randomUUID())").ok().stdout;
    let (first, second) = (draw(), draw());
    assert!(first.split(' ').zip(second.split(' ')).all(|(a, b)| a != b), "{first}{second}");
}
