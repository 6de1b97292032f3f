use super::Root;
use crate::skill::{Skill, SkillError};

const CLEAN: &str = "---\nname: mail\ndescription: Sorts mail.\n---\n# Steps\n";

fn open(content: impl AsRef<[u8]>) -> Result<Skill, SkillError> {
    let root = Root::new();
    root.write("mail/SKILL.md", content);
    Skill::open(&root.path.join("mail"))
}

fn with_fields(fields: &str) -> Result<Skill, SkillError> {
    open(format!("---\n{fields}\n---\n# Steps\n"))
}

/// `warning` is part of a warning that must be given; empty means none may be.
#[track_caller]
fn assert_reads(skill: Result<Skill, SkillError>, name: &str, description: &str, warning: &str) {
    let skill = skill.unwrap_or_else(|error| panic!("wanted {description:?}: {error}"));
    assert_eq!((skill.name(), skill.description()), (name, description));
    let warnings = skill.warnings().join("\n");
    assert!(warnings.contains(warning) && warnings.is_empty() == warning.is_empty(), "{description:?}: {warnings:?}");
}

#[track_caller]
fn assert_refused(skill: Result<Skill, SkillError>, cause: &str) {
    let message = skill.unwrap_err().to_string();
    assert!(message.contains("SKILL.md") && message.contains(cause), "{message}");
}

#[test]
fn valid_yaml_is_read_as_yaml_without_warnings() {
    for (written, read) in [
        ("'It''s: #1'", "It's: #1"),
        ("\"Tab\\there\" # why", "Tab\there"),
        ("|\n  One # two\n  ---\n  three", "One # two\n---\nthree"),
        (">-\n  One\n  two", "One two"),
        ("\n  One\n  two", "One two"),
        ("\n  # to do\n  One", "One"),
        ("\tC# and F#", "C# and F#"),
        ("!!str 12", "12"),
        ("1.10", "1.10"),
        ("&text Shared\nmetadata:\n  summary: *text", "Shared"),
        ("One\n# a comment\nversion: [1, {a: 2}]", "One"),
    ] {
        assert_reads(with_fields(&format!("name: mail\ndescription: {written}")), "mail", read, "");
    }
    for fields in ["{\"name\": \"mail\", \"description\": \"One\"}", "  name: mail\n  description: One"] {
        assert_reads(with_fields(fields), "mail", "One", "");
    }
}

#[test]
fn prose_that_yaml_refuses_or_cuts_is_read_as_written() {
    for written in [
        "Use when: asked",
        "Ends with:",
        "[Beta] Sorts mail",
        "[TODO: describe]",
        "{{summary}}",
        "**Sorts** mail",
        "*mail",
        "@mentions people",
        "`sort` for mail",
        "%s formats",
        "- sorts mail",
        "> sorts mail",
        "\"Inbox zero\" helper",
        "\"sort\" or \"file\"",
        "'Tis for mail",
        "!important mail first",
        "&more mail",
        "Posts to #general daily",
        "#1 mail sorter",
        "Fix: issue #12",
    ] {
        assert_reads(
            with_fields(&format!("name: mail\ndescription: {written}\nlicense: MIT")),
            "mail",
            written,
            "quotes",
        );
    }
}

#[test]
fn broken_quoting_and_indentation_are_recovered() {
    for (written, read) in [
        ("'It's mail'", "It's mail"),
        ("\"Say \"hi\" twice\"", "Say \"hi\" twice"),
        ("\"Reads C:\\Users\"", "Reads C:\\Users"),
        ("|\n\tOne\n\ttwo", "One two"),
        ("One\ntwo, see\nhttps://example.com", "One two, see https://example.com"),
        ("One\n  use when: two", "One use when: two"),
        ("\n  Use when: two", "Use when: two"),
        ("\"Tab\\there\"\nargument-hint: [a] [b]", "Tab\there"),
        ("One\nmetadata:\n\tauthor: me", "One"),
    ] {
        assert_reads(with_fields(&format!("name: mail\ndescription: {written}")), "mail", read, "YAML");
    }
    for fields in
        ["name:mail\ndescription:One", "name：mail\ndescription：One", "name:\u{a0}mail\ndescription:\u{a0}One"]
    {
        assert_reads(with_fields(fields), "mail", "One", "YAML");
    }
    assert_reads(with_fields("name: mail\ndescription:Use when: asked"), "mail", "Use when: asked", "YAML");
}

#[test]
fn nothing_is_dropped_silently() {
    for (fields, read, warning) in [
        ("description: Counts the # of mails", "Counts the", "comment"),
        ("description: Old\ndescription: New", "New", "more than once"),
        ("description: One\nName: Mail sorter", "One", ""),
        ("description: Posts to\n  #general", "Posts to #general", "quotes"),
        ("Description: One", "One", "spell it"),
        ("description: One\nUse when: asked", "One", "indent it"),
        ("description: One\nallowed-tools: [Read]", "One", "allowed-tools"),
        ("description: One\nmetadata:\n  tags: [a]", "One", "metadata"),
        ("description: One\ncompatibility:", "One", "compatibility"),
    ] {
        assert_reads(with_fields(&format!("name: mail\n{fields}")), "mail", read, warning);
    }
    let (longest, too_long) = ("字".repeat(1024), "x".repeat(9000));
    assert_reads(with_fields(&format!("name: mail\ndescription: {longest}")), "mail", &longest, "");
    assert_reads(with_fields(&format!("name: mail\ndescription: {too_long}")), "mail", &too_long, "9000 characters");
}

#[test]
fn names_keep_their_spelling_unless_it_is_unsafe() {
    for (written, read, warning) in [
        ("mail # mine", "mail", ""),
        ("1.10", "1.10", "lower-case"),
        ("true", "true", "folder"),
        ("0x1f", "0x1f", "folder"),
        ("My Mail", "My Mail", "lower-case"),
        ("a--b", "a--b", "hyphen"),
        ("null", "mail", "missing"),
        ("", "mail", "missing"),
        ("../../etc", "mail", "cannot serve"),
        ("..", "mail", "cannot serve"),
        ("a\"><b", "mail", "cannot serve"),
        ("\"a\\e[2J\"", "mail", "cannot serve"),
    ] {
        assert_reads(with_fields(&format!("name: {written}\ndescription: One")), read, "One", warning);
    }
    assert_eq!(Root::new().skill("邮件", "One", "").warnings(), [""; 0]);
}

#[test]
fn an_unclear_opt_out_hides_the_skill() {
    for (field, invocable) in [
        ("disable-model-invocation: false", true),
        ("disable-model-invocation: true", false),
        ("disable-model-invocation: \"True\"", false),
        ("disable_model_invocation: yes", false),
        ("disable-model-invocation: maybe", false),
        ("hint: a: b\ndisable-model-invocation: true # mine", false),
    ] {
        assert_eq!(with_fields(&format!("description: One\n{field}")).unwrap().model_invocable(), invocable, "{field}");
    }
}

#[test]
fn the_way_a_file_is_saved_does_not_change_it() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(to_bytes).collect();
    let saved: [(Vec<u8>, &str); 11] = [
        (format!("\u{feff}{CLEAN}").into(), ""),
        (utf16(u16::to_le_bytes), ""),
        (utf16(u16::to_be_bytes), ""),
        (CLEAN.replace('\n', "\r\n").into(), ""),
        (CLEAN.replace('\n', "\r").into(), ""),
        (CLEAN.replace("---", "--- \t").into(), ""),
        (format!("\n\n{CLEAN}").into(), "first line"),
        (format!("<!--\nLicence\n---\n-->\n# generated\n{CLEAN}").into(), "first line"),
        (CLEAN.replace("---\n#", "...\n#").into(), "exactly"),
        (CLEAN.replace("---", "-----").into(), "exactly"),
        (format!(" {CLEAN}").into(), "exactly"),
    ];
    for (content, warning) in saved {
        let root = Root::new();
        root.write("mail/SKILL.md", content);
        let skill = Skill::open(&root.path.join("mail"));
        assert_eq!(skill.as_ref().unwrap().instructions().unwrap(), "# Steps");
        assert_reads(skill, "mail", "Sorts mail.", warning);
    }
}

#[test]
fn a_refusal_names_the_cause() {
    assert_refused(open(""), "no front matter");
    assert_refused(open("# Mail\n\n---\n**Name**: mail\n\n---\n"), "no front matter");
    assert_refused(open("# Mail\nSorts mail.\n\n---\n"), "no front matter");
    assert_refused(open("---\nname: mail\ndescription: One\n"), "not closed");
    assert_refused(open("---\nname: mail\ndescription: One\n\n# Steps\nSort it.\n\n---\nMore"), "runs into");
    assert_refused(open(b"---\nname: mail\ndescription: caf\xe9\n---\n"), "line 3 is not UTF-8");
    assert_refused(open(CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), "UTF-8");
    assert_refused(with_fields("name: mail\n  description: One"), "line 3");
    for empty in ["", "name: mail", "description:", "description: null", "description: ' '", "description: # to do"] {
        assert_refused(with_fields(empty), "no description");
    }
}

#[test]
fn discovery_does_not_depend_on_the_body() {
    let root = Root::new();
    root.write("mail/SKILL.md", [CLEAN.as_bytes(), b"caf\xe9\n"].concat());
    let skill = Skill::open(&root.path.join("mail")).unwrap();
    assert!(matches!(skill.instructions(), Err(SkillError::Encoding { line: 6, .. })));
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_refused(open(format!("{CLEAN}{}", "x".repeat(1 << 20))), "1 MiB");
    assert_refused(with_fields(&format!("description: {}", "x".repeat(70_000))), "64 KiB");
    assert_refused(with_fields(&format!("description: One\na: {}", "[".repeat(60_000))), "500 opening brackets");
    assert_refused(with_fields(&format!("description: One\n{}", "a: b\n".repeat(256))), "256 fields");
}

#[test]
fn alias_bombs_and_deep_nesting_are_not_expanded() {
    let levels = (1..30).map(|n| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9)));
    let bomb = format!("l0: &l0 x\n{}", levels.collect::<String>());
    assert_reads(
        with_fields(&format!("name: mail\ndescription: One\n{bomb}metadata: *l29")),
        "mail",
        "One",
        "metadata",
    );
    assert_reads(with_fields("%TAG !e! long\n--- # start\nname: mail\ndescription: One"), "mail", "One", "%TAG");
    let deep = format!("name: mail\ndescription: One\ndeep:\n  {}x", "- ".repeat(20_000));
    assert_reads(with_fields(&deep), "mail", "One", "");
}
