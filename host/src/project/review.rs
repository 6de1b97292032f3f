//! What staged skills ask for, and what will run of them.

use serde::Serialize;

use super::Project;
use crate::Error;
use crate::host::{Diagnosis, Host, Session};
use crate::install::{Clash, Pin, Stage};
use crate::policy::{Grants, Policy};
use crate::sandbox::blocking;
use crate::skill::Skill;

/// One skill of a [`Plan`](super::Plan). Its text comes from the source, and is untrusted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlannedSkill {
    /// The name of its folder, and in the lock file.
    pub name: String,
    /// The path or the git URL that it comes from.
    pub origin: String,
    /// The commit, if it comes from git.
    pub commit: Option<String>,
    /// Its [digest](Skill::digest).
    pub digest: String,
    /// What stands in its way, unless the project has [force](Project::force).
    pub clash: Option<Clash>,
    /// What to show before installing it. There is none if the same content is installed already.
    pub review: Option<Review>,
}

/// What a person needs in order to decide on a skill. Stored grants hide nothing here.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// What the skill says that it does.
    pub description: String,
    /// Where it breaks the specification.
    pub warnings: Vec<String>,
    /// The paths in its source that it refers to, and that are not installed with it.
    pub left_behind: Vec<String>,
    /// What it asks for. Each completes "it asks to ...".
    pub asks: Vec<String>,
    /// What the skill that it replaces asks for, if there is one.
    pub asked_before: Option<Vec<String>>,
    /// The grants among `asks`, as values. The default access to the workspace is not a grant.
    pub grants: Grants,
    /// The grants among `asked_before`.
    pub grants_before: Option<Grants>,
    /// Which of its scripts will run.
    pub diagnosis: Diagnosis,
}

pub(super) async fn review(project: &Project, stage: Stage) -> Result<(Stage, Vec<PlannedSkill>), Error> {
    let Project { host, workspace, events, .. } = project.clone();
    let (stage, session, compared) = blocking(move || {
        // With a state folder of its own, stored grants do not hide what a skill asks for.
        let neutral = Host::builder().concurrent_calls(1).cache_dir(&host.shared().cache_dir);
        let neutral = neutral.state_dir(stage.folder.path().join("state")).build()?;
        let session = neutral.session(Policy::new(workspace)).on_event(move |event| events.emit(event)).build()?;
        let compared = compare(&stage);
        Ok((stage, session, compared))
    })
    .await?;

    let mut skills = Vec::new();
    for (mut planned, present) in compared {
        if let (Present::Other(old), Some(Some(staged))) = (present, stage.changes.get(&planned.name)) {
            let review = Review::of(&session, &staged.skill, old).await;
            let left_behind = stage.left_behind.get(&planned.name).cloned().unwrap_or_default();
            planned.review = Some(Review { left_behind, ..review.map_err(|error| staged.as_in_source(error))? });
        }
        skills.push(planned);
    }
    Ok((stage, skills))
}

/// What is in a staged skill's place.
enum Present {
    Same,
    /// Another skill, or none.
    Other(Option<Skill>),
}

fn compare(Stage { place, changes, intact, .. }: &Stage) -> Vec<(PlannedSkill, Present)> {
    let planned = |name: &str, pin: &Pin, clash| PlannedSkill {
        name: name.into(),
        origin: pin.origin.to_string(),
        commit: pin.commit.clone(),
        digest: pin.digest.clone(),
        clash,
        review: None,
    };
    let mut compared = Vec::new();
    for (name, pin) in intact {
        compared.push((planned(name, pin, None), Present::Same));
    }
    for (name, staged) in changes {
        let Some(staged) = staged else { continue };
        let present = if place.digest(name).is_some_and(|digest| digest == staged.pin.digest) {
            Present::Same
        } else {
            Present::Other(Skill::open(&place.skills.join(name)).ok())
        };
        compared.push((planned(name, &staged.pin, place.clash(name, Some(&staged.pin))), present));
    }
    compared
}

impl Review {
    async fn of(session: &Session, skill: &Skill, old: Option<Skill>) -> Result<Self, Error> {
        let (mut asked_before, mut grants_before) = (None, None);
        if let Some(old) = old {
            // A broken skill can be replaced.
            let grants = session.missing_grants(&old).await.unwrap_or_default();
            asked_before = Some(session.describe_request(&old, &grants).await.unwrap_or_default());
            grants_before = Some(grants);
        }
        let diagnosis = session.diagnose(skill).await?;
        Ok(Self {
            description: skill.description().into(),
            warnings: skill.warnings().into(),
            left_behind: Vec::new(),
            asks: session.describe_request(skill, &diagnosis.missing_grants).await?,
            asked_before,
            grants: diagnosis.missing_grants.clone(),
            grants_before,
            diagnosis,
        })
    }
}
