//! What a skill's `skill.toml` asks for, in the terms of a policy.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use super::{Access, Grants, LimitChanges, Need};
use crate::Error;
use crate::skill::manifest::{self, Manifest, ManifestLimits, Workspace};
use crate::skill::{Problem, Skill, SkillError};

#[derive(Debug)]
pub(crate) struct Request {
    /// The most that the skill wants of the workspace.
    pub workspace: Access,
    /// With paths as the skill gave them, but for `~`.
    pub grants: Grants,
    /// Those above the defaults are also in `grants`.
    pub limits: LimitChanges,
}

impl Request {
    pub fn of(skill: &Skill) -> Result<Self, SkillError> {
        Self::from_manifest(skill.manifest()?)
            .map_err(|error| SkillError::Manifest { path: skill.dir().join(manifest::FILE), reason: error.to_string() })
    }

    fn from_manifest(manifest: Manifest) -> Result<Self, Error> {
        let limits = limits(&manifest.limits)?;
        let mut grants = Grants::of(limits.above_defaults().needs());
        for path in &manifest.read {
            grants = grants.allow_read(expand(path)?);
        }
        for path in &manifest.write {
            grants = grants.allow_write(expand(path)?);
        }
        for host in &manifest.hosts {
            grants = grants.allow_net(host)?;
        }
        for secret in &manifest.secrets {
            grants = grants.allow(Need::Secret(secret.parse()?))?;
        }
        for name in manifest.env {
            grants = grants.allow_env(variable(name)?);
        }
        for program in &manifest.programs {
            grants = grants.allow_run(program)?;
        }
        for requirement in &manifest.packages {
            grants = grants.allow(Need::of_requirement(requirement))?;
        }
        let workspace = match manifest.workspace {
            Workspace::None => Access::None,
            Workspace::Read => Access::Read,
            Workspace::Write => Access::Write,
        };
        Ok(Self { workspace, grants, limits })
    }
}

/// Checks skills strictly against the specification, with their `skill.toml` and the files that they refer to.
///
/// `path` is a `SKILL.md`, a skill's folder or a folder of skills; a folder is checked with every skill below it.
/// They are valid when no problem is a [`Severity::Error`](crate::Severity::Error).
pub fn validate(path: &Path) -> Vec<Problem> {
    crate::skill::validate(path, |skill| Request::of(skill).map(drop))
}

fn expand(path: &str) -> Result<PathBuf, Error> {
    if path.contains(['*', '$']) {
        return Err(Error::Invalid(format!(
            "{path}: a path has no patterns or variables; name the file or its folder"
        )));
    }
    let Ok(in_home) = Path::new(path).strip_prefix("~") else { return Ok(path.into()) };
    let home = std::env::home_dir().ok_or_else(|| Error::Invalid(format!("{path}: this user has no home folder")))?;
    Ok(home.join(in_home))
}

fn variable(name: String) -> Result<String, Error> {
    match name.contains(|c: char| c == '=' || c == '*' || c.is_whitespace()) {
        true => Err(Error::Invalid(format!("{name:?} is not a variable's name; list each name alone"))),
        false => Ok(name),
    }
}

fn limits(written: &ManifestLimits) -> Result<LimitChanges, Error> {
    let invalid =
        |text: &str, example| Error::Invalid(format!("cannot read the limit {text:?}; write it like {example}"));
    let size = |text: &Option<String>| {
        text.as_deref()
            .map(|text| text.parse().map(|ByteSize(bytes)| bytes).map_err(|_| invalid(text, "1GiB")))
            .transpose()
    };
    let time = written.timeout.as_deref().map(|text| humantime::parse_duration(text).map_err(|_| invalid(text, "5m")));
    Ok(LimitChanges {
        time_ms: time.transpose()?.map(|time| u64::try_from(time.as_millis()).unwrap_or(u64::MAX)),
        memory: size(&written.max_memory)?,
        output: size(&written.max_output)?,
        written: size(&written.max_write)?,
        open_files: written.max_open_files,
        depth: written.max_depth.map(u64::from),
    })
}
