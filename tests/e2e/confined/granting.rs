//! The ways to grant a confined program, and what is found for a grant.

use wasm_skill::{ApprovalRequest, Approver, Decision, Io, Need};

use super::*;

const SCRIPT: &str = "perl -e 'print q(ran)'";

#[test]
fn a_skill_asks_for_it_among_its_packages() {
    let world = World::new();
    world.skill("s", &[("skill.toml", "packages = ['host:perl']"), ("scripts/a.pl", "print 'ran'")]);
    world.run(&["exec", "s", "scripts/a.pl"]).prints("").says("--with host:perl");
    world.run(&["doctor", "s"]).shows("--with host:perl");
    world.run(&["grant", "s", "--yes"]).ok().shows("run your program perl, confined");
    assert_eq!(world.run(&["grant", "--json"]).json()[0]["grants"]["packages"][0], "host:perl");
    world.run(&["exec", "s", "scripts/a.pl"]).ok().prints("ran");
    world.run(&["sh", "s", "-c", "perl scripts/a.pl"]).ok().prints("ran");
    world.run(&["doctor", "s"]).ok().never_shows("host:perl");
}

#[test]
fn a_grant_is_stored_for_all_skills_or_for_one_project() {
    let world = World::new();
    world.skill("s", &[]).write("work/sub/a", "").write("other/a", "");
    let runs_in = |folder: &str| {
        let [outside, inside] = [&[][..], &["s"]].map(|skill| {
            world.run(&[&["sh", "--workspace", &world.at(folder)], skill, &["-c", SCRIPT]].concat()).stdout == "ran"
        });
        assert_eq!(outside, inside);
        inside
    };
    world.run(&["grant", "--project", "--with", "host:perl"]).ok();
    assert_eq!(["work", "work/sub", "other"].map(runs_in), [true, true, false]);
    world.run(&["grant", "--all-skills", "--with", "host:perl"]).ok();
    world.run(&["grant"]).shows("every skill may").shows("every skill that works in");
    assert!(runs_in("other"));
    world.run(&["revoke", "--all-skills"]).ok();
    assert_eq!(["work", "other"].map(runs_in), [true, false]);
    world.run(&["revoke", "--all"]).ok();
    assert!(!runs_in("work"));
}

struct Only(Need);

impl Approver for Only {
    fn approve(&self, request: ApprovalRequest) -> futures::future::BoxFuture<'_, Decision> {
        Box::pin(
            async move { if request.grants.needs() == [self.0.clone()] { Decision::Allow } else { Decision::Deny } },
        )
    }
}

#[tokio::test]
async fn the_user_is_asked_when_a_program_is_refused() {
    let world = World::new();
    let session = world.host().session(world.policy()).approver(Only(Need::Confined("perl".into()))).build().unwrap();
    let outcome = session.shell(None, &format!("git --version; {SCRIPT}"), Io::capture()).await.unwrap();
    assert_eq!(String::from_utf8_lossy(&outcome.stdout), "ran");
    assert_eq!(outcome.effects.refusals[0].needs, [Need::Confined("git".into())]);
}

#[test]
fn a_program_reads_its_installation_and_nothing_beside_it() {
    let world = World::new();
    world.write(
        "home/tool/bin/tool",
        "#!/bin/sh\ncd \"$(dirname \"$(readlink -f \"$0\")\")/..\"; cat lib/data lib/.netrc token ../notes",
    );
    world.write("home/tool/lib/data", "data").write("home/tool/lib/.netrc", "kept").write("home/tool/token", "kept");
    world.write("home/notes", "kept").write("home/.local/share/history", "kept");
    natively(
        &world,
        "cd ~; cp tool/bin/tool t; mv t tool/bin/tool; chmod +x tool/bin/tool; mkdir .local/bin; ln -s ../../tool/bin/tool .local/bin",
    );
    let run = |grant: &str, script: &str| {
        let path = format!("{}:/usr/bin:/bin", world.at("home/.local/bin"));
        let mut command = sh_command(&world, &format!("--with host:perl --with host:{grant}"), script);
        Output::from(command.env("HOME", world.path("home")).env("PATH", path).output().unwrap())
    };
    run("tool", "tool; perl -pe '' @/home/.local/share/history").prints("data");

    // A script of the workspace cannot have a folder shown by naming it as its interpreter.
    world.write("work/text", format!("#!{}\n", world.at("home/tool/bin/tool")));
    natively(&world, "cp text planted; chmod +x planted");
    run("./planted", "./planted; perl -pe '' @/home/tool/lib/data").prints("");
}

#[test]
fn a_program_of_the_workspace_runs_with_its_environment() {
    let world = World::new();
    natively(&world, "/usr/bin/python3 -m venv --without-pip .venv; echo 'word = 7' > $(echo .venv/lib/*)/site-packages/own.py
                      printf '#!%s/.venv/bin/python\\nimport own; print(own.word)' $PWD > .venv/bin/check; chmod +x .venv/bin/check");
    sh(&world, "--with host:.venv/bin/check", ".venv/bin/check; check; cd /tmp; @/work/.venv/bin/check")
        .ok()
        .prints("7\n7\n7\n");
    world.skill("s", &[("a.py", "import own, sys; print(sys.platform)")]);
    world.run(&["exec", "--with", "host:.venv/bin/python3", "s", "a.py"]).ok().prints("linux\n");
    sh(&world, "--with host:no-such-tool", "no-such-tool").exits(127).says("install it");
}

#[test]
fn what_does_not_reach_an_unconfined_program_is_told() {
    let world = World::new();
    sh(&world, "--allow-run perl", &format!("cd /tmp; {SCRIPT}")).ok().never_shows("refused");
    let script = format!("mkdir ~/.config; echo a > ~/.config/macro; MODE=fast {SCRIPT}");
    sh(&world, "--allow-run perl", &script).ok().says("pass MODE on").says(".config/macro on").says("--with host:perl");
}

#[test]
fn a_granted_program_takes_the_place_of_the_shell_s_tool() {
    let world = World::new();
    let script = "curl --version; /usr/bin/curl --version";
    assert_eq!(sh(&world, "--with host:curl", script).ok().stdout.matches("libcurl/").count(), 2);
    sh(&world, "", script).never_shows("libcurl/");
}
