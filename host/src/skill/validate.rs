//! The strict check: everything that loading forgives, and what only an author needs to know.

use std::collections::HashSet;
use std::path::Path;

use cap_std::fs::Dir;

use super::discovery::{self, Location, SKILL_FILE, Walker};
use super::document::{self, Body};
use super::markup::excerpt;
use super::problem::Findings;
use super::{Problem, Severity, Skill, SkillError, references};

/// The specification's advice.
const ADVISED_LINES: usize = 500;

/// `check_request` checks what a skill asks for, in terms that this module does not know.
pub(crate) fn validate(path: &Path, check_request: impl Fn(&Skill) -> Result<(), SkillError>) -> Vec<Problem> {
    let mut walker = Walker::default();
    let locations = if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE)) {
        let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Vec::from_iter(discovery::locate(dir).map_err(|error| walker.errors.push(error)))
    } else if path.is_file() {
        let message = format!("is not named {SKILL_FILE}; name a {SKILL_FILE} or a folder");
        return vec![Problem { path: path.into(), line: None, severity: Severity::Error, message }];
    } else {
        walker.walk(path)
    };
    if locations.is_empty() && walker.errors.is_empty() {
        walker.errors.push(SkillError::NotASkill { path: path.into() });
    }
    walker
        .errors
        .iter()
        .map(unreadable)
        .chain(locations.iter().flat_map(|location| check(location, &check_request)))
        .collect()
}

fn check(location: &Location, check_request: impl Fn(&Skill) -> Result<(), SkillError>) -> Vec<Problem> {
    let file = location.file();
    let mut findings = Findings::default();
    let loaded = Skill::load(location, &mut findings);
    let mut problems: Vec<_> = findings.into_problems(&file).collect();
    problems.extend(loaded.iter().filter_map(|skill| check_request(skill).err()).map(|error| unreadable(&error)));
    match loaded.and_then(|_| document::body(&file)) {
        Ok(body) => problems.extend(check_body(location, &body)),
        Err(error) => problems.push(unreadable(&error)),
    }
    problems
}

fn check_body(location: &Location, body: &Body) -> Vec<Problem> {
    let problem = |line, severity, message| Problem { path: location.file(), line, severity, message };
    let mut problems = Vec::new();
    let lines = body.first_line - 1 + body.text.lines().count();
    if lines > ADVISED_LINES {
        let message = format!("has {lines} lines, and {ADVISED_LINES} are advised; move details into references/");
        problems.push(problem(None, Severity::Warning, message));
    }

    let dir = Dir::open_ambient_dir(&location.dir, cap_std::ambient_authority());
    let mut seen = HashSet::new();
    let (mut line, mut counted) = (body.first_line, 0);
    for reference in references::find(&body.text) {
        line += body.text[counted..reference.offset].matches('\n').count();
        counted = reference.offset;
        let (target, shown) = (location.dir.join(&reference.path), excerpt(&reference.path, 200));
        if !seen.insert((reference.path.clone(), reference.may_be_example)) {
            continue;
        }
        // `canonicalize` takes time with the square of a path's depth, so it is kept for what these leave open.
        if dir.as_ref().is_ok_and(|dir| dir.exists(&reference.path)) {
            continue;
        }
        let (severity, message) = match target.metadata().and_then(|_| target.canonicalize()) {
            Ok(real) if real.starts_with(&location.dir) => continue,
            Ok(_) => (Severity::Warning, format!("`{shown}` is outside the skill, so it is not installed with it")),
            Err(_) if reference.may_be_example => (Severity::Warning, format!("`{shown}` is not in the skill")),
            Err(_) => (Severity::Error, format!("`{shown}` is not in the skill; add the file or correct the path")),
        };
        problems.push(problem(Some(line), severity, message));
    }
    problems
}

fn unreadable(error: &SkillError) -> Problem {
    Problem { path: error.path().into(), line: None, severity: Severity::Error, message: error.reason() }
}
