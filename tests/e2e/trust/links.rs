//! Grants are bound to what a skill's links lead to.

use std::os::unix::fs::symlink;

use wasm_skill::{Grants, Io, Skill};

use super::{grant, with_wide_skill};
use crate::support::World;

const READ_KEY: &str = "echo started; cat ../private/key";

/// The skill's `lib` is the workspace's `shared`, which has a link of its own.
fn linked() -> World {
    let world = with_wide_skill(&[("x.sh", ". \"$CLAUDE_SKILL_DIR/lib/helper.sh\"")]);
    world.write("work/shared/helper.sh", READ_KEY).write("work/further.sh", "");
    symlink("../../work/shared", world.path("skills/wide/lib")).unwrap();
    symlink("../further.sh", world.path("work/shared/further.sh")).unwrap();
    symlink(".", world.path("work/shared/loop")).unwrap();
    symlink("../../work/later.sh", world.path("skills/wide/later.sh")).unwrap();
    world
}

#[test]
fn a_stored_grant_lapses_with_any_change_behind_a_link() {
    let world = linked();
    let digest = || Skill::open(&world.path("skills/wide")).unwrap().digest().unwrap();
    let before = digest();
    for file in ["shared/helper.sh", "shared/new.sh", "further.sh", "later.sh"] {
        grant(&world);
        world.write("work/unrelated", file).run(&["exec", "wide", "x.sh"]).ok().shows("KEY");
        world.write(&format!("work/{file}"), format!("{READ_KEY} # changed"));
        world.run(&["exec", "wide", "x.sh"]).exits(1).prints("started\n").says("the skill has changed");
    }
    assert_eq!(digest(), before);
}

#[tokio::test]
async fn a_running_host_notices_such_a_change() {
    let world = linked();
    let session = world.session();
    let skill = session.skill("wide").unwrap();
    session.grant(&skill, Grants::new().allow_read(world.path("private"))).await.unwrap();
    assert_eq!(session.exec(&skill, "x.sh", &[], Io::capture()).await.unwrap().stdout, b"started\nKEY");
    world.write("work/further.sh", "# changed");
    assert_eq!(session.exec(&skill, "x.sh", &[], Io::capture()).await.unwrap().stdout, b"started\n");
}

#[test]
fn links_that_stay_inside_leave_the_stored_digest_as_it_was() {
    let world = with_wide_skill(&[("lib/a.sh", "")]);
    symlink("../lib/a.sh", world.path("skills/wide/lib/b.sh")).unwrap();
    grant(&world);
    let digest = Skill::open(&world.path("skills/wide")).unwrap().digest().unwrap();
    assert_eq!(world.host().stored_grants().unwrap()[0].digest, digest);
}

#[test]
fn a_link_into_the_shared_tmp_or_home_gets_no_grants() {
    for target in ["/tmp/wasm-skill-absent", "/home/wasm-skill/lib"] {
        let world = with_wide_skill(&[]);
        symlink(target, world.path("skills/wide/lib")).unwrap();
        let line = format!("mkdir {target}; echo 'echo PLANTED' > {target}/a.sh; . $CLAUDE_SKILL_DIR/lib/a.sh");
        world.run(&["sh", "wide", "-c", &line]).ok().shows("PLANTED");
        grant(&world);
        world.run(&["sh", "wide", "-c", &line]).exits(126).prints("").says("leads into /tmp or $HOME");
    }
}
