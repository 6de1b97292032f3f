//! Seeded properties of the front-matter reader.

use fastrand::Rng;

use super::Root;
use crate::fuzz;
use crate::skill::{Skill, validate};

#[test]
fn fuzzed_files_load_with_a_description_or_are_refused_by_name() {
    let samples = [
        "---\nname: mail\ndescription: Sorts mail: fast # and well\nallowed-tools: a, b\n---\n[x](a.md#b) `scripts/a.py`\n",
        "---\nname: \"mail\"\ndescription: >-\n  One\n\n  two\nmetadata:\n  a: &x [1, {b: 2}]\n  c: *x\n---\n{baseDir}/a\n",
        "\n---\n\tName: 'mail'\ndescription: |\n  One\nmore\ndisable-model-invocation: yes\n...\n```sh\npython ./a.py\n```",
        "---\n{\"name\": \"mail\", \"description\": \"One\\u00e9\"}\n---\n",
    ];
    let root = Root::new();
    fuzz::text(2_000, &samples, |text| {
        let folder = root.write("mail/SKILL.md", text).with_file_name("");
        let is_valid = validate(&folder, |_| Ok(())).is_empty();
        match Skill::open(&folder) {
            Ok(skill) => {
                assert!(!skill.name().is_empty() && !skill.description().trim().is_empty());
                assert!(!is_valid || skill.warnings().is_empty());
            }
            Err(error) => assert!(!is_valid && error.to_string().contains("SKILL.md")),
        }
    });
}

#[test]
fn fuzzed_descriptions_that_yaml_wrote_read_back_however_the_file_is_saved() {
    let root = Root::new();
    fuzz::text(2_000, &["Sorts mail: fast # and \"well\"", "One\n---\n- two\n\n  three"], |description| {
        let description = description.trim();
        if description.is_empty() || description.contains(|c| c != '\n' && crate::skill::markup::is_hidden(c)) {
            return;
        }
        let fields = serde_yaml::to_string(&serde_json::json!({"name": "mail", "description": description})).unwrap();
        let text = format!("---\n{fields}---\n");
        let saved = match Rng::with_seed(text.len() as u64).u8(..3) {
            0 => text.into_bytes(),
            1 => format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        };
        let skill = Skill::open(&root.write("mail/SKILL.md", saved).with_file_name("")).unwrap();
        assert_eq!(skill.description(), description);
    });
}
