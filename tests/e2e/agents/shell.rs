use super::{PROGRAM, SCRIPT, at_home, feed, run, with_demo};

#[test]
fn the_program_works_as_a_shell() {
    let world = with_demo();
    run(&world, &["grant", "demo", "--allow-read", &world.at("secret")]).ok();
    let (script, own) = (format!("bash {SCRIPT}"), format!("cat {} || echo unseen", world.at("secret")));
    for options in [&["-c"][..], &["-lc"], &["--login", "-c", "--"], &["sh", "--find-skill", "-lc"]] {
        run(&world, &[options, &[&script]].concat()).prints("seen\n");
        run(&world, &[options, &[&own]].concat()).prints("unseen\n");
    }
    run(&world, &["-ec", "echo \"$0 $1\"; false; echo on", "name", "a b"])
        .exits(1)
        .shows("name a b")
        .never_shows("on\n");
    feed(at_home(&world, PROGRAM).arg("sh"), "\u{feff}echo a\r\nexit 3\r\n").exits(3).shows("a\n");
}

#[test]
fn each_typed_command_starts_where_the_last_ended_and_has_its_own_undo() {
    let world = with_demo();
    let typed = "mkdir sub; cd sub\nx='a b'; list=(1 2); export y=c\nf() {\n echo \"$x ${list[1]} $1\"\n}\n\
                 alias g=f\nfalse\ng $? > one\nprintenv y > two\nexit 4\necho never\n";
    feed(at_home(&world, PROGRAM).args(["sh", "-i"]), typed).exits(4).never_shows("never");
    assert_eq!([world.read("work/sub/one"), world.read("work/sub/two")], ["a b 2 1\n", "c\n"]);
    run(&world, &["undo"]).ok();
    assert!(world.has("work/sub/one") && !world.has("work/sub/two"));
}
