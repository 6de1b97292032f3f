//! A skill's data folder.

use wasm_skill::Io;

use crate::support::World;

const COUNT: &str = "echo x >> $XDG_STATE_HOME/count; wc -l < $XDG_STATE_HOME/count";

fn two_skills() -> World {
    let world = World::new();
    world.skill("one", &[]).skill("two", &[]);
    world
}

#[test]
fn it_lasts_is_the_skill_s_alone_and_can_be_cleared() {
    let world = two_skills();
    for (skill, flag, count) in
        [("one", "--offline", 1), ("one", "--dry-run", 2), ("one", "--offline", 2), ("two", "--offline", 1)]
    {
        world.run(&["sh", skill, flag, "-c", COUNT]).prints(&format!("{count}\n"));
    }
    let real = world.run(&["data", "one", "--json"]).json()[0]["path"].as_str().unwrap().to_owned();
    world.run(&["sh", "two", "-c", &format!("echo ran; cat {real}/state/count")]).exits(1).shows("ran");
    world.run(&["sh", "-c", "echo ran; cat /skill-data/state/count"]).exits(1).shows("ran");

    world.run(&["data", "one", "--clear"]).ok().shows("deleted");
    world.run(&["sh", "one", "-c", COUNT]).prints("1\n");
    world.run(&["sh", "two", "-c", COUNT]).prints("2\n");
}

#[test]
fn the_quota_counts_what_earlier_calls_left() {
    let world = two_skills();
    let fill = |name: &str, size: &str| {
        world.run(&["sh", "one", "--max-data", size, "-c", &format!("head -c 600000 /dev/zero > /skill-data/{name}")])
    };
    fill("a", "1MiB").ok();
    fill("b", "1MiB").exits(2).says("--max-data");
    world.write("work/large", vec![0; 600_000]);
    world.run(&["sh", "one", "--max-data", "1MiB", "-c", "mv large /skill-data/"]).exits(1).says("--max-data");
    assert!(world.has("work/large"));
    fill("b", "2MiB").ok();
}

#[tokio::test]
async fn an_application_s_users_share_none() {
    let world = two_skills();
    let host = world.host();
    for (owner, count) in [(Some("a"), 1), (Some("b"), 1), (Some("a"), 2), (None, 1), (None, 1)] {
        let session =
            host.session(owner.into_iter().fold(world.policy(), |it, owner| it.data_owner(owner))).build().unwrap();
        let outcome = session.shell(Some(&session.skill("one").unwrap()), COUNT, Io::capture()).await.unwrap();
        assert_eq!(outcome.stdout, format!("{count}\n").as_bytes(), "{owner:?}");
    }
}
