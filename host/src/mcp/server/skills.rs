//! The skills extension (SEP-2640): each skill's files as `skill://NAME/PATH` resources, with their digests.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{self, ListSkillsResult, Resource, SKILL_MD, SkillResource, SkillResources};

use super::results::MAX_RESOURCE_BYTES;
use crate::host::read_in;
use crate::policy::{Access, protected};
use crate::{Catalog, Error, Skill};

const SCHEME: &str = "skill://";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'/');
/// Listing a skill reads all its files.
const PAGE: usize = 50;
const MAX_SKILL_BYTES: u64 = 64 << 20;

pub(super) fn resources(catalog: &Catalog) -> Vec<Resource> {
    let resource = |skill: &Skill| {
        let resource = Resource::new(uri(skill, SKILL_MD), skill.name());
        resource.with_description(skill.description()).with_mime_type("text/markdown")
    };
    offered(catalog).map(resource).collect()
}

/// The cursor is the name of the last skill before the page, so it stays good when skills come and go.
pub(super) fn page(catalog: &Catalog, cursor: &str) -> ListSkillsResult {
    let rest: Vec<_> = offered(catalog).filter(|skill| skill.name() > cursor).collect();
    let entries = rest.iter().take(PAGE).map(|skill| entry(skill).inspect_err(|error| tracing::warn!("{error}")));
    let mut page = ListSkillsResult::with_all_items(entries.flatten().collect());
    page.next_cursor = (rest.len() > PAGE).then(|| rest[PAGE - 1].name().to_owned());
    page
}

pub(super) fn get(catalog: &Catalog, uri: &str) -> Result<model::Skill, Error> {
    Some(entry(locate(catalog, uri)?.0)?).filter(|entry| entry.uri == uri).ok_or_else(|| missing(uri))
}

pub(super) fn read(catalog: &Catalog, uri: &str) -> Result<Vec<u8>, Error> {
    let (skill, file) = locate(catalog, uri)?;
    if !files(skill)?.contains(&file) {
        return Err(missing(uri));
    }
    content(skill, &file)
}

/// Models read resources, so a skill that is hidden from them is left out.
fn offered(catalog: &Catalog) -> impl Iterator<Item = &Skill> {
    catalog.skills().iter().filter(|skill| skill.model_invocable())
}

fn uri(skill: &Skill, file: &str) -> String {
    format!("{SCHEME}{}/{}", utf8_percent_encode(skill.name(), ESCAPED), utf8_percent_encode(file, ESCAPED))
}

fn locate<'a>(catalog: &'a Catalog, uri: &str) -> Result<(&'a Skill, String), Error> {
    let find = || {
        let decoded = percent_decode_str(uri.strip_prefix(SCHEME)?).decode_utf8().ok()?;
        let (name, file) = decoded.split_once('/')?;
        Some((offered(catalog).find(|skill| skill.name() == name)?, file.to_owned()))
    };
    find().ok_or_else(|| missing(uri))
}

fn missing(uri: &str) -> Error {
    Error::NotFound(format!("there is no resource {uri:?}"))
}

/// Without what holds credentials, such as an `.env` beside the scripts.
fn files(skill: &Skill) -> Result<Vec<String>, Error> {
    let mut files = skill.files()?;
    files.retain(|file| file.split('/').all(|name| protected::by_name(name) != Access::None));
    Ok(files)
}

fn content(skill: &Skill, file: &str) -> Result<Vec<u8>, Error> {
    let action = format!("read {file} of the skill {}", skill.name());
    read_in(skill.dir(), Path::new(file), MAX_RESOURCE_BYTES).map_err(Error::io(action))
}

/// Clients check an entry against the files, so what the host reads only by being lenient cannot be one.
fn entry(skill: &Skill) -> Result<model::Skill, Error> {
    let unfit = |why: &dyn std::fmt::Display| {
        Error::NotFound(format!("{} is offered as a tool, but not through the skills extension: {why}", skill.name()))
    };
    let front_matter = skill.front_matter_as_json().map_err(|error| unfit(&error))?;
    let front_matter = serde_json::from_value(front_matter).map_err(|error| unfit(&error))?;
    let (mut resources, mut size) = (Vec::new(), 0);
    for file in files(skill)? {
        let bytes = content(skill, &file).map_err(|error| unfit(&error))?;
        size += bytes.len() as u64;
        if size > MAX_SKILL_BYTES {
            return Err(unfit(&format_args!("it holds more than {} MiB", MAX_SKILL_BYTES >> 20)));
        }
        resources.push(SkillResource::from_bytes(uri(skill, &file), &bytes));
    }
    let entry = model::Skill::new(uri(skill, SKILL_MD), front_matter, SkillResources::Files(resources));
    entry.validate().map_err(|error| unfit(&error))?;
    Ok(entry)
}
