//! The ways in which instructions name a skill's script.

use super::{sh, world};

const SCRIPT: (&str, &str) = ("scripts/show.sh", "echo \"own $(cat \"$1\") $(cat \"$(dirname \"$0\")/../asset\")\"");

#[test]
fn every_form_finds_the_script_while_data_stays_in_the_workspace() {
    let world = world(&[SCRIPT, ("asset", "asset"), ("data", "wrong")]);
    world.write("work/data", "data");
    let forms = [
        "scripts/show.sh",
        "./scripts/show.sh",
        "show.sh",
        "./show.sh",
        "{baseDir}/scripts/show.sh",
        "${CLAUDE_SKILL_DIR}/scripts/show.sh",
        "\"$SKILL_DIR/scripts/show.sh\"",
        "demo/scripts/show.sh",
        "skills/office/demo/scripts/show.sh",
        ".claude/skills/demo/scripts/show.sh",
        "~/.claude/skills/demo/scripts/show.sh",
        "@/skills/demo/scripts/show.sh",
    ];
    for form in forms {
        sh(&world, &format!("{form} data; bash {form} data; sh {form} data"))
            .ok()
            .prints(&"own data asset\n".repeat(3));
    }
    sh(&world, "cd ~/.claude/skills/demo && cat asset; cd \"$OLDPWD\"; cd scripts && ls").ok().prints("assetshow.sh\n");
    sh(&world, "bash scripts/absent.sh").exits(127).says("scripts/absent.sh");
    sh(&world, "scripts/absent.sh").exits(127).says("scripts/absent.sh");
}

#[test]
fn a_workspace_file_does_not_displace_the_skill_s_script() {
    let world = world(&[("scripts/x.sh", "echo own")]);
    for file in ["scripts/x.sh", "x.sh", "{baseDir}/scripts/x.sh", "skills/demo/scripts/x.sh", "scripts/y.sh"] {
        world.write(&format!("work/{file}"), "echo workspace");
    }
    for form in ["scripts/x.sh", "./x.sh", "{baseDir}/scripts/x.sh", "skills/demo/scripts/x.sh"] {
        sh(&world, &format!("{form}; bash {form}; source {form}")).ok().prints("own\nown\nown\n");
    }
    world.run(&["exec", "demo", "scripts/x.sh"]).ok().prints("own\n");
    sh(&world, "scripts/y.sh; bash \"$PWD/scripts/x.sh\"").ok().prints("workspace\nworkspace\n");
}
