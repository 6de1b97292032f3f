//! The text that a model gets when a skill is activated.

use std::fmt::Write;

use super::placeholders::ARGUMENTS;
use super::{ComponentSources, Occasion, Skill, SkillError, markup};

const MAX_LISTED_FILES: usize = 100;

pub(super) fn text(
    skill: &Skill,
    occasion: Occasion<'_>,
    functions: &[String],
    notes: &[String],
) -> Result<String, SkillError> {
    let (instructions, mut notes) = (skill.instructions_for(occasion)?, notes.to_vec());
    if occasion.arguments.is_none() && instructions.contains(ARGUMENTS) {
        notes.push(format!("{ARGUMENTS} stands for what the user asked for. Put that in its place."));
    }
    let blocks = |entries: &[String]| entries.iter().map(|entry| markup::block(entry.trim_end())).collect::<Vec<_>>();
    let folder = markup::path(&skill.dir().to_string_lossy());
    let sections = [
        ("skill_instructions", markup::block(&instructions)),
        ("skill_folder", format!("{folder}\nThe skill's own files are in this folder, which is read-only.")),
        ("skill_files", file_list(skill, &instructions)?),
        ("skill_functions", blocks(functions).join("\n\n")),
        ("skill_notes", blocks(&notes).join("\n")),
    ];
    // A name never holds a quote or an angle bracket.
    let mut text = format!("<skill_content name=\"{}\">\n", skill.name());
    for (tag, content) in sections.iter().filter(|(_, content)| !content.is_empty()) {
        _ = writeln!(text, "<{tag}>\n{content}\n</{tag}>");
    }
    Ok(text + "</skill_content>")
}

fn file_list(skill: &Skill, instructions: &str) -> Result<String, SkillError> {
    let mut files = skill.files()?;
    files.retain(|file| skill.dir().join(file) != skill.0.file);
    let all = files.len();
    let sources = ComponentSources::among(&files);
    files.retain(|file| !is_for_others(file, &sources) || instructions.contains(file.as_str()));
    let unlisted = all - files.len();
    let more = files.len().saturating_sub(MAX_LISTED_FILES);
    // A big folder of assets must not crowd out the scripts.
    files.sort_by_cached_key(|file| (file.starts_with('.'), file.matches('/').count(), file.starts_with("assets/")));
    files.truncate(MAX_LISTED_FILES);
    files.sort();
    let mut lines: Vec<_> = files.iter().map(|file| markup::path(file)).collect();
    if more > 0 {
        lines.push(format!("({more} more files are not listed)"));
    }
    if unlisted > 0 {
        lines.push(format!("({unlisted} source, font or licence files are not listed)"));
    }
    Ok(lines.join("\n"))
}

/// Whether only the skill's author, its programs or a lawyer has a use for it.
fn is_for_others(file: &str, sources: &ComponentSources) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file).to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_licence = stem.split(['-', '_', '.']).any(|word| matches!(word, "license" | "licence" | "copying" | "ofl"));
    (is_licence && matches!(extension, "" | "md" | "txt") && !file.starts_with("references/"))
        || matches!(extension, "otf" | "ttc" | "ttf" | "woff" | "woff2")
        || file.ends_with("fonts/README.md")
        || file == "tests/cases.toml"
        || sources.holds(file)
}
