//! The library's side: plans, clashes and drift, in a project that is not the working directory.

use wasm_skill::project::{Clash, Drift, Project, Source};
use wasm_skill::{Error, ScriptStatus};

use super::refusals::assert_untouched;
use super::{NOTES, published, url};
use crate::support::World;

fn project(world: &World) -> Project {
    Project::new(&world.host(), world.path("work")).unwrap()
}

#[tokio::test]
async fn a_plan_says_what_is_asked_and_changes_nothing_until_it_is_committed() {
    let world = published();
    let project = project(&world);
    let plan = project.add(Source::new("../skills")).await.unwrap();
    let [notes, other] = [0, 1].map(|index| plan.skills()[index].review.clone().unwrap());
    assert!(notes.asks.iter().any(|ask| ask.contains("OLD")), "{notes:?}");
    assert!(notes.grants.needs().contains(&wasm_skill::Need::HostVariable("OLD".into())), "{notes:?}");
    assert_eq!(other.diagnosis.scripts[0].status, ScriptStatus::CannotRun);
    drop(plan);
    assert_untouched(&world);

    // Two at once, on other threads: neither clears the other's staging folder, or loses its entry.
    let add = |name: &str| {
        let (project, source) = (project.clone(), Source::new(url(&world)).skill(name));
        tokio::spawn(async move { project.add(source).await.unwrap() })
    };
    let (one, two) = (add("notes"), add("other"));
    let (one, two) = (one.await.unwrap(), two.await.unwrap());
    let (one, two) = tokio::join!(one.commit(), two.commit());
    assert_eq!([one.unwrap().names, two.unwrap().names], [["notes"], ["other"]]);
    assert!(project.verify().await.unwrap().is_empty());
    assert!(project.remove(&[]).await.unwrap().is_empty() && world.has(NOTES));
}

#[tokio::test]
async fn an_edit_after_the_plan_is_not_lost_without_force() {
    let world = published();
    let project = project(&world);
    project.add(Source::new("../skills/notes")).await.unwrap().commit().await.unwrap();
    world.write("skills/notes/hello.sh", "echo two\n");
    let plan = project.update(&[]).await.unwrap();
    assert_eq!(plan.skills()[0].clash, None);
    let file = format!("{NOTES}/hello.sh");
    world.write(&file, "mine");
    assert!(matches!(plan.commit().await, Err(Error::Invalid(_))));
    assert_eq!(world.read(&file), "mine");
    assert!(matches!(&project.verify().await.unwrap()[..], [Drift::Changed { name, .. }] if name == "notes"));

    let plan = project.force(true).update(&[]).await.unwrap();
    assert!(matches!(plan.skills()[0].clash, Some(Clash::Edited { .. })));
    plan.commit().await.unwrap();
    assert_eq!(world.read(&file), "echo two\n");
}

#[tokio::test]
async fn an_old_plan_does_not_take_back_a_later_update() {
    let world = published();
    let project = project(&world);
    project.add(Source::new("../skills/notes")).await.unwrap().commit().await.unwrap();
    world.write("skills/notes/hello.sh", "echo two\n");
    let old = project.update(&[]).await.unwrap();
    world.write("skills/notes/hello.sh", "echo three\n");
    project.update(&[]).await.unwrap().commit().await.unwrap();
    assert!(matches!(old.commit().await, Err(Error::Invalid(_))));
    assert_eq!(world.read(&format!("{NOTES}/hello.sh")), "echo three\n");
}
