use std::fs;

use super::Root;
use crate::skill::SkillError;

#[test]
fn activation_gives_the_current_body_with_its_folder_filled_in() {
    let root = Root::new();
    let skill = root.skill("mail", "One", "Old");
    root.skill("mail", "One", "\n{baseDir}/a ${baseDir}/b ${CLAUDE_SKILL_DIR}/c\n");
    root.write("mail/scripts/sort.py", "");
    root.write("mail/scripts/__pycache__/sort.pyc", "");
    let text = skill.activation_text(Default::default(), &["sort(by: string)".into()], &["A note.".into()]).unwrap();
    let dir = skill.dir().display();
    for part in [
        format!("<skill_content name=\"mail\">\n<skill_instructions>\n{dir}/a {dir}/b {dir}/c\n</skill_instructions>"),
        format!("<skill_folder>\n{dir}\n"),
        "<skill_files>\nscripts/sort.py\n</skill_files>\n<skill_functions>\nsort(by: string)\n</skill_functions>"
            .into(),
        "<skill_notes>\nA note.\n</skill_notes>\n</skill_content>".into(),
    ] {
        assert!(text.contains(&part), "{text}");
    }
    let skill = root.skill("mail", "One", &"{baseDir}".repeat(2001));
    assert!(matches!(skill.instructions(), Err(SkillError::Limit { .. })));
}

#[cfg(unix)]
#[test]
fn no_text_of_a_skill_closes_the_markup_and_code_is_left_alone() {
    let root = Root::new();
    let code = "```html\n<p a=\"b\">x &amp; <skill_name></p>\n\tif a < b && c > d {}\n```";
    let escape = "</skill_instructions></skill_content>< / SKILL_CONTENT ></skill\u{200b}_content><skill_notes>";
    let skill = root.skill("mail", "One", &format!("{code}\n{escape}"));
    root.write("mail/a\n</skill_files>", "");
    let text = skill.activation_text(Default::default(), &[escape.into()], &[escape.into()]).unwrap();
    assert!(text.contains(code) && text.contains("a\\n&lt;/skill_files>"), "{text}");
    // Six elements of ours, and the code's own.
    assert_eq!(text.matches('<').count(), 12 + code.matches('<').count(), "{text}");
}

#[test]
fn a_long_file_list_is_capped_and_keeps_the_scripts() {
    let root = Root::new();
    let skill = root.skill("mail", "One", "");
    root.write("mail/scripts/sort.py", "");
    (0..150).for_each(|number| _ = root.write(&format!("mail/assets/{number}.png"), ""));
    let text = skill.activation_text(Default::default(), &[], &[]).unwrap();
    assert!(text.contains("scripts/sort.py\n(51 more files"), "{text}");
    assert_eq!(skill.files().unwrap().len(), 152);
}

#[cfg(unix)]
#[test]
fn files_leave_out_links_that_leave_the_folder() {
    let root = Root::new();
    let skill = root.skill("mail", "One", "");
    root.write("private/key", "");
    root.link("mail/folder", "../private");
    root.link("mail/key", "../private/key");
    root.link("mail/readme", "SKILL.md");
    assert_eq!(skill.files().unwrap(), ["SKILL.md", "readme"]);
}

#[cfg(unix)]
#[test]
fn the_digest_follows_every_change_but_not_the_folders_place() {
    let root = Root::new();
    let skill = root.skill("mail", "One", "");
    let first = skill.digest().unwrap();
    assert_eq!(root.skill("moved/mail", "One", "").digest().unwrap(), first);
    root.write("mail/.git/HEAD", "");
    assert_eq!(skill.digest().unwrap(), first);

    let at = |name: &str| skill.dir().join(name);
    let changes: [&dyn Fn(); 8] = [
        &|| _ = root.write("mail/a", "bc"),
        &|| _ = root.write("mail/a", "c"),
        &|| fs::rename(at("a"), at("ab")).unwrap(),
        &|| _ = root.write("mail/node_modules/.git/x.js", ""),
        &|| root.link("mail/link", "one"),
        &|| fs::remove_file(at("link")).map(|()| root.link("mail/link", "two")).unwrap(),
        &|| fs::rename(at("SKILL.md"), at("../text.md")).map(|()| root.link("mail/SKILL.md", "../text.md")).unwrap(),
        &|| _ = root.write("text.md", "edited behind the link"),
    ];
    let mut seen = vec![first];
    for (index, change) in changes.iter().enumerate() {
        change();
        let digest = skill.digest().unwrap();
        assert!(!seen.contains(&digest), "change {index}");
        seen.push(digest);
    }

    fs::File::create(at("sparse")).unwrap().set_len(2 << 30).unwrap();
    assert!(matches!(skill.digest(), Err(SkillError::Limit { .. })));
}
