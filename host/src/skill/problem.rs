//! What can be wrong with a skill that still loads.

use std::fmt;
use std::path::{Path, PathBuf};

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The skill breaks the specification or refers to a file that it lacks.
    Error,
    /// The skill is valid, but may not work as its author expects.
    Warning,
}

/// One result of [`validate`](crate::validate).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The `SKILL.md`, or the folder when there is none.
    pub path: PathBuf,
    /// The line, from 1, when the problem is in the body.
    pub line: Option<usize>,
    /// Whether the problem makes the skill invalid.
    pub severity: Severity,
    /// What is wrong and how to mend it. It may quote the skill's text.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, ": {severity}: {}", self.message)
    }
}

/// What reading one skill turned up. Loading and `validate` share the reading, and so cannot disagree.
#[derive(Default)]
pub(super) struct Findings(Vec<Finding>);

struct Finding {
    severity: Severity,
    /// False for what concerns the author alone.
    shown_on_load: bool,
    message: String,
}

impl Findings {
    /// A breach of the specification that loading works around.
    pub fn breach(&mut self, message: impl Into<String>) {
        self.push(Severity::Error, true, message.into());
    }

    /// Something valid that may not mean what its author meant.
    pub fn doubt(&mut self, message: impl Into<String>) {
        self.push(Severity::Warning, true, message.into());
    }

    /// Something that only `validate` reports.
    pub fn for_author(&mut self, severity: Severity, message: impl Into<String>) {
        self.push(severity, false, message.into());
    }

    fn push(&mut self, severity: Severity, shown_on_load: bool, message: String) {
        if self.0.iter().all(|finding| finding.message != message) {
            self.0.push(Finding { severity, shown_on_load, message });
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.0.iter().filter(|finding| finding.shown_on_load).map(|finding| finding.message.clone()).collect()
    }

    pub fn into_problems(self, path: &Path) -> impl Iterator<Item = Problem> {
        self.0.into_iter().map(move |Finding { severity, message, .. }| Problem {
            path: path.into(),
            line: None,
            severity,
            message,
        })
    }
}
