//! The specification's rules for each field, and what loading does when one is broken.

use unicode_normalization::UnicodeNormalization;

use super::SkillError;
use super::discovery::{Location, SKILL_FILE};
use super::front_matter::{ALLOWED_TOOLS, COMPATIBILITY, DESCRIPTION, DISABLE_MODEL, Fields, NAME};
use super::markup::{excerpt, is_hidden};
use super::problem::{Findings, Severity};

const MAX_NAME_CHARS: usize = 64;
pub(super) const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_COMPATIBILITY_CHARS: usize = 500;
/// The longest file name on common systems.
const MAX_USABLE_NAME_BYTES: usize = 255;

pub(super) struct Header {
    pub name: String,
    pub description: String,
    pub model_invocable: bool,
}

pub(super) fn apply(location: &Location, fields: &Fields, findings: &mut Findings) -> Result<Header, SkillError> {
    if location.file_name != SKILL_FILE {
        findings.breach(format!("the file must be named {SKILL_FILE}, not {}", location.file_name.display()));
    }
    let name = name(location, fields.get(NAME).map_or("", String::as_str), findings);

    if let Some(compatibility) = fields.get(COMPATIBILITY) {
        check_length(COMPATIBILITY, compatibility, MAX_COMPATIBILITY_CHARS, findings);
        if compatibility.is_empty() {
            findings.breach("`compatibility` is empty; fill it in or remove it");
        }
    }
    // A comma inside parentheses belongs to a tool's pattern.
    let outside_parentheses =
        |tools: &str| tools.split(')').any(|part| part.split('(').take(1).any(|s| s.contains(',')));
    if fields.get(ALLOWED_TOOLS).is_some_and(|tools| !tools.starts_with('[') && outside_parentheses(tools)) {
        findings.for_author(Severity::Warning, "`allowed-tools` should be separated by spaces, not commas");
    }
    let model_invocable = fields.get(DISABLE_MODEL).is_none_or(|value| !disables_model(value, findings));

    let description = fields.get(DESCRIPTION).filter(|description| !description.is_empty());
    let description = description.ok_or_else(|| SkillError::NoDescription { path: location.file() })?;
    check_length(DESCRIPTION, description, MAX_DESCRIPTION_CHARS, findings);
    Ok(Header { name, description: description.clone(), model_invocable })
}

fn name(location: &Location, written: &str, findings: &mut Findings) -> String {
    let name = if is_usable(written) {
        written.to_owned()
    } else {
        findings.breach(if written.is_empty() {
            "`name` is missing, so the folder's name is used".into()
        } else {
            format!("`{}` cannot serve as a name, so the folder's name is used", excerpt(written, MAX_NAME_CHARS))
        });
        let folder = location.found_as.replace(is_unusable, "-");
        if is_usable(&folder) { folder } else { "skill".into() }
    };

    let normal = || name.nfkc();
    check_length(NAME, &name, MAX_NAME_CHARS, findings);
    if !normal().all(|c| c == '-' || (c.is_alphanumeric() && !c.is_uppercase())) {
        findings.breach(format!("the name `{name}` may hold only lower-case letters, digits and hyphens"));
    }
    if name.starts_with('-') || name.ends_with('-') || name.contains("--") {
        findings.breach(format!("the name `{name}` must not start or end with a hyphen, or have two in a row"));
    }
    if name == written && !location.is_named(&name) {
        findings.breach(format!("the name `{name}` must match the folder's name, `{}`", location.found_as));
    }
    name
}

/// Names end up in paths, markup and terminals, so leniency stops at what could change those.
fn is_usable(name: &str) -> bool {
    !name.trim_matches('.').is_empty() && name.len() <= MAX_USABLE_NAME_BYTES && !name.contains(is_unusable)
}

fn is_unusable(c: char) -> bool {
    is_hidden(c) || matches!(c, '/' | '\\' | '<' | '>' | '"' | '\n' | '\t')
}

fn check_length(field: &str, value: &str, limit: usize, findings: &mut Findings) {
    let length = value.chars().count();
    if length > limit {
        findings.breach(format!("`{field}` has {length} characters; shorten it to {limit}"));
    }
}

fn disables_model(value: &str, findings: &mut Findings) -> bool {
    findings.for_author(
        Severity::Warning,
        format!("`{DISABLE_MODEL}` is honoured here, but is not in the specification and other hosts may refuse it"),
    );
    match value.to_ascii_lowercase().as_str() {
        "false" | "no" | "off" | "0" => false,
        "true" | "yes" | "on" | "1" => true,
        _ => {
            findings.breach(format!("`{DISABLE_MODEL}` must be true or false; it is taken as true"));
            true
        }
    }
}
