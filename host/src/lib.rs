mod skill;

pub use skill::{Catalog, CatalogStats, Problem, Severity, Skill, SkillError, Skipped, validate};
mod sandbox;

pub use sandbox::interface::{ArgumentError, Function};
