//! What the journal costs, and what it does when others have been at the files.

use super::script::{attempt, must};
use super::*;
use crate::files::{FileError, pace};

fn reasons(undone: &Undone) -> String {
    undone.conflicts.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_move_an_append_and_a_mode_copy_nothing() {
    let bench = Bench::new();
    let start = bench.snapshot();
    bench.run("append b line; mv d moved; chmod 600 moved/e/b; mv moved/e/b c");
    assert!(bench.journal_bytes() < 5000, "{}", bench.journal_bytes());
    bench.undo();
    assert!(bench.journal_bytes() < 5000, "{}", bench.journal_bytes());
    bench.assert_is(&start, "undone");
}

#[test]
fn all_that_the_journal_takes_is_charged() {
    let mut bench = Bench::new();
    bench.limits.written = 40_000;
    let files = bench.call();
    let long = "n".repeat(250);
    let worked = attempt(&files, format!("mv a {long}; mv {long} a;").repeat(1000).trim_end_matches(';'));
    assert!(worked[0] && !worked[1999]);
    assert!((35_000..41_000).contains(&bench.journal_bytes()), "{}", bench.journal_bytes());
}

#[test]
fn slow_work_gives_way_before_it_changes_or_charges_anything() {
    let bench = Bench::new();
    bench.write("huge", vec![1; 1 << 20]);
    let (start, files) = (bench.snapshot(), bench.call());
    assert!(matches!(pace::hurried(|| files.write("huge", b"x")), Err(FileError::Slow)));
    assert!(matches!(pace::hurried(|| files.rename("d", "moved")), Err(FileError::Slow)));
    bench.assert_is(&start, "hurried");
    assert!(files.ledger.budget.written.peak() < 5000);
    files.write("huge", b"x").unwrap();
}

#[test]
fn a_move_comes_back_where_its_folder_is_gone() {
    let bench = Bench::new();
    let start = bench.snapshot();
    bench.run("mv d/e/b kept; rm d/a");
    fs::remove_dir_all(bench.work.join("d")).unwrap();
    bench.undo();
    bench.assert_is(&start, "undone");
}

#[test]
fn a_copy_stays_while_its_original_cannot_come_back() {
    let bench = Bench::new();
    bench.run("write copy first; rm a");
    fs::create_dir(bench.work.join("a")).unwrap();
    let undone = bench.reverse(Series::Done, true).unwrap();
    assert!(reasons(&undone).contains("copy of a file that could not be put back"), "{undone:?}");
    assert_eq!(bench.read("copy"), "first");
}

#[test]
fn a_moved_file_that_was_edited_goes_back_only_by_force_and_with_the_edit() {
    let bench = Bench::new();
    bench.run("mv a z");
    bench.write("z", "the user's");
    assert!(reasons(&bench.reverse(Series::Done, false).unwrap()).contains("z: it has been edited since"));
    assert_eq!(bench.reverse(Series::Done, true).unwrap().conflicts, []);
    assert_eq!(bench.read("a"), "the user's");
}

#[test]
fn a_file_that_only_grew_is_not_cut_once_it_has_been_rewritten() {
    let bench = Bench::new();
    bench.run("append b line");
    let rewritten = "z".repeat(2 * LARGE);
    bench.write("b", &rewritten);
    assert!(reasons(&bench.reverse(Series::Done, true).unwrap()).contains("rewritten since"));
    assert!(bench.read("b") == rewritten);
}

#[test]
fn an_edit_during_the_call_is_set_aside_before_the_call_destroys_it() {
    let bench = Bench::new();
    let files = bench.call();
    must(&files, "write new draft");
    bench.write("new", "the user's");
    must(&files, "rm new");
    let effects = files.ledger.close(Closing::Succeeded);
    assert_eq!(fs::read_to_string(&effects.set_aside[0].1).unwrap(), "the user's");
}

#[test]
fn a_rollback_completes_nothing_that_its_call_was_not_allowed_to_make() {
    for (first, second, reason) in [
        ("mv d e/d", "symlink ../../a e/d/up", "a link or a skill"),
        ("mv src/skills/x free", "write free/SKILL.md planted", "a link or a skill"),
        ("rm src/HEAD", "mkdir src/objects; mkdir src/refs", "git directory"),
    ] {
        let bench = Bench::new();
        bench.write("src/skills/x/code", "").write("src/HEAD", "ref: refs/heads/main");
        let files = bench.call();
        must(&files, first);
        bench.run(second);
        let before = bench.snapshot();
        assert!(files.ledger.close(Closing::Stopped).conflicts[0].reason.contains(reason), "{first}");
        bench.assert_is(&before, first);
    }
}

#[test]
fn a_rollback_completes_nothing_with_its_own_work_that_has_to_stay() {
    for (first, second, never) in [
        ("rm src/HEAD; mkdir src/objects; mkdir src/refs", "write src/objects/x x; write src/refs/x x", "src/HEAD"),
        ("mv src/skills/x free; write free/SKILL.md draft", "write free/SKILL.md planted", "src/skills/x"),
        ("mv d e/d; mv l e/d/l", "mkdir l", "d"),
    ] {
        let bench = Bench::new();
        bench.write("src/skills/x/code", "").write("src/HEAD", "ref: refs/heads/main");
        let files = bench.call();
        must(&files, first);
        bench.run(second);
        assert_ne!(files.ledger.close(Closing::Stopped).conflicts, []);
        assert!(!bench.work.join(never).exists(), "{first}");
    }
}

#[test]
fn a_rollback_takes_its_own_pieces_away_before_the_last_one_returns() {
    let bench = Bench::new();
    bench.write("src/skills/x/code", "").write("src/HEAD", "ref: refs/heads/main");
    let (start, files) = (bench.snapshot(), bench.call());
    must(&files, "rm src/HEAD; mkdir src/objects; mkdir src/refs; mv src/skills/x free; write free/SKILL.md draft");
    assert_eq!(files.ledger.close(Closing::Stopped).conflicts, []);
    bench.assert_is(&start, "rolled back");
}

#[test]
fn a_folder_called_head_does_not_pass_for_a_repository_that_was_there() {
    let bench = Bench::new();
    bench.write("src/HEAD", "ref: refs/heads/main");
    let files = bench.call();
    must(&files, "rm src/HEAD");
    bench.run("mkdir src/objects; mkdir src/refs");
    must(&files, "mkdir src/HEAD; write src/objects/x x");
    assert_ne!(files.ledger.close(Closing::Stopped).conflicts, []);
    assert!(!bench.work.join("src/HEAD").is_file());
}

#[test]
fn no_call_destroys_a_file_that_another_moved_into_the_place_of_its_own() {
    for (last_step, closing) in [("mkdir m", Closing::Stopped), ("rm new", Closing::Succeeded)] {
        let bench = Bench::new();
        let files = bench.call();
        must(&files, "write new decoy; touch new");
        bench.run("touch a; mv a new");
        must(&files, last_step);
        let effects = files.ledger.close(closing);
        assert_eq!(fs::read_to_string(&effects.set_aside[0].1).unwrap(), "first", "{last_step}");
    }
}

#[test]
fn each_file_that_others_move_to_one_path_is_set_aside() {
    let bench = Bench::new();
    let files = bench.call();
    for moved in ["a", "d/a"] {
        must(&files, "write new draft");
        bench.run(&format!("mv {moved} new"));
    }
    must(&files, "write new last");
    let copies = files.ledger.close(Closing::Succeeded).set_aside;
    let contents: Vec<_> = copies.iter().map(|(_, copy)| fs::read_to_string(copy).unwrap()).collect();
    assert_eq!(contents, ["first", "third"]);
}

#[test]
fn a_chosen_mode_outlasts_a_write_and_a_rename() {
    for steps in ["chmod 640 a; append a more; mv a b", "link a twin; chmod 640 a; append a more; mv a b"] {
        let (real, dry) = (Bench::new(), Bench::new());
        real.run(steps);
        assert_eq!(real.snapshot()[Path::new("b")].0, 0o100640, "{steps}");
        dry.rehearse(steps);
        assert!(dry.apply().unwrap());
        dry.assert_is(&real.snapshot(), steps);
    }
}

#[test]
fn a_dry_run_lists_what_changed_in_a_folder_that_was_moved_away_and_back() {
    let bench = Bench::new();
    let effects = bench.rehearse("mv d away; write away/new x; append away/e/b more; rm away/a; mv away d");
    let changed = Vec::from_iter(effects.changes.into_iter().map(|it| it.path));
    assert_eq!(changed, ["d/a", "d/e/b", "d/new"].map(|path| bench.work.join(path)));
}

#[test]
fn a_dry_run_is_not_applied_over_a_later_change_or_against_the_rules() {
    for path in ["a", "new", "d/a"] {
        let bench = Bench::new();
        bench.rehearse("write first x; write a changed; write new x; rm d/a");
        let edited = bench.write(path, "the user's").snapshot();
        assert!(!bench.apply().unwrap());
        bench.assert_is(&edited, path);
    }
    let bench = Bench::new();
    bench.rehearse("write a changed; write e/HEAD ref");
    bench.run("mkdir e/objects; mkdir e/refs");
    let before = bench.snapshot();
    assert!(matches!(bench.apply(), Err(Error::Refused(_))));
    bench.assert_is(&before, "refused");
}
