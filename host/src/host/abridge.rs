//! Making what callers and guests wrote fit for the record: short, and without the values of secrets.

use serde_json::Value;

use crate::policy::{Grants, SecretValue};

const MAX_TEXT: usize = 2000;
/// Of all that one [`Abridger`] lets through.
const MAX_BYTES: usize = 16 << 10;

pub(super) struct Abridger {
    secrets: Vec<SecretValue>,
    room: usize,
}

impl Abridger {
    pub fn new(grants: &Grants) -> Self {
        Self { secrets: grants.known_secrets().map(|(_, value)| value).collect(), room: MAX_BYTES }
    }

    pub fn text(&mut self, text: &str) -> String {
        // Secrets go first, since a cut could leave a part of one.
        let mut hidden = std::borrow::Cow::from(text);
        for secret in self.secrets.iter().filter(|secret| text.contains(secret.expose())) {
            hidden = hidden.replace(secret.expose(), "<secret>").into();
        }
        let kept = &hidden[..hidden.floor_char_boundary(MAX_TEXT.min(self.room))];
        self.room -= kept.len();
        if kept.len() < hidden.len() { format!("{kept}… ({} bytes)", text.len()) } else { kept.into() }
    }

    /// The program's own name is always kept.
    pub fn command(&mut self, command: &[String]) -> Vec<String> {
        let arguments = command.iter().skip(1).map_while(|word| self.has_room().then(|| self.text(word)));
        command.first().cloned().into_iter().chain(arguments).collect()
    }

    pub fn value(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map_while(|item| self.has_room().then(|| self.value(item))).collect(),
            Value::Object(fields) => fields
                .iter()
                .map_while(|(key, value)| self.has_room().then(|| (self.text(key), self.value(value))))
                .collect(),
            other => other.clone(),
        }
    }

    /// Charges for one more item, however small.
    fn has_room(&mut self) -> bool {
        self.room = self.room.saturating_sub(8);
        self.room > 0
    }
}
