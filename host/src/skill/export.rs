//! The whole front matter as JSON, for those who pass a skill on.

use serde_json::Value;

use super::problem::Findings;
use super::{Skill, SkillError, document, front_matter, yaml};

impl Skill {
    /// Every field as YAML reads it, with none of discovery's leniency.
    pub(crate) fn front_matter_as_json(&self) -> Result<Value, SkillError> {
        let (file, findings) = (&self.0.file, &mut Findings::default());
        let text = document::front_matter(file, findings)?;
        // For its limits: the file may have changed since discovery.
        front_matter::parse(file, &text, findings)?;
        yaml::to_json(&text).map_err(|reason| SkillError::front_matter(file, reason))
    }
}
