//! What skills say in the dialects of other agents.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use super::problem::Findings;
use super::{Skill, document, yaml};

const CODEX_FILE: &str = "agents/openai.yaml";
const MAX_CODEX_BYTES: u64 = 64 << 10;
/// Of each list in [`Requires`]. With the bound on a name, it keeps aliases from adding up.
const MAX_NAMES: usize = 64;
const MAX_NAME_BYTES: usize = 128;

/// Whether the skill tells Codex that only the user may pick it.
pub(super) fn forbids_implicit_use(dir: &Path, findings: &mut Findings) -> bool {
    #[derive(Deserialize)]
    struct File {
        policy: Option<Policy>,
    }
    #[derive(Deserialize)]
    struct Policy {
        allow_implicit_invocation: Option<String>,
    }

    let (path, mut bytes) = (dir.join(CODEX_FILE), Vec::new());
    // Opening a pipe would wait for a writer.
    let read = |bytes| std::fs::File::open(&path)?.take(MAX_CODEX_BYTES).read_to_end(bytes);
    if !path.is_file() || read(&mut bytes).is_err() {
        return false;
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if !text.contains("allow_implicit_invocation") {
        return false;
    }
    match yaml::part::<File>(&text) {
        Some(file) => {
            let allowed = file.policy.and_then(|policy| policy.allow_implicit_invocation);
            allowed.is_some_and(|allowed| !["true", "yes", "on"].contains(&&*allowed.to_ascii_lowercase()))
        }
        None => {
            findings.doubt(format!("{CODEX_FILE} is not valid YAML, so only the user can pick the skill; mend it"));
            true
        }
    }
}

/// What a skill needs, as OpenClaw has it declared.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Requires {
    pub bins: Vec<Name>,
    /// One of these will do.
    pub any_bins: Vec<Name>,
    pub env: Vec<Name>,
}

/// The name of a program or a variable. What is none is empty.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct Name(pub String);

impl From<String> for Name {
    fn from(text: String) -> Self {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+.".contains(&byte));
        Self(if is_plain && text.len() <= MAX_NAME_BYTES { text } else { String::new() })
    }
}

impl Skill {
    /// What `metadata.requires` says now, also under the names that OpenClaw has had.
    pub(crate) fn requires(&self) -> Requires {
        #[derive(Deserialize)]
        struct Holder<T> {
            metadata: T,
        }
        #[derive(Deserialize)]
        struct Metadata {
            requires: Option<Requires>,
            #[serde(alias = "clawdbot", alias = "clawdis", alias = "moltbot")]
            openclaw: Option<Section>,
        }
        #[derive(Deserialize)]
        struct Section {
            requires: Option<Requires>,
        }

        let text = document::front_matter(&self.0.file, &mut Findings::default()).unwrap_or_default();
        if !text.contains("requires") {
            return Requires::default();
        }
        // Some authors put the JSON in quotes.
        let quoted = || yaml::part(&yaml::part::<Holder<String>>(&text)?.metadata);
        let metadata: Option<Metadata> = yaml::part::<Holder<_>>(&text).map(|it| it.metadata).or_else(quoted);
        let mut requires = metadata.and_then(|it| it.requires.or(it.openclaw?.requires)).unwrap_or_default();
        for names in [&mut requires.bins, &mut requires.any_bins, &mut requires.env] {
            names.retain(|name| !name.0.is_empty());
            names.truncate(MAX_NAMES);
        }
        requires
    }
}
