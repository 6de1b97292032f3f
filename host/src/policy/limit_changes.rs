//! Limits that a skill sets for itself.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Limits;

/// Some of the [`Limits`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LimitChanges {
    pub time_ms: Option<u64>,
    pub memory: Option<u64>,
    pub output: Option<u64>,
    pub written: Option<u64>,
    pub open_files: Option<u64>,
    pub depth: Option<u64>,
}

impl LimitChanges {
    /// The part that needs a grant.
    pub fn above_defaults(self) -> Self {
        self.zip(Limits::default().into(), |asked, default| asked.filter(|_| asked > default))
    }

    /// The part that `granted` does not cover, and that `policy` leaves to skills.
    pub fn beyond(self, granted: Self, policy: Limits) -> Self {
        self.left_open_by(policy).zip(granted, |asked, granted| asked.filter(|_| asked > granted))
    }

    pub fn highest(self, other: Self) -> Self {
        self.zip(other, Option::max)
    }

    /// The limits of a skill that asked for these. One that `policy` sets to other than its default wins.
    pub fn apply(self, granted: Self, policy: Limits) -> Limits {
        let ceiling = granted.highest(Limits::default().into());
        let own = self.zip(granted, Option::or).zip(ceiling, Option::min).left_open_by(policy);
        Limits {
            time: own.time_ms.map_or(policy.time, Duration::from_millis),
            memory: own.memory.unwrap_or(policy.memory),
            output: own.output.unwrap_or(policy.output),
            written: own.written.unwrap_or(policy.written),
            open_files: own.open_files.unwrap_or(policy.open_files),
            depth: own.depth.map_or(policy.depth, |depth| u32::try_from(depth).unwrap_or(u32::MAX)),
            data: policy.data,
        }
    }

    fn left_open_by(self, policy: Limits) -> Self {
        let open = Self::from(policy).zip(Limits::default().into(), |set, default| set.filter(|_| set == default));
        self.zip(open, |asked, open| open.and(asked))
    }

    fn zip(self, other: Self, join: impl Fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        Self {
            time_ms: join(self.time_ms, other.time_ms),
            memory: join(self.memory, other.memory),
            output: join(self.output, other.output),
            written: join(self.written, other.written),
            open_files: join(self.open_files, other.open_files),
            depth: join(self.depth, other.depth),
        }
    }
}

impl From<Limits> for LimitChanges {
    fn from(limits: Limits) -> Self {
        Self {
            time_ms: Some(u64::try_from(limits.time.as_millis()).unwrap_or(u64::MAX)),
            memory: Some(limits.memory),
            output: Some(limits.output),
            written: Some(limits.written),
            open_files: Some(limits.open_files),
            depth: Some(limits.depth.into()),
        }
    }
}
