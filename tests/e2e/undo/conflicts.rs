//! What someone else has edited is never overwritten.

use super::*;

#[test]
fn an_edit_since_is_named_and_kept_until_forced() {
    let world = furnished();
    world.probe("", "write a script ; write b script ; mkdir made").ok();
    world.write("work/a", "myself").write("work/made/mine", "x");
    assert!(world.run(&["changes"]).ok().stdout.contains("modified a (and edited since)"));
    world.run(&["undo"]).exits(1).says("work/a: it has been edited since").says("work/made: it holds files");
    assert_eq!([world.read("work/a"), world.read("work/b")], ["myself", "second\n"]);

    // What was restored is the user's again.
    world.write("work/b", "later");
    let forced = world.run(&["undo", "--force", "--json"]).ok().json();
    assert_eq!([world.read("work/a"), world.read("work/b"), world.read("work/made/mine")], ["first\n", "later", "x"]);
    assert_eq!(fs::read_to_string(forced["set_aside"][0][1].as_str().unwrap()).unwrap(), "myself");
    world.run(&["undo"]).exits(127);
}

#[test]
fn saving_the_same_content_again_is_no_edit() {
    let world = furnished();
    world.probe("", "write a script").ok();
    fs::remove_file(world.path("work/a")).unwrap();
    world.write("work/a", "script").run(&["undo"]).ok();
    assert_eq!(world.read("work/a"), "first\n");
}

#[test]
fn a_later_call_s_edit_is_a_conflict_for_an_earlier_id() {
    let world = furnished();
    world.probe("", "write a one ; write b one").ok();
    world.probe("", "write a two").ok();
    let id = world.run(&["log", "--json"]).json()[0]["id"].as_str().unwrap()[..8].to_owned();
    world.run(&["undo", &id]).exits(1).says("work/a");
    assert_eq!([world.read("work/a"), world.read("work/b")], ["two", "second\n"]);
    world.run(&["undo"]).ok();
    world.run(&["undo", &id]).ok();
    assert_eq!(world.read("work/a"), "first\n");
}

#[test]
fn a_rollback_keeps_what_the_user_wrote_during_the_call() {
    for (later, kept) in [("trap", "the user's"), ("append a ! ; trap", "the user's!")] {
        let world = furnished();
        let child = paused(&world, "", "write a script ; write b script", later);
        world.write("work/a", "the user's");
        resume(&world, child).exits(134).says("did not restore").says("work/a");
        assert_eq!([world.read("work/a"), world.read("work/b")], [kept, "second\n"]);
    }
}

#[test]
fn undo_waits_for_a_call_that_is_writing() {
    let world = furnished();
    let before = tree(&world);
    let child = paused(&world, "", "write a early", "write b late");
    let mut undo = world.command(&["undo"]).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(undo.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.contains("waiting"), "{line}");
    resume(&world, child).ok();
    assert!(undo.wait().unwrap().success());
    assert_eq!(tree(&world), before);
}

#[test]
fn undo_follows_no_link_that_has_taken_a_folder_s_place() {
    let world = furnished();
    world.probe("", "rm d/a").ok();
    fs::remove_dir_all(world.path("work/d")).unwrap();
    symlink(world.path("home"), world.path("work/d")).unwrap();
    world.run(&["undo", "--force"]).exits(1).says("its folder has been moved");
    assert!(!world.has("home/a"));
}

#[test]
fn undo_says_what_it_cannot_bring_back_of_a_moved_file() {
    let world = furnished();
    world.probe("", "mv a edited ; mv b deleted").ok();
    fs::remove_file(world.write("work/edited", "mine").path("work/deleted")).unwrap();
    let forced = world.run(&["undo", "--force"]).exits(1).never_shows("removed b").never_shows("--force");
    forced.says("work/a keeps what was written to it since").says("deleted since, and the journal has no copy");
    assert_eq!(world.read("work/a"), "mine");
}
