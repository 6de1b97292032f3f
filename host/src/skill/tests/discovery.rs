use super::{Root, names};
use crate::skill::{Catalog, SkillError};

fn causes(catalog: &Catalog) -> Vec<&SkillError> {
    catalog.skipped().iter().map(|skipped| &skipped.cause).collect()
}

#[test]
fn nested_skills_are_found_even_below_a_broken_one() {
    let root = Root::new();
    root.skill("b", "One", "");
    root.skill("b/parts/c", "One", "");
    root.skill("broken/.hidden/a", "One", "");
    root.skill("target", "One", "");
    root.skill("b/node_modules/dependency", "One", "");
    let broken = root.write("broken/SKILL.md", "no front matter");
    root.write("lower/skill.md", "---\nname: lower\ndescription: One\n---\n");

    let catalog = Catalog::discover(&[root.path.join("missing"), root.path.clone()]);
    assert_eq!(names(catalog.skills()), ["a", "b", "c", "lower", "target"]);
    assert_eq!(catalog.skipped().iter().map(|skipped| &skipped.path).collect::<Vec<_>>(), [&broken]);
    assert!(catalog.get("lower").unwrap().warnings()[0].contains("must be named SKILL.md"));
}

#[test]
fn the_earlier_root_wins_with_a_warning() {
    let root = Root::new();
    root.skill("z/deep/mail", "Project", "");
    root.skill("a/mail", "Home", "");
    let catalog = Catalog::discover(&[root.path.join("z"), root.path.join("a"), root.path.join("z")]);
    let skill = catalog.get("mail").unwrap();
    assert_eq!(skill.description(), "Project");
    assert!(skill.warnings()[0].ends_with("a/mail"), "{:?}", skill.warnings());
    assert!(matches!(causes(&catalog)[..], [SkillError::Shadowed { by, .. }] if by == skill.dir()));
}

#[test]
fn a_copy_does_not_hide_the_skill_whose_folder_has_the_name() {
    let root = Root::new();
    root.write("backup/SKILL.md", "---\nname: mail\ndescription: Old\n---\n");
    root.skill("mail", "New", "");
    assert_eq!(root.catalog().get("mail").unwrap().description(), "New");
}

#[test]
fn a_folder_past_the_depth_limit_is_reported() {
    let root = Root::new();
    root.skill(&format!("{}near", "d/".repeat(11)), "One", "");
    root.skill(&format!("{}far", "d/".repeat(12)), "One", "");
    let catalog = root.catalog();
    assert_eq!(names(catalog.skills()), ["near"]);
    assert!(matches!(causes(&catalog)[..], [SkillError::Limit { path, .. }] if path.ends_with("far")));
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_never_into_the_rest_of_the_disk() {
    let root = Root::new();
    root.write("store/mail-2/SKILL.md", "---\nname: mail\ndescription: One\n---\n");
    root.skill("collection/notes", "One", "");
    root.skill("elsewhere/private", "One", "");
    root.link("skills/mail", "../store/mail-2");
    root.link("skills/more", "../collection");
    root.link("skills/loop", ".");
    root.link("skills/up", "..");
    root.link("store/mail-2/data", "../../elsewhere");
    root.link("skills/gone", "nowhere");

    let catalog = Catalog::discover(&[root.path.join("skills")]);
    assert_eq!(names(catalog.skills()), ["mail", "notes"]);
    assert_eq!(catalog.skills()[0].dir(), root.path.join("store/mail-2"));
    assert_eq!(catalog.skills()[0].warnings(), [""; 0]);
    assert!(matches!(causes(&catalog)[..], [SkillError::BrokenLink { path, .. }] if path.ends_with("gone")));
}

#[cfg(unix)]
#[test]
fn a_link_to_a_skills_file_yields_to_the_folder_with_the_scripts() {
    let root = Root::new();
    let original = root.skill("team/tools/mail", "One", "");
    root.link("mail/SKILL.md", "../team/tools/mail/SKILL.md");
    let catalog = root.catalog();
    assert_eq!(catalog.get("mail").unwrap().dir(), original.dir());
    assert!(catalog.skipped().is_empty());
}

#[cfg(unix)]
#[test]
fn pipes_devices_and_folders_are_not_opened() {
    let root = Root::new();
    root.skill("good", "One", "");
    root.write("folder/SKILL.md/inner", "");
    root.link("device/SKILL.md", "/dev/zero");
    let pipe = root.write("pipe/other", "").with_file_name("SKILL.md");
    #[expect(clippy::disallowed_methods, reason = "a test's own tool")]
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(mkfifo.arg(pipe).status().unwrap().success());
    let catalog = root.catalog();
    assert_eq!(names(catalog.skills()), ["good"]);
    assert_eq!(causes(&catalog).iter().filter(|cause| matches!(cause, SkillError::NotAFile { .. })).count(), 3);
}
