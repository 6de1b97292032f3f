//! Skills as the Agent Skills specification defines them: reading, finding, checking and presenting them.
//!
//! Nothing here touches Wasm. Everything that a skill says is untrusted.

mod activation;
mod catalog;
mod component_sources;
mod dialects;
mod discovery;
mod document;
mod error;
#[cfg(feature = "mcp")]
mod export;
mod folder;
mod front_matter;
mod links;
pub(crate) mod manifest;
mod markup;
mod placeholders;
mod problem;
mod prompt;
mod references;
pub(crate) mod roots;
mod rules;
mod search;
#[cfg(test)]
mod tests;
mod validate;
mod yaml;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use catalog::{Catalog, Skipped};
pub(crate) use component_sources::ComponentSources;
pub use error::SkillError;
pub(crate) use links::Links;
pub(crate) use placeholders::Occasion;
pub use problem::{Problem, Severity};
pub use prompt::CatalogStats;
pub(crate) use validate::validate;

use problem::Findings;

/// A skill's folder and what its front matter says. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Skill(Arc<Inner>);

#[derive(Clone, Debug)]
struct Inner {
    name: String,
    description: String,
    dir: PathBuf,
    /// `SKILL.md`, in the letter case that it has on disk.
    file: PathBuf,
    model_invocable: bool,
    warnings: Vec<String>,
}

impl Skill {
    /// Reads the front matter of the skill in `dir`, leniently: see [`Skill::warnings`].
    pub fn open(dir: &Path) -> Result<Skill, SkillError> {
        let location = discovery::locate(dir)?;
        Skill::load(&location, &mut Findings::default())
    }

    fn load(location: &discovery::Location, findings: &mut Findings) -> Result<Skill, SkillError> {
        let file = location.file();
        let front_matter = document::front_matter(&file, findings)?;
        let fields = front_matter::parse(&file, &front_matter, findings)?;
        let header = rules::apply(location, &fields, findings)?;
        Ok(Skill(Arc::new(Inner {
            name: header.name,
            description: header.description,
            dir: location.dir.clone(),
            file,
            model_invocable: header.model_invocable && !dialects::forbids_implicit_use(&location.dir, findings),
            warnings: findings.warnings(),
        })))
    }

    /// The name in the front matter, or the folder's where that is missing or unusable.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What the skill does and when to use it. Never empty.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// The skill's folder, as a canonical path.
    pub fn dir(&self) -> &Path {
        &self.0.dir
    }

    /// Where the skill breaks the specification, and how it was read all the same.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// False when `disable-model-invocation`, or `allow_implicit_invocation` in `agents/openai.yaml`, keeps
    /// the skill for the user to pick.
    pub fn model_invocable(&self) -> bool {
        self.0.model_invocable
    }

    /// The body as it is on disk now, with the folder in place of its placeholders.
    pub(crate) fn instructions(&self) -> Result<String, SkillError> {
        self.instructions_for(Occasion::default())
    }

    fn instructions_as_written(&self) -> Option<(&str, String)> {
        Some((self.description(), document::body(&self.0.file).ok()?.text))
    }

    fn instructions_for(&self, occasion: Occasion<'_>) -> Result<String, SkillError> {
        let body = document::body(&self.0.file)?.text;
        placeholders::fill(self, body.trim_start_matches('\n').trim_end(), occasion)
    }

    /// The skill's files as sorted relative paths with `/`, without build output and links that leave the folder.
    pub(crate) fn files(&self) -> Result<Vec<String>, SkillError> {
        folder::files(self.dir())
    }

    /// A BLAKE3 hash, in hex, of every path, content and link target in the folder, apart from its `.git`.
    pub fn digest(&self) -> Result<String, SkillError> {
        folder::digest(self.dir(), &self.0.file)
    }

    /// What grants are bound to: [`Skill::digest`], with the content behind any links that leave the folder.
    pub(crate) fn grant_digest(&self) -> Result<String, SkillError> {
        links::digest(self.dir(), &self.0.file)
    }

    /// A number that changes whenever that digest could have. It costs no reading, and means nothing to another process.
    pub(crate) fn stamp(&self) -> Result<u64, SkillError> {
        links::stamp(self.dir(), &self.0.file)
    }

    /// What `skill.toml` says now.
    pub(crate) fn manifest(&self) -> Result<manifest::Manifest, SkillError> {
        manifest::read(self.dir())
    }

    /// What the model gets on activation: instructions, folder, files, typed functions and the host's notes.
    pub(crate) fn activation_text(
        &self,
        occasion: Occasion<'_>,
        functions: &[String],
        notes: &[String],
    ) -> Result<String, SkillError> {
        activation::text(self, occasion, functions, notes)
    }
}
